import assert from 'node:assert/strict';
import { it } from 'node:test';
import { setImmediate as settled } from 'node:timers/promises';
import { sharedSlots, UserQueues } from '../../../src/gateway/work-queues.ts';
import { until } from '../../support/until.js';

it('runs two pieces of a user’s work at a time, and does not hold up another user', async () => {
  const [queues, ends] = [new UserQueues(), []];
  const work = () => new Promise((resolve) => ends.push(resolve));
  const results = [1, 2, 3].map(() => queues.add('ann', work));
  assert.equal(await queues.add('bob', () => 'done'), 'done');
  assert.deepEqual([ends.length, queues.sizeOf('ann'), queues.sizeOf('bob')], [2, 3, 0]);
  ends[0]('first');
  assert.equal(await results[0], 'first');
  await settled();
  assert.equal(ends.length, 3);
});

it('frees the shared slot of work that fails, or that is stuck', async () => {
  const one = sharedSlots(1, 60_000);
  let fail;
  const failing = one(() => new Promise((_, reject) => (fail = reject)));
  const order = [];
  const next = one(async () => order.push('next'));
  await until(() => fail);
  order.push('failure');
  fail(new Error('refused'));
  await Promise.all([assert.rejects(failing, /refused/), next]);
  assert.deepEqual(order, ['failure', 'next']);

  const brief = sharedSlots(1, 10);
  void brief(() => new Promise(() => {}));
  assert.equal(await brief(async () => 'ran'), 'ran');
});
