// Measures what docs/cluster.md sizes a service from. It reads /proc.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'node:test';
import { childrenOf } from '../../../src/gateway/isolation/process-table.ts';
import { scriptedAgent, serve, tempFolder, Wire } from '../../fixtures/gateway/harness.js';
import { sql, startPostgres } from '../../support/postgres.js';

const CONVERSATIONS = 10;
/** About 24 characters each, 50 a second, as a fast model writes. */
const CHUNKS = 500;
const TURN = [['count', '', CHUNKS, { pauseMs: 20, padding: 20 }]];
const ROUNDS = 3;
const TICK_MS = 10;

const statOf = (pid) => readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
const sum = (values) => values.reduce((total, value) => total + Number(value), 0);
const ownCpuMs = (pid) => TICK_MS * sum(statOf(pid).slice(11, 13));
/** With its children, living and ended. */
const treeCpuMs = (pid) =>
  TICK_MS * sum(statOf(pid).slice(11, 15)) + sum(childrenOf(pid).map(treeCpuMs));
const residentMb = (pid) =>
  Math.round(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1] / 1000);

const skip = process.platform !== 'linux' && 'it needs Linux';

it('stores a chunk in under a kilobyte, and reports its other costs', { skip }, async (t) => {
  const postgres = await startPostgres();
  t.after(() => postgres.close());
  const database = await postgres.createDatabase();
  const file = join(tempFolder(), 'gateway.json');
  const config = { database, token: 'costs', cwd: tempFolder() };
  writeFileSync(file, JSON.stringify({ ...config, agents: { a: scriptedAgent().config } }));
  const [owner, other] = await Promise.all([0, 1].map(() => serve(['--config', file])));
  t.after(() => [owner, other].forEach(({ child }) => child.kill('SIGKILL')));

  const { id } = await Wire.open(owner, { token: config.token });
  const wire = await Wire.open(other, { id, token: config.token });
  const sessionIds = [];
  while (sessionIds.length < CONVERSATIONS) sessionIds.push(await wire.create());
  const round = () =>
    Promise.all(sessionIds.map((sessionId) => Object.assign(wire, { sessionId }).prompt(TURN)));

  const admin = database.replace('gateway@', 'postgres@');
  const [{ pid }] = await sql(
    admin,
    "SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'",
  );
  async function totals() {
    const cpu = {
      'gateway CPU (ms)': ownCpuMs(owner.child.pid),
      'forwarding gateway CPU (ms)': ownCpuMs(other.child.pid),
      'PostgreSQL CPU (ms)': treeCpuMs(Number(statOf(pid)[1])),
    };
    const [bytes] = await sql(
      admin,
      `SELECT pg_database_size(current_database()) AS "stored bytes",
        pg_current_wal_insert_lsn() - '0/0' AS "WAL bytes"`,
    );
    return { ...cpu, ...bytes };
  }

  await round();
  const before = await totals();
  for (let count = 0; count < ROUNDS; count++) await round();
  const after = await totals();
  assert.equal(wire.chunks.length, (ROUNDS + 1) * CONVERSATIONS * CHUNKS);
  const each = (key) => (after[key] - before[key]) / (ROUNDS * CONVERSATIONS * CHUNKS);
  for (const key of Object.keys(after)) t.diagnostic(`a chunk: ${each(key).toFixed(2)} ${key}`);
  t.diagnostic(`a gateway: ${residentMb(owner.child.pid)} MB resident`);
  assert.ok(each('stored bytes') < 1000);
});
