import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { hasProblem, scriptedAgent, tempFolder, Wire } from '../../fixtures/gateway/harness.js';
import { startGateway } from '../../support/gateway.js';

describe('a conversation’s changes', () => {
  const [root, dataDir] = [tempFolder(), tempFolder()];
  const options = { agents: { one: scriptedAgent('--chat').config }, cwd: root, dataDir };
  let gateway, wire;
  before(async () => {
    const policy = [{ decision: 'deny', kind: 'read', path: '**/secret' }];
    gateway = await startGateway({ ...options, policy, limits: { maxSnapshotBytes: 2 ** 20 } });
    wire = await Wire.open(gateway);
  });
  after(() => gateway.close());

  const ask = (name, params) =>
    wire.request(`_acp-elements/changes/${name}`, { sessionId: wire.sessionId, ...params });
  const listed = async () =>
    (await ask('list')).files.map(({ path, status, added, removed }) =>
      [path, status, added, removed].join(' ').trim(),
    );
  const revert = (target, confirmed) => ask('revert', { target, confirmed });

  /** Starts a conversation in a new folder, which `setup` fills. */
  async function workspace(setup, below = '.') {
    const top = join(root, String(readdirSync(root).length));
    const env = { PATH: process.env.PATH, HOME: dataDir };
    execSync(`mkdir ${top} && cd ${top} && ${setup}`, { env, stdio: 'pipe' });
    const cwd = join(top, below);
    await wire.create({ cwd });
    return {
      cwd,
      user: (command) => execSync(command, { cwd, env, encoding: 'latin1' }),
      async agent(command) {
        assert.deepEqual(await wire.value(['shell', command]), { code: 0, out: '' });
      },
      state: () =>
        execSync('find . ! -type d -printf "%p %m %l\\n" -type f -exec cksum {} + | sort', {
          cwd,
          encoding: 'utf8',
        }),
    };
  }

  it('lists what commands did, reverts it to the same bytes, and undoes that', async () => {
    const { agent, state } = await workspace(
      `printf '* text=auto eol=lf ident\\n' > .gitattributes && printf 'a\\r\\n$Id$\\r\\n' > crlf.txt &&
       printf '\\0\\377' > pic.bin && echo x > 'gone *é.sh' && chmod 755 gone* && echo k > key &&
       chmod 600 key && echo f > was-file && ln -s key link && git init -q lib && echo 1 > lib/in.js`,
    );
    const before = state();
    await agent(`echo b >> crlf.txt; printf '\\0' >> pic.bin; rm gone*; echo k2 > key`);
    await agent(
      `rm was-file; mkdir was-file; echo n > was-file/new; ln -sf crlf.txt link; echo 2 > lib/in.js`,
    );
    const changed = state();
    assert.deepEqual(await listed(), [
      'crlf.txt modified 1 0',
      'gone *é.sh deleted 0 1',
      'key modified 1 1',
      'lib/in.js modified 1 1',
      'link modified 1 1',
      'pic.bin modified',
      'was-file deleted 0 1',
      'was-file/new added 1 0',
    ]);
    const versions = { before: 'a\r\n$Id$\r\n', after: 'a\r\n$Id$\r\nb\n' };
    assert.deepEqual(await ask('read', { path: 'crlf.txt' }), versions);
    assert.deepEqual(await ask('read', { path: 'pic.bin' }), {});

    const { turns } = await ask('list');
    assert.deepEqual(await revert({ since: turns[0].step }), { conflicts: [] });
    assert.equal(state(), before);
    const reverted = await ask('list');
    assert.deepEqual([reverted.total, reverted.turns, reverted.revert.files], [0, [], 8]);
    await revert({ undo: reverted.revert.step });
    assert.equal(state(), changed);
    await revert({ since: turns[1].step });
    assert.equal((await listed()).length, 4);
  });

  it('leaves the user’s repository and what it ignores alone', async () => {
    const { agent, user } = await workspace(
      `git init -q && mkdir app && echo '*.log' > .gitignore && echo .env > app/.gitignore &&
       echo secret > app/.env && echo 1 > app/a && git add . && head -c 17000000 /dev/zero > app/big`,
      'app',
    );
    const repository = () => user('find ../.git -type f -exec cksum {} + | sort');
    const before = repository();
    await agent('echo 2 > a; echo x > run.log; rm .gitignore; echo small > big');
    assert.deepEqual(await listed(), ['.gitignore deleted 0 1', 'a modified 1 1', 'big modified']);
    await assert.rejects(revert({ path: 'big' }), hasProblem('not-reverted'));
    await revert({ since: 0 });
    assert.equal(user('cat a .env run.log big'), '1\nsecret\nx\nsmall\n');
    assert.equal(repository(), before);
  });

  it('asks before it reverts the user’s later work, and tells the agent once', async () => {
    const { agent, user } = await workspace('echo 1 > a && echo 1 > own');
    await agent('echo 2 > a');
    user('echo 3 >> a && echo 2 > own');
    assert.deepEqual(await listed(), ['a modified 2 1']);
    assert.deepEqual(await revert({ path: 'a' }), { conflicts: ['a'] });
    assert.equal(user('cat a'), '2\n3\n');
    await revert({ path: 'a' }, ['a']);
    assert.equal(user('cat a own'), '1\n2\n');
    // An agent would take a note for the command's argument.
    const command = [{ type: 'text', text: '/compact' }];
    await wire.request('session/prompt', { sessionId: wire.sessionId, prompt: command });
    const [note] = await wire.value(['report', 'addedBefore'], ['report', 'added']);
    assert.equal(wire.chunks.at(-2), '[]');
    assert.match(note.text, /has reverted .* \["a"\]/);
    assert.deepEqual(await wire.value(['report', 'added']), []);
    await revert({ undo: (await ask('list')).revert.step });
    assert.equal(user('cat a'), '2\n3\n');
    assert.deepEqual(await revert({ path: 'a' }), { conflicts: ['a'] });
  });

  it('refuses to revert during a turn, or over a file that it does not keep', async () => {
    const { agent, user } = await workspace('echo 1 > a && echo "*.db" > .gitignore');
    await agent('rm a; mkdir a; echo data > a/only.db');
    await assert.rejects(revert({ path: 'a' }), hasProblem('not-reverted'));
    assert.equal(user('cat a/only.db'), 'data\n');
    await agent('touch b');
    const turn = wire.prompt([['ask']]);
    const request = await wire.first('session/request_permission');
    await assert.rejects(revert({ path: 'b' }), ({ data }) => /running/.test(data.problem.message));
    wire.allow(request);
    await turn;
  });

  it('shows no text of a file that the policy forbids reading', async () => {
    const { agent } = await workspace('echo 1 > secret');
    await agent('echo 2 > secret');
    await assert.rejects(ask('read', { path: 'secret' }), hasProblem('file-not-shown'));
  });

  it('runs the turn in a folder over the limit, and says why it has no snapshot', async () => {
    const { agent } = await workspace('head -c 2000000 /dev/zero > a');
    await agent('touch b');
    const { problem, total } = await ask('list');
    assert.deepEqual([problem.code, total], ['no-snapshot', 0]);
    assert.match(problem.remedy, /maxSnapshotBytes/);
  });

  it('outlasts a restart, and goes with its conversation', async () => {
    const { agent, cwd } = await workspace('echo 1 > a');
    const [user] = readdirSync(join(dataDir, 'users'));
    const home = join(dataDir, 'users', user, 'snapshots');
    const others = readdirSync(home);
    await agent('echo 2 > a');
    const { sessionId } = wire;
    await gateway.close();
    gateway = await startGateway(options);
    wire = await Wire.open(gateway);
    await wire.load(sessionId);
    await revert({ path: 'a' });
    assert.equal(readFileSync(join(cwd, 'a'), 'utf8'), '1\n');
    const own = join(
      home,
      readdirSync(home).find((name) => !others.includes(name)),
    );
    assert.ok(existsSync(join(own, 'git')));
    await wire.request('session/delete', { sessionId });
    assert.deepEqual(readdirSync(own), []);
  });
});
