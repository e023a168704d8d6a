// Streaming through PostgreSQL and through a second gateway, each gateway in a process of its own.
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { serve, tempFolder, Wire } from '../../test/fixtures/gateway/harness.js';
import { sql, startPostgres } from '../../test/support/postgres.js';
import { median, ms, quantile } from '../lab/figures.js';

const ROUNDS = 9;
const CONVERSATIONS = 10;
/** 50 chunks a second in each conversation, as a fast model writes. */
const STREAM = { script: 'stamps', count: 200, pauseMs: 20 };

async function startGateway(config) {
  const file = join(tempFolder(), 'gateway.json');
  const agents = { bench: { command: process.execPath, args: [resolve('bench/lab/agent.js')] } };
  writeFileSync(file, JSON.stringify({ agents, token: 'bench', logLevel: 'error', ...config }));
  return Object.assign(await serve(['--config', file]), { token: 'bench' });
}

/** Conversations on `owner`, held by a page that batches as the element does and comes in by `way`. */
async function openRoute(owner, way) {
  let wire = await Wire.open(owner, { batch: true });
  const ids = [];
  while (ids.length < CONVERSATIONS) ids.push(await wire.create({ mcpServers: [] }));
  if (way) {
    wire = await Wire.open(way.gateway, {
      batch: true,
      id: way.sameConnection ? wire.id : undefined,
    });
    for (const id of ids) await wire.load(id);
  }
  let delays;
  wire.socket.on('message', (data) => {
    const now = process.hrtime.bigint();
    for (const [, sent] of String(data).matchAll(/"text":"(\d+) "/g)) {
      delays.push(Number(now - BigInt(sent)) / 1e6);
    }
  });
  /** Resolves with the delay of each chunk, from the agent to the client. */
  return async function stream() {
    delays = [];
    wire.messages.length = 0;
    const prompt = [{ type: 'text', text: JSON.stringify(STREAM) }];
    await Promise.all(
      ids.map((sessionId) => wire.request('session/prompt', { sessionId, prompt })),
    );
    if (delays.length !== CONVERSATIONS * STREAM.count) throw new Error('Chunks are missing.');
    return delays;
  };
}

async function cpuMs({ url, token }) {
  const response = await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${token}` } });
  return 1000 * /^process_cpu_seconds_total (.+)/m.exec(await response.text())[1];
}

async function* measure(database, [files, owner, other]) {
  const routes = {
    files: await openRoute(files),
    PostgreSQL: await openRoute(owner),
    'PostgreSQL and a gateway that forwards the socket': await openRoute(owner, {
      gateway: other,
      sameConnection: true,
    }),
    'PostgreSQL and a gateway that forwards each conversation': await openRoute(owner, {
      gateway: other,
    }),
  };
  for (const stream of Object.values(routes)) await stream();
  const rounds = new Map(Object.keys(routes).map((name) => [name, []]));
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, all] of rounds) all.push(await routes[name]());
  }
  const at = (name, share) => median(rounds.get(name).map((delays) => quantile(delays, share)));
  for (const name of Object.keys(routes).slice(1)) {
    yield {
      what: `p99 delay of a chunk through ${name}, against files`,
      value: at(name, 0.99) / at('files', 0.99),
      limit: 1.5,
      figures: `${ms(at(name, 0.99))} against ${ms(at('files', 0.99))}; medians ${ms(at(name, 0.5))} and ${ms(at('files', 0.5))}`,
    };
  }

  const costs = async () => {
    const [row] = await sql(
      database,
      `SELECT count(DISTINCT xmin::text)::int AS commits, pg_current_wal_insert_lsn() - '0/0' AS wal,
        pg_total_relation_size('acp_elements.records') + pg_total_relation_size('acp_elements.passages') AS bytes
      FROM acp_elements.records`,
    );
    return { ...row, owner: await cpuMs(owner), other: await cpuMs(other) };
  };
  const before = await costs();
  let chunks = 0;
  for (let round = 0; round < 3; round++) chunks += (await Object.values(routes)[2]()).length;
  const after = await costs();
  const each = (key, digits) => ((after[key] - before[key]) / chunks).toFixed(digits);
  yield {
    what: 'Commits for each chunk, at 500 chunks a second',
    value: Number(each('commits', 2)),
    unit: '',
    limit: 0.9,
    figures: `a chunk takes ${each('owner', 2)} ms of its gateway's CPU, ${each('other', 2)} ms of one that forwards, ${each('bytes', 0)} bytes of tables and ${each('wal', 0)} of WAL`,
  };
}

export default async function* cluster() {
  const postgres = await startPostgres();
  const gateways = [];
  try {
    const database = await postgres.createDatabase();
    const shared = { database, cwd: tempFolder() };
    for (const config of [{}, shared, shared]) gateways.push(await startGateway(config));
    yield* measure(database, gateways);
  } finally {
    await Promise.all(gateways.map(({ child, exited }) => (child.kill(), exited)));
    await postgres.close();
  }
}
