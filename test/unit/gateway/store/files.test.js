import assert from 'node:assert/strict';
import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { statSync, utimesSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, it } from 'node:test';
import { FileStore } from '../../../../src/gateway/store/files/file-store.js';
import { tempFolder } from '../../../fixtures/gateway/harness.js';
import { until } from '../../../support/until.js';
import {
  chunk,
  metadataOf,
  hasCode,
  readAll,
  SCOPE,
  storeContract,
  turnStart,
} from './contract.js';

const [RECORDS, METADATA, LOCK] = [/\/\w+\.jsonl$/, /facts\.jsonl$/, /locks\/./];

function setUp(t) {
  const dataDir = tempFolder();
  const stores = [];
  t.after(() => Promise.all(stores.map((store) => store.close())));
  const files = (pattern) =>
    readdirSync(dataDir, { recursive: true })
      .map((name) => join(dataDir, name))
      .filter((path) => pattern.test(path));
  return {
    dataDir,
    files,
    open: (options) => stores[stores.push(new FileStore(dataDir, options)) - 1],
    expire: () => files(LOCK).forEach((path) => utimesSync(path, 0, 0)),
  };
}

describe('the contract', () => storeContract(setUp));

describe('locks', () => {
  it('are renewed, and a renewal finds one that was taken', async (t) => {
    const { open, expire, files } = setUp(t);
    const lease = await open({ leaseMs: 30 }).create(SCOPE, metadataOf('s'));
    expire();
    await until(() => files(LOCK).some((path) => statSync(path).mtimeMs > 0));
    await assert.rejects(open().acquire(SCOPE, 's'), hasCode('conversation-in-use'));
    rmSync(files(LOCK)[0]);
    await until(() => lease.lost.aborted);
    assert.equal(lease.lost.reason.problem.code, 'lease-lost');
  });

  for (const [holder, content, isStale] of [
    ['an earlier process with this id', { host: hostname(), pid: process.pid, startedAt: 1 }, true],
    ['a live process', { host: hostname(), pid: process.ppid, startedAt: 1 }, false],
    ['another machine', { host: 'elsewhere', pid: 2 ** 30, startedAt: 1 }, false],
    ['an unknown process', 'damaged', false],
  ]) {
    it(`of ${holder} ${isStale ? 'are taken at once' : 'hold until they expire'}`, async (t) => {
      const { open, expire, files } = setUp(t);
      await open().create(SCOPE, metadataOf('s'));
      writeFileSync(files(LOCK)[0], JSON.stringify(content));
      if (!isStale) {
        await assert.rejects(open().acquire(SCOPE, 's'), hasCode('conversation-in-use'));
        expire();
      }
      assert.equal((await open().acquire(SCOPE, 's')).fence, 2);
    });
  }
});

describe('damage', () => {
  const shown = (records) =>
    records
      .map(({ params }) => params.update?.content?.text ?? (params.update ? '!' : '>'))
      .join('');
  const lines = (change) => (text) => change(text.split('\n')).join('\n');

  async function damaged(t, pattern, change) {
    const { open, files } = setUp(t);
    const lease = await open().create(SCOPE, metadataOf('s', { prompted: undefined }));
    const records = [turnStart(1, 'Hello'), ...[...'abcd'].map((text, i) => chunk(i + 2, text))];
    await lease.write(records, { prompted: true, title: 'Hello' });
    await lease.release();
    const [file] = files(pattern);
    if (change) writeFileSync(file, change(readFileSync(file, 'utf8')));
    else rmSync(file);
    return open();
  }

  for (const [name, pattern, change, expected] of [
    [
      'garbage in the middle',
      RECORDS,
      lines((all) => all.toSpliced(2, 2, '\0\0{"x', '[]')),
      '>a!d',
    ],
    ['a missing line', RECORDS, lines((all) => all.toSpliced(2, 1)), '>a!cd'],
    ['a missing first line', RECORDS, lines((all) => all.slice(1)), '!abcd'],
    ['a cut last line', RECORDS, (text) => text.slice(0, -9), '>abc!'],
    ['a turn with no prompt', RECORDS, (text) => text.replace('"prompt":', '"x":'), '!abcd'],
    ['a number that is too high', RECORDS, (text) => text.replace('"seq":3', '"seq":93'), '>a!bcd'],
    ['numbers used twice', RECORDS, (text) => text.replace('"seq":4', '"seq":2'), '>abcd'],
    ['a BOM and CRLF', RECORDS, (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`, '>abcd'],
    [
      'metadata with a BOM and CRLF',
      METADATA,
      (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`,
      '>abcd',
    ],
    ['metadata without their first line', METADATA, (text) => text.slice(9), '>abcd!'],
    ['metadata without their last line', METADATA, lines((all) => all.slice(0, 1)), '>abcd'],
    ['metadata of the wrong type', METADATA, (text) => text.replace('"Hello"', '[]'), '>abcd!'],
    ['empty metadata', METADATA, () => '', '>abcd!'],
    ['no metadata file', METADATA, undefined, '>abcd!'],
  ]) {
    it(`${name}: listed, opens as ${expected}, and goes on`, async (t) => {
      const store = await damaged(t, pattern, change);
      await store.prune(SCOPE, new Date(Date.now() + 60_000));
      const { conversations } = await store.list(SCOPE, { limit: 5 });
      assert.deepEqual(
        conversations.map(({ sessionId, title }) => [sessionId, title]),
        [['s', 'Hello']],
      );
      const lease = await store.acquire(SCOPE, 's');
      const records = await readAll(lease);
      assert.equal(shown(records), expected);
      await lease.write([chunk(lease.seq + 1, 'e')]);
      await lease.release();
      const again = await readAll(await store.acquire(SCOPE, 's'));
      assert.deepEqual(again, [...records, chunk(lease.seq + 1, 'e')]);
    });
  }
});

it('searches a file that is too large to read at once', async (t) => {
  const store = setUp(t).open();
  const lease = await store.create(SCOPE, metadataOf('long'));
  await lease.write([chunk(1, 'filler '.repeat(50_000)), chunk(2, 'needle')]);
  const count = async (search) =>
    (await store.list(SCOPE, { limit: 9, search })).conversations.length;
  assert.deepEqual([await count('needle'), await count('absent')], [1, 0]);
});

it('lists files that were copied in, and goes on when its change log is replaced', async (t) => {
  const [here, backup] = [setUp(t), setUp(t)];
  const store = here.open();
  const count = async () => (await store.list(SCOPE, { limit: 9 })).conversations.length;
  await (await store.create(SCOPE, metadataOf('one'))).release();
  await (await backup.open().create(SCOPE, metadataOf('two'))).release();
  const folder = dirname(here.files(METADATA)[0]);
  utimesSync(folder, 0, 0);
  assert.equal(await count(), 1);
  cpSync(backup.dataDir, here.dataDir, { recursive: true, force: false });
  assert.equal(await count(), 2);
  writeFileSync(join(folder, 'changes.log'), 'x'.repeat(300_000), { flag: 'a' });
  await (await here.open().create(SCOPE, metadataOf('three'))).release();
  assert.equal(await count(), 3);
  assert.ok(statSync(join(folder, 'changes.log')).size < 100);
});
