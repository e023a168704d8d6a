import assert from 'node:assert/strict';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, it } from 'node:test';
import { FileStore } from '../../../src/gateway/store/files/file-store.ts';
import { PostgresStore } from '../../../src/gateway/store/postgres/postgres-store.ts';
import { runCli, scriptedAgent, tempFolder, Wire } from '../../fixtures/gateway/harness.js';
import { startGateway } from '../../support/gateway.js';
import { startPostgres } from '../../support/postgres.js';
import { chunk, metadataOf, readAll, SCOPE, turnStart } from '../../unit/gateway/store/contract.js';
import { storeConversations } from '../load/stored.js';

let postgres;
before(async () => (postgres = await startPostgres()));
after(() => postgres.close());

async function setUp(t) {
  const [database, dataDir] = [await postgres.createDatabase(), tempFolder()];
  const [files, store] = [new FileStore(dataDir), new PostgresStore(database)];
  t.after(() => Promise.all([files.close(), store.close()]));
  /** Resolves with the exit code, and the counts: conversations, documents, unchanged, left out. */
  const run = async (folder = dataDir) => {
    const cli = runCli(['import', '--data-dir', folder, '--database', database]);
    return [await cli.exited, ...(cli.stdout.match(/(?<=: +)\d+$/gm) ?? []).map(Number)];
  };
  return { database, dataDir, files, store, run };
}

async function change(lease, work) {
  await work((lease = await lease));
  await lease.release();
}

it('copies what a gateway stored, so that its users go on where they were', async (t) => {
  const { database, dataDir, run } = await setUp(t);
  const config = {
    cwd: tempFolder(),
    token: 't',
    agents: { a: scriptedAgent('--store', tempFolder()).config },
  };
  const old = await startGateway({ ...config, dataDir });
  const first = await Wire.open(old);
  const id = await first.create();
  await first.prompt([
    ['say', 'the rou'],
    ['say', 'ter'],
  ]);
  const headers = { authorization: 'Bearer t' };
  await fetch(`${old.url}/v2/tasks`, {
    method: 'POST',
    headers,
    body: '{"cwd":".","title":"Mine"}',
  });
  const listed = await first.request('session/list');
  await old.close();

  assert.deepEqual(await run(), [0, 2, 1, 0, 0]);
  const gateway = await startGateway({ ...config, database });
  t.after(gateway.close);
  const wire = await Wire.open(gateway);
  assert.deepEqual(wire.hello, first.hello);
  assert.deepEqual(
    await wire.request('session/list', { _meta: { 'acp-elements': { search: 'Router' } } }),
    listed,
  );
  await wire.load(id);
  assert.equal(wire.text, 'the router');
  assert.equal(await wire.value(['report', 'prompts']), 2);
  assert.equal(
    (await (await fetch(`${gateway.url}/v2/tasks`, { headers })).json()).tasks[0].title,
    'Mine',
  );
  assert.deepEqual(await run(), [0, 0, 0, 3, 0]);
});

it('brings later changes on a second run, and undoes nothing that was done in the database', async (t) => {
  const { files, store, run } = await setUp(t);
  const ids = ['grown', 'used', 'deleted'];
  for (const id of ids) {
    await change(files.create(SCOPE, metadataOf(id)), async (lease) => {
      await lease.write([turnStart(1, 'Hi', id), chunk(2, '\u0000 ✓', id)]);
      await lease.put('app/1', '{"n":1}');
    });
  }
  const count = (where) => where.documents('counts', 'ada').update('n', (n = 0) => n + 1);
  await count(files);
  assert.deepEqual(await run(), [0, 3, 1, 0, 0]);
  await change(store.acquire(SCOPE, 'used'), (lease) =>
    lease.write([chunk(3, 'database', 'used')]),
  );
  await store.remove(SCOPE, 'deleted');
  assert.deepEqual(await run(), [0, 0, 0, 4, 0]);

  for (const id of ids)
    await change(files.acquire(SCOPE, id), (lease) => lease.write([chunk(3, 'files', id)]));
  await count(files);
  assert.deepEqual(await run(), [1, 1, 1, 0, 2]);
  const [grown, used] = [await store.acquire(SCOPE, 'grown'), await store.acquire(SCOPE, 'used')];
  assert.deepEqual(await readAll(grown), await readAll(await files.acquire(SCOPE, 'grown')));
  assert.deepEqual((await grown.values().next()).value.map(String), ['app/1', '{"n":1}']);
  assert.deepEqual(await readAll(used, 2), [chunk(3, 'database', 'used')]);
  assert.equal((await store.list(SCOPE, { limit: 9 })).conversations.length, 2);
  assert.equal(await store.documents('counts', 'ada').get('n'), 2);
});

it('keeps the first of two folders’ conversations with one id, and names the second', async (t) => {
  const { files, store, run } = await setUp(t);
  const second = tempFolder();
  const others = new FileStore(second);
  await change(files.create(SCOPE, metadataOf('s')), (lease) => lease.write([chunk(1, 'first')]));
  await change(others.create(SCOPE, metadataOf('s')), (lease) => lease.write([chunk(1, 'second')]));
  await others.close();
  assert.deepEqual(
    [await run(), await run(second)],
    [
      [0, 1, 0, 0, 0],
      [1, 0, 0, 0, 1],
    ],
  );
  assert.deepEqual(await readAll(await store.acquire(SCOPE, 's')), [chunk(1, 'first')]);
});

it('takes the first release’s journals, damaged ones as far as they read', async (t) => {
  const { dataDir, files, store, run } = await setUp(t);
  storeConversations({ dataDir, cwd: '/work' }, SCOPE.user, 3);
  const folder = readdirSync(dataDir, { recursive: true }).find(
    (path) => path.split('/').length === 3,
  );
  writeFileSync(join(dataDir, folder, `${'0'.repeat(32)}.jsonl`), 'nothing of use\n');
  assert.deepEqual(await run(), [1, 5, 0, 0, 1]);
  for (const id of ['s0', 'damaged-middle']) {
    const [copy, original] = [await store.acquire(SCOPE, id), await files.acquire(SCOPE, id)];
    assert.deepEqual(
      [copy.metadata, await readAll(copy)],
      [original.metadata, await readAll(original)],
    );
  }
  assert.deepEqual(await run(join(dataDir, 'absent')), [2]);
});
