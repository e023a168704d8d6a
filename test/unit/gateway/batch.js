import assert from 'node:assert/strict';
import { it } from 'node:test';
import { UpdateBatch } from '../../../src/gateway/acp/batch.ts';
import { until } from '../../support/until.js';

const endOfTask = () => new Promise((resolve) => process.nextTick(resolve));

it('holds updates for a moment, unless they have spent it waiting for the store', async () => {
  const sent = [];
  const batch = new UpdateBatch((text) => sent.push(JSON.parse(text).params.messages));
  batch.add('1', 0);
  await endOfTask();
  batch.add('2', 0);
  assert.deepEqual(sent, []);
  await until(() => sent.length > 0);

  batch.add('3', 10);
  batch.add('4', 10);
  await endOfTask();
  assert.deepEqual(sent, [
    [1, 2],
    [3, 4],
  ]);
});
