import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'node:test';
import { endLauncher, runCommand } from '../../../src/gateway/launcher.ts';
import { isAlive, tempFolder } from '../../fixtures/gateway/harness.js';
import { until } from '../../support/until.js';

const env = { PATH: process.env.PATH };
const sh = (script, rest) => ({ command: 'sh', args: ['-c', script], env, ...rest });
const launcherPid = async () => Number((await runCommand(sh('echo $PPID'))).stdout);

/** A command that waits, and a function that resolves with its process id. */
function sleeper() {
  const file = join(tempFolder(), 'pid');
  const pid = () => until(() => existsSync(file) && parseInt(readFileSync(file, 'utf8')));
  return { command: sh(`echo $$ > "${file}"; exec sleep 60`), pid };
}

it('gives a command its folder, environment and input, and returns its bytes', async () => {
  const cwd = realpathSync(tempFolder());
  const command = sh('pwd; echo "$WORD"; cat; printf "\\377"', { cwd, env: { ...env, WORD: 'é' } });
  const { failure, stdout } = await runCommand(command, { input: 'in' });
  assert.equal(failure, undefined);
  assert.deepEqual(stdout, Buffer.concat([Buffer.from(`${cwd}\né\nin`), Buffer.of(255)]));
});

it('names each way that a command fails', async () => {
  for (const [command, options, failure] of [
    [sh('exit 3'), {}, '3'],
    [{ command: 'no-such-program', args: [], env }, {}, 'ENOENT'],
    [sh('\0'), {}, 'ERR_INVALID_ARG_VALUE'],
    [sh('exec yes'), { maxBytes: 100 }, 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER'],
    [sh('exec sleep 60'), { timeoutMs: 10 }, 'SIGTERM'],
    [sh('true'), { signal: AbortSignal.abort() }, 'ABORT_ERR'],
  ]) {
    assert.equal((await runCommand(command, options)).failure, failure);
  }
  assert.equal((await runCommand(sh('echo why >&2; false'))).stderr, 'why\n');
});

it('ends a command whose signal aborts', async () => {
  const [{ command, pid }, controller] = [sleeper(), new AbortController()];
  const running = runCommand(command, { signal: controller.signal });
  await pid();
  controller.abort();
  assert.equal((await running).failure, 'SIGTERM');
});

it('fails what ran when its process dies, and starts another', async () => {
  const first = await launcherPid();
  assert.match((await runCommand(sh('kill -KILL $PPID'))).stderr, /starts it failed \(SIGKILL\)/);
  const second = await launcherPid();
  assert.ok(isAlive(second) && second !== first);
  endLauncher();
  await until(() => !isAlive(second));
});

it('ends its commands when the gateway is killed', async () => {
  const { command, pid } = sleeper();
  const module = new URL('../../../src/gateway/launcher.ts', import.meta.url).href;
  const script = `import('${module}').then((it) => it.runCommand(${JSON.stringify(command)}))`;
  const gateway = spawn(process.execPath, ['--import=tsx', '--eval', script]);
  const running = await pid();
  gateway.kill('SIGKILL');
  await until(() => !isAlive(running));
});

// As bubblewrap does if it is stopped while it starts.
it('does not wait for what a stopped command leaves behind, and ends that later', async () => {
  const [file, controller] = [join(tempFolder(), 'pid'), new AbortController()];
  const command = sh(`sleep 600 & echo $! > "${file}"; wait`);
  const running = runCommand(command, { signal: controller.signal });
  const orphan = await until(() => existsSync(file) && parseInt(readFileSync(file, 'utf8')));
  controller.abort();
  assert.equal((await running).failure, 'SIGTERM');
  endLauncher();
  await until(() => !isAlive(orphan));
});
