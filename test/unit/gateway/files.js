import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { pathToFileURL } from 'node:url';
import { parseGitignore } from '../../../src/gateway/files/gitignore.ts';
import { listFiles } from '../../../src/gateway/files/list-files.ts';
import { UserFiles } from '../../../src/gateway/isolation/user-files.ts';
import { hasProblem, scriptedAgent, tempFolder, Wire } from '../../fixtures/gateway/harness.js';
import { startGateway } from '../../support/gateway.js';
import { until } from '../../support/until.js';

function write(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

describe('listing a workspace', () => {
  it('leaves out what git ignores', async () => {
    const names = ['a.log', 'keep.log', 'x1.txt', 'xa.txt', '#b', 'c ', 'top', 'é.md', 'out/f'];
    const folders = ['', 'src/', 'src/deep/er/', 'docs/', 'build/', 'lib/build/', 'gen/a/b/'];
    const paths = folders.flatMap((folder) => names.map((name) => [folder + name, '']));
    const root = write(tempFolder(), {
      ...Object.fromEntries(paths),
      '.gitignore':
        '\uFEFF*.log\r\n!keep.log\n# top\n/top  \nbuild/\n\\#b\nx[0-9].t?t\ndocs/**\n!docs/top\ngen/**/b\n',
      'src/.gitignore': '!a.log\n/x*\n**/er/out\nc\\ \nx[!a-z]*\n',
    });
    const env = { PATH: process.env.PATH, HOME: tempFolder() };
    const git = (...args) => execFileSync('git', args, { cwd: root, env, encoding: 'utf8' });
    git('init', '--quiet', '--initial-branch=main');
    const expected = git('ls-files', '--others', '--exclude-standard', '-z').split('\0');
    const { paths: listed } = await listFiles({ files: new UserFiles({}, {}), root });
    assert.deepEqual(listed.sort(), expected.slice(0, -1).sort());
  });

  it('answers for patterns on which a regular expression never would', () => {
    const rules = parseGitignore(`${'**/a/'.repeat(40)}b\n${'*a'.repeat(100)}*b`);
    const matched = rules.map((rule) => rule.matches([...Array(200).fill('a'), 'a'.repeat(255)]));
    assert.deepEqual(matched, [false, false]);
  });
});

describe('a conversation’s files', () => {
  const outside = write(tempFolder(), { 'secret.txt': 'secret' });
  const cwd = write(tempFolder(), {
    'src/app.ts': 'one\ntwo\n',
    'src/my app.test.ts': '',
    'apps/index.ts': '',
    'a/p/p.md': '',
    'cafe\u0301.md': '',
    '.env': 'KEY=1',
    'picture.png': Buffer.from([0x89, 0, 0xff]),
    'large.txt': 'x'.repeat(2 ** 20 + 1),
    'node_modules/app/app.js': '',
  });
  symlinkSync(outside, join(cwd, 'link'));
  let gateway, wire;

  const open = async (options) => {
    const agents = { scripted: scriptedAgent().config };
    const policy = [{ decision: 'deny', kind: 'read', path: '.env' }];
    const dataDir = join(cwd, 'data');
    const started = await startGateway({ agents, cwd, dataDir, policy, ...options });
    const opened = await Wire.open(started);
    await opened.create();
    return [started, opened];
  };
  const find = (query, { sessionId } = wire) =>
    wire.request('_acp-elements/find_files', { sessionId, query });
  const names = async (query) => (await find(query)).files.map(({ name }) => name);
  const read = (path, by = wire) =>
    by.request('_acp-elements/read_file', { sessionId: by.sessionId, path });
  const refused = (reason) => (error) => reason.test(error.data.problem.message);

  before(async () => ([gateway, wire] = await open()));
  after(() => gateway.close());

  it('are found by name, the closest first', async () => {
    assert.deepEqual(await names('APP'), [
      'src/app.ts',
      'src/my app.test.ts',
      'apps/index.ts',
      'a/p/p.md',
    ]);
    assert.deepEqual(await names('café'), ['cafe\u0301.md']);
    const [{ uri }] = (await find('myapp')).files;
    assert.equal(uri, pathToFileURL(join(cwd, 'src/my app.test.ts')).href);
    write(cwd, { 'fresh.md': '' });
    await until(async () => (await names('fresh')).length === 1, 'the new file');
  });

  it('do not include the gateway’s data, a link’s target, or what the policy denies', async () => {
    const found = await names('');
    assert.ok(found.includes('picture.png'));
    assert.deepEqual(
      found.filter((name) => /^data\/|secret|\.env/.test(name)),
      [],
    );
    await assert.rejects(find('', { sessionId: 'other' }), hasProblem('session-not-open'));
  });

  it('can be read once a tool call has named them', async () => {
    await assert.rejects(read('src/app.ts'), refused(/no tool call/));
    const paths = ['src/app.ts', '.env', 'link/secret.txt', 'picture.png', 'large.txt', 'gone'];
    const locations = [...paths, 'src', 'data/x'].map((path) => ({ path: join(cwd, path) }));
    await wire.prompt([['update', { sessionUpdate: 'tool_call', toolCallId: 'r', locations }]]);
    assert.deepEqual(await read('src/app.ts'), { text: 'one\ntwo\n' });
    await assert.rejects(read('link/secret.txt'), hasProblem('outside-roots'));
    for (const [path, reason] of [
      ['.env', /policy/],
      ['data/x', /belongs to the gateway/],
      ['picture.png', /not UTF-8/],
      ['large.txt', /larger than 1 MiB/],
      ['gone', /does not exist/],
      ['src', /folder/],
    ]) {
      await assert.rejects(read(path), refused(reason));
    }
  });

  it('can all be read with workspace: true', async (t) => {
    const [other, own] = await open({ workspace: true, dataDir: tempFolder() });
    t.after(() => other.close());
    assert.deepEqual(await read('apps/index.ts', own), { text: '' });
  });
});
