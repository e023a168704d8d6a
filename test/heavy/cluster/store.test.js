import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { after, before, describe, it } from 'node:test';
import pg from 'pg';
import { listQuery } from '../../../src/gateway/store/postgres/listing.ts';
import { migrate, MIGRATIONS } from '../../../src/gateway/store/postgres/migrations.ts';
import { PostgresStore } from '../../../src/gateway/store/postgres/postgres-store.ts';
import { sql, startPostgres } from '../../support/postgres.js';
import { gate } from '../../support/session.js';
import { until } from '../../support/until.js';
import { chunk, metadataOf, hasCode, readAll, SCOPE } from '../../unit/gateway/store/contract.js';
import { storeContract, turnStart } from '../../unit/gateway/store/contract.js';

let postgres;
before(async () => (postgres = await startPostgres()));
after(() => postgres.close());

/** A lease is long unless a test asks otherwise, so that no heartbeat undoes `expire`. */
async function setUp(t) {
  const url = await postgres.createDatabase();
  const stores = [];
  t.after(async () => {
    await Promise.allSettled(stores.map((store) => store.close()));
    await postgres.dropDatabase(url);
  });
  const open = (options, address = url) =>
    stores[stores.push(new PostgresStore(address, { leaseMs: 3_600_000, ...options })) - 1];
  return { url, open, expire: () => sql(url, `UPDATE acp_elements.gateways SET expires = '0'`) };
}

const idsOf = async (store, query) =>
  (await store.list(SCOPE, { limit: 50, ...query })).conversations.map((one) => one.sessionId);

describe('the contract', () => storeContract(setUp));

describe('migrations', () => {
  async function migrateTo(url, migrations) {
    const client = new pg.Client(url);
    await client.connect();
    await migrate(client, migrations).finally(() => client.end());
  }
  const added = {
    sql: 'ALTER TABLE acp_elements.conversations ADD pinned boolean',
    compatibleFrom: 1,
  };

  it('run once when gateways start together, and leave older gateways working', async (t) => {
    const { url, open } = await setUp(t);
    await Promise.all([1, 2, 3, 4, 5].map(() => migrateTo(url, MIGRATIONS)));
    const lease = await open().create(SCOPE, metadataOf('s'));
    await lease.write([chunk(1, 'before')]);
    await Promise.all([1, 2, 3].map(() => migrateTo(url, [...MIGRATIONS, added])));
    await lease.write([chunk(2, 'after')]);
    await lease.release();
    assert.equal((await readAll(await open().acquire(SCOPE, 's'))).length, 2);
    const applied = await sql(url, 'SELECT version FROM acp_elements.migrations');
    assert.equal(applied.length, MIGRATIONS.length + 1);
  });

  it('leave nothing behind when one fails, and shut out a gateway that is too old', async (t) => {
    const { url, open } = await setUp(t);
    await migrateTo(url, MIGRATIONS);
    const broken = { sql: 'SELECT 1 / 0', compatibleFrom: 1 };
    await assert.rejects(migrateTo(url, [...MIGRATIONS, added, broken]), /division/);
    await migrateTo(url, [...MIGRATIONS, { ...added, compatibleFrom: MIGRATIONS.length + 1 }]);
    await assert.rejects(idsOf(open()), hasCode('database-too-new'));
  });
});

it('commits the writes of many conversations together', async (t) => {
  const { url, open } = await setUp(t);
  const store = open();
  const ids = Array.from({ length: 50 }, (_, i) => `s${i}`);
  const leases = await Promise.all(ids.map((id) => store.create(SCOPE, metadataOf(id))));
  await Promise.all(
    leases.map((lease, i) => lease.write([chunk(1, 'a', ids[i]), chunk(2, 'b', ids[i])])),
  );
  const counts = 'SELECT count(*)::int AS rows, count(DISTINCT xmin::text)::int AS commits';
  assert.deepEqual(await sql(url, `${counts} FROM acp_elements.records`), [
    { rows: 50, commits: 1 },
  ]);
});

it('reads a long conversation in pages, and finds each word wherever passages end', async (t) => {
  const store = (await setUp(t)).open();
  const lease = await store.create(SCOPE, metadataOf('s'));
  const words = Array.from({ length: 400 }, (_, i) => `w${i}_語${i}x`);
  const pieces = words.join(' ').match(/.{1,7}/g);
  const records = [...pieces, ...Array(5).fill('long '.repeat(150_000))].map((text, i) =>
    chunk(i + 1, text),
  );
  for (let i = 0; i < records.length; i += 3) await lease.write(records.slice(i, i + 3));
  assert.deepEqual(await readAll(lease), records);
  assert.deepEqual(await readAll(lease, 4), records.slice(4));
  for (let i = 0; i < words.length - 1; i += 10) {
    assert.deepEqual(await idsOf(store, { search: words.slice(i, i + 10).join(' ') }), ['s']);
  }
  for (const search of ['w1_語2x', 'w1_%x', 'w__語1x', '\\', '\0']) {
    assert.deepEqual(await idsOf(store, { search }), search === '\0' ? ['s'] : [], search);
  }
});

it('searches 5,000 conversations through the trigram index', async (t) => {
  const { url, open } = await setUp(t);
  const store = open();
  const add = async (i) => {
    const lease = await store.create(SCOPE, metadataOf(`s${i}`));
    await lease.write([turnStart(1, `${'Some common words. '.repeat(20)} needle${i}x.`, `s${i}`)]);
  };
  await Promise.all(Array.from({ length: 5000 }, (_, i) => add(i)));
  await sql(url, 'VACUUM ANALYZE acp_elements.passages, acp_elements.conversations');
  assert.deepEqual(await idsOf(store, { search: 'NEEDLE1234x common' }), ['s1234']);
  const { text, values } = listQuery(SCOPE, { limit: 50, search: 'needle1234x' });
  assert.match(
    JSON.stringify(await sql(url, `EXPLAIN ${text}`, values)),
    /Index Scan on passages_search/,
  );
});

it('lets a lease expire when its heartbeat stops, and tells its holder afterwards', async (t) => {
  const { open } = await setUp(t);
  const [paused, other] = [open({ leaseMs: 800 }), open({ leaseMs: 800 })];
  const lease = await paused.create(SCOPE, metadataOf('s'));
  await other.heartbeat.join();
  const resume = gate();
  paused.heartbeat.onBeat(() => resume);
  const next = await until(() => other.acquire(SCOPE, 's').catch(() => false));
  assert.equal(next.fence, 2);
  resume.open();
  await until(() => lease.lost.aborted);
  assert.equal(lease.lost.reason.problem.code, 'lease-lost');
});

it('waits out a crash of the server, in which no lease expires', async (t) => {
  const { open } = await setUp(t);
  const [holder, rival] = [open({ leaseMs: 4000 }), open({ leaseMs: 4000 })];
  const impatient = await open({ outageMs: 4500 }).create(SCOPE, metadataOf('other'));
  const lease = await holder.create(SCOPE, metadataOf('s'));
  await rival.heartbeat.join();
  await lease.write([chunk(1, 'before')]);
  await postgres.stop('SIGQUIT');
  const written = lease.write([chunk(2, 'during')]);
  const refused = assert.rejects(rival.acquire(SCOPE, 's'), hasCode('conversation-in-use'));
  await assert.rejects(impatient.write([chunk(1, 'late')]), hasCode('database-unavailable'));
  await postgres.start();
  await Promise.all([written, refused]);
  assert.deepEqual(await readAll(lease), [chunk(1, 'before'), chunk(2, 'during')]);
});

it('applies a change once when its answer is lost', async (t) => {
  const { url, open } = await setUp(t);
  const address = new URL(url);
  const { port } = address;
  let [loseAnswerTo, lost] = [undefined, 0];
  const proxy = createServer((client) => {
    const server = connect(port, '127.0.0.1');
    let cut = false;
    client.on('data', (data) => {
      if (loseAnswerTo && data.includes(loseAnswerTo)) [cut, loseAnswerTo] = [true, undefined];
      server.write(data);
    });
    server.on('data', (data) => {
      if (!cut) return void client.write(data);
      // ReadyForQuery, which follows the commit.
      if (data.includes('Z\0\0\0\x05')) void (lost++, client.destroy());
    });
    for (const [one, other] of [
      [client, server],
      [server, client],
    ]) {
      one.on('error', () => {}).on('close', () => other.destroy());
    }
  });
  await once(proxy.listen(0, '127.0.0.1').unref(), 'listening');
  address.port = proxy.address().port;
  const store = open({}, address.href);
  const losing = (text, work) => ((loseAnswerTo = text), work());
  await store.heartbeat.join();

  const first = await losing('INSERT INTO acp_elements.conversations', () =>
    store.create(SCOPE, metadataOf('s')),
  );
  await losing('exactly', () => first.write([chunk(1, 'exactly')]));
  await first.release();
  const second = await losing('SET owner = $1', () => store.acquire(SCOPE, 's'));
  const counts = store.documents('counts', 'ada');
  const count = () => counts.update('n', (n = 0) => n + 1);
  await losing('INSERT INTO acp_elements.documents', count);
  await losing('UPDATE acp_elements.documents', count);
  assert.deepEqual(await readAll(second), [chunk(1, 'exactly')]);
  assert.deepEqual([second.fence, await counts.get('n'), lost], [2, 2, 5]);
});

it('names a database that does not exist, and does not wait for it', async (t) => {
  const { url, open } = await setUp(t);
  await assert.rejects(idsOf(open({}, `${url}-absent`)), ({ problem }) => {
    assert.deepEqual(
      [problem.code, /does not exist/.test(problem.message)],
      ['database-failed', true],
    );
    return true;
  });
});
