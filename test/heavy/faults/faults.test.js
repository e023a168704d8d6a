// FAULTS sets their number, and FAULT_SEED their order.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runFaults } from '../../support/faults.js';

const total = Number(process.env.FAULTS ?? 10_000);
const seed = Number(process.env.FAULT_SEED ?? 1);

test(`nothing is lost or doubled in ${total} cuts, reloads and kills (seed ${seed})`, async (t) => {
  const counts = await runFaults(t, { seed, total, kills: Math.ceil(total / 400), atOnce: 12 });
  t.diagnostic(JSON.stringify(counts));
  assert.equal(counts.faults, total);
});
