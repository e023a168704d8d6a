import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scriptedAgent, serve, tempFolder } from '../../fixtures/gateway/harness.js';

/** Starts the built gateway with a small heap, for the length of a test. */
export async function startSmall(t, more, heapMb = 256) {
  const config = join(tempFolder(), 'config.json');
  const agents = { a: scriptedAgent('--store', tempFolder()).config };
  writeFileSync(config, JSON.stringify({ agents, ...more }));
  const gateway = await serve(['--config', config], {
    nodeArgs: [`--max-old-space-size=${heapMb}`],
  });
  t.after(() => (gateway.child.kill(), gateway.exited));
  /** Settles as `work` does, and fails if the gateway ends first. */
  const unlessEnded = (work, what = '') =>
    Promise.race([
      work,
      gateway.exited.then(() => assert.fail(`${what}\n${gateway.stderr.slice(-3000)}`)),
    ]);
  return { gateway, unlessEnded };
}
