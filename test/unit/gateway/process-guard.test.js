import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { it } from 'node:test';

it('ends every group that is still guarded when the gateway is killed', async (t) => {
  const groups = [1, 2, 3].map(() => spawn('sleep', ['60'], { detached: true }));
  t.after(() => groups.forEach((group) => group.kill('SIGKILL')));
  const ends = groups.map(async (group) => (await once(group, 'exit'))[1]);
  const module = new URL('../../../src/gateway/process-guard.ts', import.meta.url).href;
  const script = `import('${module}').then(({ guardGroup }) => {
    const [dismiss] = [${groups.map(({ pid }) => pid)}].map(guardGroup);
    dismiss();
    setImmediate(() => process.kill(process.pid, 'SIGKILL'));
  })`;
  spawn(process.execPath, ['--import=tsx', '--eval', script]);
  assert.deepEqual(await Promise.all(ends.slice(1)), ['SIGTERM', 'SIGTERM']);
  groups[0].kill('SIGINT');
  assert.equal(await ends[0], 'SIGINT');
});
