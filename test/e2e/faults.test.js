// The short run. `npm run test:faults` strikes 10,000.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runFaults } from '../support/faults.js';

test('nothing is lost or doubled in 200 cuts, reloads and kills', async (t) => {
  const counts = await runFaults(t, { seed: 1, total: 200, kills: 1, atOnce: 5 });
  t.diagnostic(JSON.stringify(counts));
  assert.equal(counts.faults, 200);
});
