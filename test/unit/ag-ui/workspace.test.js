import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import * as ag from '../../fixtures/ag-ui/harness.js';
import { startGateway } from '../../support/gateway.js';

const gateway = await startGateway({ workspace: true });
after(gateway.close);
const { cwd } = gateway;
const outside = join(cwd, '../outside');
mkdirSync(outside);
writeFileSync(join(outside, 'secret'), 'secret');
const ok = (...request) => ag.ok(gateway, ...request);
const refused = (status, field, ...request) => ag.refused(status, field, gateway, ...request);
const git = (...args) => execFileSync('git', args, { cwd, encoding: 'utf8' });

test('files are made, listed, read, changed and removed', async () => {
  await ok('POST', '/api/files', { path: 'src/é.txt', content: 'one' });
  await refused(409, 'path', 'POST', '/api/files', { path: 'src/é.txt', content: 'two' });
  await ok('PUT', '/api/files?base=src', { path: 'é.txt', content: 'three' });
  await refused(404, 'path', 'PUT', '/api/files', { path: 'absent', content: '' });
  await refused(400, 'content', 'PUT', '/api/files', { path: 'src/é.txt' });
  await ok('POST', '/api/files/mkdir?path=src/z/deep');
  const { items } = await ok('GET', '/api/files?path=src');
  assert.deepEqual(
    items.map(({ path, isDirectory, size }) => [path, isDirectory, size]),
    [
      ['src/z', true, null],
      ['src/é.txt', false, 5],
    ],
  );
  assert.equal((await ok('GET', '/api/files/content?path=src/é.txt')).content, 'three');
  writeFileSync(join(cwd, 'src/binary'), Buffer.from([0xff]));
  for (const path of ['src/binary', 'src', 'a%00b']) {
    await refused(400, 'path', 'GET', `/api/files/content?path=${path}`);
  }
  await ok('DELETE', '/api/files?path=src');
  assert.deepEqual(readdirSync(cwd), []);
});

test('nothing outside the roots is reached', async () => {
  symlinkSync(outside, join(cwd, 'link'));
  for (const path of ['../outside/secret', join(outside, 'secret'), 'link/secret']) {
    await refused(403, 'path', 'GET', `/api/files/content?path=${path}`);
    await refused(403, 'path', 'PUT', '/api/files', { path, content: '' });
    await refused(403, 'path', 'POST', '/api/files', { path: `${path}2` });
    await refused(403, 'path', 'DELETE', `/api/files?path=${path}`);
  }
  await refused(403, 'base', 'GET', `/api/files?base=${outside}`);
  await refused(403, 'dir', 'GET', '/api/git/status?dir=link');
  await refused(403, 'path', 'DELETE', '/api/files?path=.');
  await ag.refused(401, '', { ...gateway, token: 'wrong' }, 'GET', '/api/files');
  await ok('DELETE', '/api/files?path=link');
  assert.deepEqual(readdirSync(outside), ['secret']);
});

test('git takes file names and messages as they are', async () => {
  assert.equal((await ok('GET', '/api/git/status')).isRepo, false);
  await refused(400, 'dir', 'POST', '/api/git/stage?file=a');
  git('init', '--quiet', '--initial-branch=main');
  git('config', 'user.name', 'Test | User');
  git('config', 'user.email', 'test@example.com');
  git('config', 'commit.gpgsign', 'false');
  assert.deepEqual(await ok('GET', '/api/git/log'), { entries: [] });
  for (const path of ['--all', '*', 'a "b".txt']) {
    await ok('POST', '/api/files', { path, content: 'one\n' });
  }
  const staged = async () =>
    (await ok('GET', '/api/git/status')).files.filter((f) => f.staged).map((f) => f.path);
  for (const file of ['--all', '*']) {
    await ok('POST', `/api/git/stage?file=${file}`);
    assert.deepEqual(await staged(), [file]);
    await ok('POST', `/api/git/unstage?file=${file}`);
  }
  const { hash } = await ok('POST', '/api/git/commit', { message: '--amend', files: ['--all'] });
  const [entry] = (await ok('GET', '/api/git/log?limit=1')).entries;
  assert.deepEqual([entry.hash, entry.message, entry.author], [hash, '--amend', 'Test | User']);
  assert.equal((await ok('POST', '/api/git/commit', { message: 'Again' })).success, false);

  await ok('PUT', '/api/files', { path: '--all', content: 'two\n' });
  assert.match((await ok('GET', '/api/git/diff?file=--all')).diff, /^-one\n\+two$/m);
  assert.equal((await ok('GET', '/api/git/diff?staged=true')).diff, '');
  await ok('POST', '/api/git/discard?file=--all');
  git('mv', '--', '--all', 'renamed');
  assert.deepEqual((await ok('GET', '/api/git/status')).files, [
    { status: 'R', path: 'renamed', staged: true },
    { status: '??', path: '*', staged: false },
    { status: '??', path: 'a "b".txt', staged: false },
  ]);
  assert.deepEqual(await ok('GET', '/api/git/branches'), {
    branches: [{ name: 'main', isRemote: false, isCurrent: true }],
    current: 'main',
  });
  await refused(400, 'limit', 'GET', '/api/git/log?limit=-all');
  await refused(400, 'message', 'POST', '/api/git/commit', { message: ' ' });
  await refused(400, 'file', 'POST', '/api/git/stage?file=absent');
  await refused(403, 'file', 'GET', '/api/git/diff?file=../outside/secret');
});

test('no route writes into .git or runs a hook', async () => {
  await refused(403, 'path', 'PUT', '/api/files', { path: '.git/config', content: '' });
  await refused(403, 'path', 'POST', '/api/files', { path: 'sub/.git', content: '' });
  writeFileSync(join(cwd, '.git/hooks/pre-commit'), '#!/bin/sh\ntouch hooked\n', { mode: 0o755 });
  assert.equal((await ok('POST', '/api/git/commit', { message: 'Rename' })).success, true);
  assert.ok(!existsSync(join(cwd, 'hooked')));
});

test('a repository that reaches above the roots is refused', async (t) => {
  mkdirSync(join(cwd, 'inner'));
  const inner = await startGateway({ workspace: true, cwd: join(cwd, 'inner') });
  t.after(inner.close);
  await ag.refused(403, 'dir', inner, 'GET', '/api/git/log');
});
