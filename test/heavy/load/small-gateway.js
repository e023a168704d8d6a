import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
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
  const unlessEnded = async (work, what = '') => {
    const ended = gateway.exited.then(() => assert.fail(`${what}\n${gateway.stderr.slice(-3000)}`));
    // A request fails a moment before the exit is known, and the gateway's last words say more.
    const failed = (error) => delay(500).then(() => Promise.reject(error));
    return Promise.race([work.catch(failed), ended]);
  };
  return { gateway, unlessEnded };
}
