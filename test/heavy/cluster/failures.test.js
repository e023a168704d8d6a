// CLUSTER_CONVERSATIONS sets how many conversations run through the failures. The default is 1,000.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, it } from 'node:test';
import { setTimeout as delay } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { createClient } from '../../../src/session/client.ts';
import { PROBLEM, script, tempFolder, TURN, Wire } from '../../fixtures/gateway/harness.js';
import { chatOf } from '../../support/chat.js';
import { launchChrome } from '../../support/chrome.js';
import { sql, startPostgres } from '../../support/postgres.js';
import { until } from '../../support/until.js';
import { startService } from './service.js';

const CONVERSATIONS = Number(process.env.CLUSTER_CONVERSATIONS ?? 1000);
const PAGES = Math.min(CONVERSATIONS, Math.max(6, Math.ceil(CONVERSATIONS / 40)));
const CHUNKS = 5;
/** At full size, a turn takes 35 seconds, so nearly all are in one when a fault comes. */
const PAUSE_MS = Math.max(200, 7 * CONVERSATIONS);
const PATIENCE_MS = 300_000;

let postgres;
before(async () => (postgres = await startPostgres()));
after(() => postgres.close());

const seqOf = ({ params }) => params?._meta?.['acp-elements']?.seq;

/** One page's client, with every numbered record that reached it, by conversation. */
function openPage({ acpUrl: url, token }) {
  const client = createClient({ url, token, WebSocket });
  const seen = new Map();
  client.on('wire', ({ direction, message }) => {
    if (direction !== 'in' || !seqOf(message)) return;
    const { sessionId } = message.params;
    if (!seen.has(sessionId)) seen.set(sessionId, []);
    seen.get(sessionId).push(JSON.stringify(message));
  });
  return { client, seen };
}

/** Prompts one turn after another until `work.stop` is set. */
async function converse(conversation, work) {
  await delay(Math.random() * PAUSE_MS);
  for (let n = 0; !work.stop; n++) {
    const text = script(['count', `t${n}.`, CHUNKS, { pauseMs: PAUSE_MS }]);
    const startedAt = performance.now();
    const outcome = await conversation.session.prompt(text).catch(({ problem }) => problem.code);
    conversation.outcomes.push(outcome);
    if (outcome === 'end_turn') conversation.wholeSince = startedAt;
    else if (outcome !== 'gateway-stopped') throw new Error(`A turn ended with ${outcome}`);
  }
}

/** Checks one conversation's rows against what its page was sent and what its prompts resolved with. */
function audit(rows, seen, outcomes) {
  const lines = rows.flatMap((row) => row.lines.split('\n'));
  const records = lines.map((line) => JSON.parse(line));
  assert.deepEqual(
    records.map(seqOf),
    records.map((_, index) => index + 1),
  );
  assert.deepEqual(seen, lines);
  const fences = rows.map(({ fence }) => fence);
  assert.deepEqual(
    fences,
    fences.toSorted((a, b) => a - b),
    'an earlier owner wrote after a later one',
  );

  const ends = [];
  let chunks;
  for (const { method, params } of records) {
    if (params.update?.sessionUpdate === 'agent_message_chunk') {
      assert.equal(params.update.content.text, `t${ends.length}.${chunks++} `);
    } else if (method === TURN && params.phase === 'start') {
      assert.equal(chunks, undefined, 'two turns at once');
      chunks = 0;
    } else if (method === TURN) {
      if (params.phase === 'end') assert.equal(chunks, CHUNKS);
      ends.push(params.stopReason ?? params.problem.code);
      chunks = undefined;
    }
  }
  assert.deepEqual(ends, outcomes);
  return records.length;
}

it(`keeps ${CONVERSATIONS} conversations whole through a kill, a pause, a drain and a restart of the database`, async (t) => {
  const database = await postgres.createDatabase();
  const limits = {
    maxProcesses: PAGES + 2,
    drainMs: PATIENCE_MS,
    databaseOutageMs: PATIENCE_MS,
  };
  const service = await startService(t, database, { limits });

  const browser = await launchChrome();
  t.after(() => browser.close());
  const chat = chatOf(await browser.newPage());
  chat.page.setDefaultTimeout(PATIENCE_MS);
  await chat.page.goto(`${service.url}/#token=${service.token}`);
  await chat.send(script(['say', 'Hello.']));
  await chat.shows('Hello.');
  const browserId = await chat.session.evaluate((element) => element.session.id);

  const pages = Array.from({ length: PAGES }, () => openPage(service));
  t.after(() => pages.forEach(({ client }) => client.close()));
  const conversations = [];
  await Promise.all(
    pages.map(async (page, first) => {
      for (let index = first; index < CONVERSATIONS; index += PAGES) {
        conversations.push({
          page,
          session: await page.client.newSession(),
          outcomes: [],
          wholeSince: 0,
        });
      }
    }),
  );
  const work = { stop: false };
  t.after(() => (work.stop = true));
  const working = Promise.all(conversations.map((one) => converse(one, work)));
  working.catch((error) => (work.error = error));

  const cutSoFar = () =>
    conversations.flatMap(({ outcomes }) => outcomes).filter((one) => one !== 'end_turn').length;
  /** Waits until every conversation has had a whole turn since `fault`. Resolves with how many were cut. */
  async function survive(name, fault) {
    const [cutBefore, started] = [cutSoFar(), performance.now()];
    await fault();
    const since = performance.now();
    await until(
      () => work.error ?? conversations.every((one) => one.wholeSince > since),
      name,
      PATIENCE_MS,
    );
    if (work.error) throw work.error;
    const [cut, seconds] = [cutSoFar() - cutBefore, (performance.now() - started) / 1000];
    t.diagnostic(
      `${name}: ${cut} turns cut, and all had a new whole turn after ${seconds.toFixed(1)} s`,
    );
    return cut;
  }
  const countOn = async ({ url }) => {
    const query =
      'SELECT count(*)::int FROM acp_elements.conversations JOIN acp_elements.gateways g ON g.id = owner WHERE url = $1';
    return (await sql(database, query, [url]))[0].count;
  };

  assert.equal(await survive('no fault', () => {}), 0);
  const third = await service.ownerOf(browserId);
  const [first, second] = service.gateways.filter((gateway) => gateway !== third);

  const onFirst = await countOn(first);
  const killed = await survive('kill', async () => {
    const started = performance.now();
    first.child.kill('SIGKILL');
    await until(
      async () => (await delay(200), (await countOn(first)) === 0),
      'the takeover',
      PATIENCE_MS,
    );
    t.diagnostic(
      `${onFirst} conversations had a new owner after ${((performance.now() - started) / 1000).toFixed(1)} s`,
    );
  });
  assert.ok(killed > 0 && killed <= onFirst, `${killed} of ${onFirst}`);
  await service.replace(first);

  const onSecond = await countOn(second);
  const paused = await survive('pause', () => second.child.kill('SIGSTOP'));
  assert.ok(paused > 0 && paused <= onSecond, `${paused} of ${onSecond}`);
  assert.equal(await survive('resume', () => second.child.kill('SIGCONT')), 0);
  assert.match(second.stderr, /lease-lost/);

  const go = join(tempFolder(), 'go');
  await chat.send(script(['say', 'Before '], ['await', go], ['say', 'and after.']));
  await until(
    async () => (await chat.messages('agent')).includes('Before '),
    'the turn',
    PATIENCE_MS,
  );
  assert.equal(await service.ownerOf(browserId), third);
  const drained = await survive('drain', async () => {
    third.child.kill('SIGTERM');
    await until(async () => (await fetch(`${third.url}/ready`)).status === 503);
    await until(
      async () => (await delay(200), (await countOn(third)) === 1),
      'the others to move',
      PATIENCE_MS,
    );
    writeFileSync(go, '');
    assert.equal(await third.exited, 0);
  });
  assert.equal(drained, 0);
  await chat.send(script(['report', 'prompts']));
  await until(
    async () => (await chat.messages('agent')).length === 3,
    'the next turn',
    PATIENCE_MS,
  );
  assert.deepEqual(await chat.messages('agent'), ['Hello.', 'Before and after.', '3']);
  await service.replace(third);

  const restarted = await survive('database restart', async () => {
    await postgres.stop('SIGQUIT');
    // Longer than a lease.
    await delay(8000);
    await postgres.start();
  });
  assert.equal(restarted, 0);

  work.stop = true;
  await working;
  const stored = await sql(
    database,
    `SELECT metadata::json ->> 'sessionId' AS id, json_agg(r ORDER BY last_seq) AS rows
    FROM acp_elements.conversations c JOIN acp_elements.records r ON conversation = c.id GROUP BY c.id`,
  );
  const rowsOf = new Map(stored.map(({ id, rows }) => [id, rows]));
  let records = 0;
  for (const { page, session, outcomes } of conversations) {
    records += audit(rowsOf.get(session.id), page.seen.get(session.id), outcomes);
  }
  const turns = conversations.flatMap(({ outcomes }) => outcomes).length;
  const prompts = service.agent.count('session/prompt') - 3;
  assert.ok(prompts <= turns && prompts >= turns - cutSoFar(), 'a prompt ran twice');
  t.diagnostic(`${records} records of ${turns} turns match what the pages were sent`);
});

it('takes over from a killed gateway within 15 s, and loads the session into a new agent', async (t) => {
  const service = await startService(t, await postgres.createDatabase());
  const [owner, other] = service.gateways;
  const wire = await Wire.open(owner);
  const id = await wire.create();
  void wire.prompt([['say', 'so far'], ['hang']]);
  await until(() => wire.text === 'so far');
  const started = performance.now();
  owner.child.kill('SIGKILL');

  const again = await Wire.open(other, { id: wire.id });
  await again.load(id);
  assert.ok(performance.now() - started < 15_000);
  assert.equal(again.text, 'so far');
  assert.equal((await again.turnEnd()).problem.code, 'gateway-stopped');
  assert.equal(await again.value(['report', 'prompts']), 2);
});

it('stops a turn with a cause once the database has been away for too long', async (t) => {
  const database = await postgres.createDatabase();
  const service = await startService(t, database, { limits: { databaseOutageMs: 1500 } });
  const [gateway] = service.gateways;
  const wire = await Wire.open(gateway);
  const id = await wire.create();
  const ended = wire
    .prompt([['count', 'c', 1e6, { pauseMs: 20 }]])
    .catch((error) => error.data.problem);
  await until(() => wire.chunks.length > 2);
  await postgres.stop();
  try {
    assert.equal((await ended).code, 'database-unavailable');
    assert.equal((await wire.first(PROBLEM)).params.code, 'database-unavailable');
    const statusOf = async (path) => (await fetch(gateway.url + path)).status;
    assert.deepEqual([await statusOf('/ready'), await statusOf('/health')], [503, 200]);
  } finally {
    await postgres.start();
  }
  await until(async () => (await fetch(`${gateway.url}/ready`)).ok);
  const again = await Wire.open(gateway);
  await again.load(id);
  assert.ok(again.text.startsWith(wire.text));
  assert.equal((await again.turnEnd()).phase, 'failed');
});
