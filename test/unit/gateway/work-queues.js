import assert from 'node:assert/strict';
import { it } from 'node:test';
import { setImmediate as settled } from 'node:timers/promises';
import { sharedSlots, UserQueues } from '../../../src/gateway/work-queues.ts';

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

it('frees the shared slot of work that fails, or that is stuck', async (t) => {
  const timeouts = [];
  const setTimer = t.mock.method(globalThis, 'setTimeout', (callback) => {
    timeouts.push(callback);
    return { unref: () => undefined };
  });
  const inSlot = sharedSlots(1);
  await assert.rejects(
    inSlot(() => assert.fail('refused')),
    /refused/,
  );
  let started = false;
  void inSlot(() => new Promise(() => {}));
  const next = inSlot(async () => (started = true));
  await settled();
  setTimer.mock.restore();
  assert.equal(started, false);
  timeouts.at(-1)();
  assert.equal(await next, true);
});
