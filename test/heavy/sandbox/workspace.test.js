// What the gateway itself does to a sandboxed user's files: search, viewing, snapshots and reverts.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { open, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';
import { hasProblem, PROBLEM, tempFolder } from '../../fixtures/gateway/harness.js';
import { until } from '../../support/until.js';
import { openShell, secret, startSandboxed } from './support.js';

const origin = 'http://docs.test';
const asGuest = { socket: { headers: { origin } } };
const ask = (shell, method, params) =>
  shell.request(`_acp-elements/${method}`, { sessionId: shell.sessionId, ...params });
const run = async (shell, command) =>
  assert.deepEqual(await shell.sh(command), { code: 0, out: '' });

test('search, the viewer, snapshots and reverts follow no symlink out', async (t) => {
  const [outside, word] = [tempFolder(), secret('outside')];
  writeFileSync(join(outside, 'file'), word);
  const gateway = await startSandboxed(t, { workspace: true });
  const shell = await openShell(gateway);
  await run(shell, 'mkdir dir; echo inside >dir/file; echo inside >plain');
  await shell.create();
  await run(shell, `rm -r dir plain; ln -s ${outside} dir; ln -s ${outside}/file plain`);

  const { files } = await ask(shell, 'find_files', { query: '' });
  assert.deepEqual(files.map(({ name }) => name).sort(), ['dir', 'plain']);
  for (const path of ['plain', 'dir/file', `${outside}/file`]) {
    await assert.rejects(ask(shell, 'read_file', { path }), hasProblem('outside-roots'));
    await ask(shell, 'changes/read', { path }).catch(() => {});
  }
  assert.equal((await ask(shell, 'changes/list')).total, 3);
  assert.ok(!JSON.stringify(shell.messages).includes(word));

  await ask(shell, 'changes/revert', { target: { since: 0 } });
  for (const path of ['plain', 'dir/file']) {
    assert.equal(readFileSync(join(gateway.cwd, path), 'utf8'), 'inside\n');
  }
  assert.deepEqual(readdirSync(outside), ['file']);
  assert.equal(readFileSync(join(outside, 'file'), 'utf8'), word);
});

test('an agent can neither reach the snapshots nor have their git run a command', async (t) => {
  const gateway = await startSandboxed(t);
  const shell = await openShell(gateway);
  const mark = `touch ${gateway.cwd}/ran`;
  await run(
    shell,
    `git init -q . && git init -q lib && echo '* filter=x' | tee lib/a >.gitattributes &&
     for config in .git/config lib/.git/config ~/.gitconfig; do
       git config -f $config filter.x.clean '${mark}; cat' &&
       git config -f $config filter.x.smudge '${mark}; cat' &&
       git config -f $config core.fsmonitor '${mark}'
     done`,
  );
  await run(shell, 'echo two >lib/a');
  await ask(shell, 'changes/revert', { target: { since: 1 } });
  assert.equal(readFileSync(join(gateway.cwd, 'lib/a'), 'utf8'), '* filter=x\n');
  assert.ok(!existsSync(join(gateway.cwd, 'ran')));

  const [user] = readdirSync(join(gateway.dataDir, 'users'));
  const snapshots = join(gateway.dataDir, 'users', user, 'snapshots');
  assert.ok(existsSync(snapshots));
  await run(shell, `test ! -e ${snapshots} && test ! -e ~/../snapshots`);
});

test('guests whose snapshots are stuck hold up no one else’s turn', async (t) => {
  const gateway = await startSandboxed(t, { origins: [origin], guests: {} });
  const [pipes, turns] = [[], []];
  let ended = 0;
  for (let count = 0; count < 4; count++) {
    const guest = await openShell(gateway, asGuest);
    pipes.push(join(guest.hello._meta['acp-elements'].cwd, '.gitattributes'));
    turns.push(guest.sh('mkfifo .gitattributes; echo a >a').finally(() => ended++));
    await until(() => guest.chunks.length > 0);
  }
  const other = await openShell(gateway, asGuest);
  await run(other, 'echo b >b');
  assert.equal((await ask(other, 'changes/list')).total, 1);
  assert.equal(ended, 0);

  // Git goes on once the pipe has had a writer.
  for (const pipe of pipes) {
    const writer = await open(pipe, 'w');
    await rm(pipe).finally(() => writer.close());
  }
  await Promise.all(turns);
});

test('a guest’s snapshots count as their disk', async (t) => {
  const guests = { maxDiskBytes: 2 ** 21 };
  const gateway = await startSandboxed(t, { origins: [origin], guests });
  const guest = await openShell(gateway, asGuest);
  const { cwd } = guest.hello._meta['acp-elements'];
  await run(guest, 'echo a >file');
  // The workspace alone stays within the limit.
  for (let round = 0; round < 5; round++) {
    writeFileSync(join(cwd, 'file'), randomBytes(2 ** 20));
    await Promise.race([ask(guest, 'changes/list'), guest.closed]);
  }
  assert.equal((await guest.first(PROBLEM)).params.code, 'sandbox-limit');
});

test('nothing of a guest is left after their lifetime, a fork and snapshots included', async (t) => {
  const [dataDir, word] = [tempFolder(), secret('word')];
  const options = { origins: [origin], guests: {}, dataDir, flags: ['--store', '/tmp'] };
  const guest = await openShell(await startSandboxed(t, options), asGuest);
  await run(guest, `echo ${word} | tee file >~/file`);
  assert.equal((await ask(guest, 'changes/list')).problem, undefined);
  await run(guest, 'mkdir locked; touch locked/a; chmod 0 locked');
  await ask(guest, 'fork', { turns: 1, cursorId: '1', cwd: '.', mcpServers: [] });
  const left = () =>
    ['users', 'guests', 'conversations'].flatMap((name) => readdirSync(join(dataDir, name)));
  assert.equal(left().length, 3);
  assert.ok(readdirSync(dataDir, { recursive: true }).some((path) => /git\/objects\/./.test(path)));

  const now = Date.now;
  t.mock.method(Date, 'now', () => now() + 2 * 3_600_000);
  await until(() => left().length === 0);
  const files = readdirSync(dataDir, { recursive: true, withFileTypes: true });
  for (const { parentPath, name } of files.filter((entry) => entry.isFile())) {
    assert.ok(!readFileSync(join(parentPath, name), 'utf8').includes(word), name);
  }
});
