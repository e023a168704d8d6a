import assert from 'node:assert/strict';
import { test } from 'node:test';
import { KeptRuns } from '../../../src/ag-ui/threads/kept-runs.ts';
import { Run } from '../../../src/ag-ui/threads/run.ts';

async function keptOf(lengths, maxRunBytes) {
  const runs = new KeptRuns({ idleMs: 60_000, maxRunBytes });
  runs.keep(['open'], new Run('t', 'open'));
  for (const [index, length] of lengths.entries()) {
    const run = new Run('t', 'r');
    runs.keep([index], run);
    run.finish(undefined, 'x'.repeat(length));
    await run.done;
  }
  assert.ok(runs.get(['open']));
  return [...lengths.keys()].filter((index) => runs.get([index]));
}

test('past the size limit the largest go, but never the newest', async () => {
  assert.deepEqual(await keptOf([10, 8000, 4000, 10, 50_000], 10_000), [0, 2, 3, 4]);
});

test('past a thousand the oldest go', async () => {
  const kept = await keptOf(Array(1002).fill(0), Infinity);
  assert.deepEqual([kept.length, kept[0]], [1000, 2]);
});
