import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { after, before, it } from 'node:test';
import { HttpAgent } from '@ag-ui/client';
import express from 'express';
import { WebSocket } from 'ws';
import { createGateway } from '../../../src/entries/gateway.ts';
import { createClient } from '../../../src/session/client.ts';
import {
  hasProblem,
  http,
  isAlive,
  PERMISSION,
  PROBLEM,
  script,
} from '../../fixtures/gateway/harness.js';
import { scriptedAgent, tempFolder, Wire } from '../../fixtures/gateway/harness.js';
import { sql, startPostgres } from '../../support/postgres.js';
import { outline, when } from '../../support/session.js';
import { until } from '../../support/until.js';
import { startGateways } from './service.js';

let postgres;
before(async () => (postgres = await startPostgres()));
after(() => postgres.close());

const setUp = (t, options, count) => startGateways(t, postgres, options, count);

async function call({ url, token }, method, path, body) {
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  const response = await fetch(url + path, { method, headers, body: body && JSON.stringify(body) });
  const text = await response.text();
  return text.startsWith('{') ? JSON.parse(text) : text;
}

const startedOn = (gateways) => gateways.map(({ agent }) => agent.count('started'));

it('brings a connection back to its own process through any gateway, as the same user', async (t) => {
  const gateways = await setUp(t, {}, 3);
  const wire = await Wire.open(gateways[0]);
  const id = await wire.create();
  void wire.prompt([['say', 'first '], ['ask']]);
  await wire.first(PERMISSION);
  await wire.cut();

  const again = await Wire.open(gateways[1], { id: wire.id });
  await again.load(id);
  again.allow(await again.first(PERMISSION));
  await again.turnEnd();
  assert.equal(again.text, 'first yes ');
  const long = 'x'.repeat(3_000_000);
  assert.equal((await again.request('_test/echo', { long })).long, long);
  assert.deepEqual(startedOn(gateways), [1, 0, 0]);
  const elsewhere = await Wire.open(gateways[2]);
  assert.equal(elsewhere.hello._meta['acp-elements'].user, wire.hello._meta['acp-elements'].user);
});

it('starts one process when the sockets of a connection reach all gateways at once', async (t) => {
  const gateways = await setUp(t, {}, 3);
  const wires = await Promise.all(gateways.map((one) => new Wire(one, { id: 'same' }).opened));
  for (const wire of wires) await wire.initialize();
  assert.deepEqual(startedOn(gateways).sort(), [0, 0, 1]);
});

it('holds conversations of several gateways on one socket, and acts on them from the history', async (t) => {
  const gateways = await setUp(t, {}, 3);
  const tabs = await Promise.all(gateways.map((gateway) => Wire.open(gateway)));
  const [one, two, mine] = await Promise.all(tabs.map((tab) => tab.create()));
  for (const tab of tabs.slice(0, 2)) {
    void tab.prompt([['subagents', 1], ['say', 'a '], ['ask'], ['call', 'tool'], ['hang']]);
    await tab.first(PERMISSION);
  }
  const page = tabs[2];
  await page.request('_acp-elements/watch');
  const active = () => page.all('_acp-elements/activity').at(-1)?.params.conversations ?? [];
  await until(() => active().filter(({ status }) => status === 'needs-user').length === 2);

  await page.load(one);
  await tabs[0].first('_acp-elements/taken_over');
  page.allow(await page.first(PERMISSION));
  page.send({ id: (await page.first('mcp/message')).id, result: { result: { content: [] } } });
  await until(() => page.text === 'a yes {"content":[]}');
  page.send({ method: 'session/cancel', params: { sessionId: 'sub0' } });
  await until(() => gateways[0].agent.count('session/cancel') === 1);
  page.send({ method: 'session/cancel', params: { sessionId: one } });
  assert.equal((await page.turnEnd()).stopReason, 'cancelled');
  assert.equal(await page.value(['report', 'pid']), gateways[0].agent.pids()[0]);
  page.sessionId = mine;
  assert.equal(await page.value(['report', 'pid']), gateways[2].agent.pids()[0]);

  await page.request('_acp-elements/rename', { sessionId: two, title: 'Renamed' });
  await page.request('_acp-elements/stop', { sessionId: two });
  await until(() => gateways[1].agent.count('session/cancel') === 1);
  const titles = async () =>
    (await page.request('session/list')).sessions.map(({ title }) => title);
  assert.ok((await titles()).includes('Renamed'));
  await tabs[1].cut();
  await page.request('session/delete', { sessionId: two });
  assert.equal((await titles()).length, 2);
  assert.deepEqual(startedOn(gateways), [1, 1, 1]);

  await tabs[0].load(one);
  assert.equal((await page.first('_acp-elements/taken_over')).params.sessionId, one);
  const stranger = await Wire.open(gateways[2], { token: 'bob' });
  await assert.rejects(stranger.load(one), hasProblem('session-not-found'));
});

it('passes on the owner’s batches, and finds the subagents in them', async (t) => {
  const [owner, other] = await setUp(t, {}, 2);
  const tab = await Wire.open(owner);
  const id = await tab.create();
  void tab.prompt([['subagents', 1], ['count', 'n', 200], ['ask']]);
  await tab.first(PERMISSION);

  const page = await Wire.open(other, { batch: true });
  await page.load(id);
  assert.ok(page.all('_acp-elements/batch').length > 0);
  page.messages = page.messages.flatMap((message) => message.params?.messages ?? message);
  assert.deepEqual([page.text, page.seqs], [tab.text, tab.seqs]);
  page.send({ method: 'session/cancel', params: { sessionId: 'sub0' } });
  await until(() => owner.agent.count('session/cancel') === 1);
});

it('moves a conversation to its page’s gateway when its process ends elsewhere', async (t) => {
  const gateways = await setUp(t);
  const tab = await Wire.open(gateways[0]);
  const id = await tab.create();
  await tab.prompt([['say', 'first']]);
  const client = createClient({ url: gateways[1].acpUrl, token: 'ada', WebSocket });
  t.after(() => client.close());
  const session = await client.loadSession(id);
  await assert.rejects(
    session.prompt(script(['exit', 'crash', 1])),
    ({ problem }) => problem.code === 'agent-exited',
  );
  await session.prompt(script(['report', 'pid']));
  assert.equal(outline(session.getSnapshot()).at(-2), `agent: ${gateways[1].agent.pids()[0]}`);
});

it('passes new connections from a full gateway to one with room, until all are full', async (t) => {
  const gateways = await setUp(t, { limits: { maxProcesses: 2 } }, 3);
  for (const id of [null, 'one']) await Wire.open(gateways[0], { id });
  await Promise.all([1, 2].map(() => Wire.open(gateways[0])));
  const { taskId } = await call(gateways[0], 'POST', '/v2/tasks', { cwd: '.' });
  const messages = [{ content: script(['hang']) }];
  await call(gateways[0], 'POST', `/v2/tasks/${taskId}/run`, { input: { messages } });
  await Wire.open(gateways[0], { id: null });
  assert.deepEqual(startedOn(gateways), [2, 2, 2]);
  await assert.rejects(Wire.open(gateways[0]), hasProblem('too-many-processes'));
});

it('serves a task’s requests from any gateway', async (t) => {
  const gateways = await setUp(t, {}, 3);
  const { taskId } = await call(gateways[0], 'POST', '/v2/tasks', { cwd: '.' });
  const task = `/v2/tasks/${taskId}`;
  const messages = [{ content: script(['ask'], ['say', 'done']) }];
  const { runId } = await call(gateways[1], 'POST', `${task}/run`, { input: { messages } });
  const events = call(gateways[2], 'GET', `${task}/events?runId=${runId}`);
  await until(
    async () => (await call(gateways[2], 'GET', '/v2/tasks')).tasks[0].status === 'running',
  );
  const approve = () =>
    call(gateways[1], 'POST', `${task}/approval`, { callId: 'call', approved: true });
  await until(async () => (await approve()).success);
  assert.match(await events, /done[^]*RUN_FINISHED/);
  await call(gateways[2], 'POST', `${task}/stop`);
  assert.equal(await call(gateways[1], 'GET', `${task}/events?runId=${runId}`), await events);
  assert.equal((await call({ ...gateways[1], token: 'bob' }, 'GET', task)).error.code, 'not-found');
  assert.deepEqual(startedOn(gateways), [1, 0, 0]);
});

it('resumes an AG-UI thread through another gateway, mounted on Express behind a body parser', async (t) => {
  const gateways = await setUp(t, { path: '/agent' }, 1);
  const site = createServer().listen(0, '127.0.0.1');
  await once(site, 'listening');
  const origin = `http://127.0.0.1:${site.address().port}`;
  const config = { ...gateways.configOf(scriptedAgent()), advertise: origin, logLevel: 'silent' };
  const mounted = createGateway({ ...config, dataDir: tempFolder() });
  site
    .on('request', express().use(express.json()).use(mounted.handle))
    .on('upgrade', mounted.upgrade);
  t.after(() => mounted.close().then(() => site.close().closeAllConnections()));

  const urls = [gateways[0].url, `${origin}/agent`].map((url) => `${url}/ag-ui`);
  for (const [first, second] of [urls, urls.toReversed()]) {
    const agent = new HttpAgent({ url: first, headers: { authorization: 'Bearer ada' } });
    agent.addMessage({ id: 'm', role: 'user', content: script(['ask'], ['say', 'done']) });
    let interrupts;
    await agent.runAgent(
      {},
      { onRunFinishedEvent: ({ event }) => void ({ interrupts } = event.outcome) },
    );
    agent.url = second;
    const resume = [
      { interruptId: interrupts[0].id, status: 'resolved', payload: { approved: true } },
    ];
    await agent.runAgent({ resume });
    assert.equal(agent.messages.at(-1).content, 'yes done');
  }
  assert.equal(gateways[0].agent.count('started'), 1);
});

it('disconnects a user, and holds their limits, on every gateway', async (t) => {
  const gateways = await setUp(t, { limits: { promptsPerHour: 2, maxProcessesPerUser: 2 } }, 3);
  const [one, two] = [await Wire.open(gateways[0]), await Wire.open(gateways[1])];
  const other = await Wire.open(gateways[0], { token: 'bob' });
  await assert.rejects(Wire.open(gateways[2]), hasProblem('process-limit'));
  await Promise.all([one.create(), two.create()]);
  await one.prompt([]);
  two.prompt([['say', 'working'], ['hang']]).catch(() => {});
  await until(() => two.text);
  await assert.rejects(one.prompt([]), hasProblem('prompt-limit'));

  await gateways[2].disconnect('ada');
  assert.ok(!isAlive(gateways[1].agent.pids()[0]));
  for (const wire of [one, two])
    assert.equal((await wire.first(PROBLEM)).params.code, 'signed-out');
  await other.create();
});

it('refuses what no gateway has signed, and sends no token to an address that is not a gateway’s', async (t) => {
  const gateways = await setUp(t, {}, 1);
  const [gateway] = gateways;
  const forged = `${Buffer.from(JSON.stringify({ at: Date.now(), visit: true })).toString('base64url')}.x`;
  for (const [path, options] of [
    ['/acp-elements-peer/disconnect', { method: 'POST' }],
    ['/acp-elements-peer/room', { method: 'POST', headers: { 'acp-elements-peer': forged } }],
    [
      '/acp',
      { upgrade: true, headers: { 'acp-elements-peer': forged, authorization: 'Bearer ada' } },
    ],
  ]) {
    assert.equal((await http(gateway.url + path, options)).code, 'peer-refused', path);
  }

  const heard = [];
  const stranger = createServer(({ headers }, response) => {
    heard.push(JSON.stringify(headers));
    response.end('{"value":9,"proof":"x"}');
  }).listen(0, '127.0.0.1');
  t.after(() => stranger.close().closeAllConnections());
  await once(stranger, 'listening');
  const lost = await gateways.add({ advertise: `http://127.0.0.1:${stranger.address().port}` });
  await Wire.open(lost, { id: 'there', token: 'secret-token' });
  const headers = { authorization: 'Bearer secret-token' };
  const refusal = await http(`${gateway.url}/acp?connection=there`, { upgrade: true, headers });
  assert.deepEqual([refusal.status, refusal.code], [503, 'owner-unreachable']);
  assert.ok(heard.length > 0 && !heard.join().includes('secret-token'));

  // A signature holds for one gateway and one route, for five minutes.
  const signed = { 'acp-elements-peer': JSON.parse(heard[0])['acp-elements-peer'] };
  const replay = async ({ url }, route) =>
    (await http(`${url}/acp-elements-peer/${route}`, { method: 'POST', headers: signed })).status;
  const statuses = [
    await replay(lost, 'room'),
    await replay(gateway, 'room'),
    await replay(lost, 'disconnect'),
  ];
  const now = Date.now;
  t.mock.method(Date, 'now', () => now() + 6 * 60_000);
  assert.deepEqual([...statuses, await replay(lost, 'room')], [200, 403, 403, 403]);
});

it('drains: an idle page moves, a running turn finishes, and the queued prompt runs elsewhere', async (t) => {
  const gateways = await setUp(t, { limits: { drainMs: 60_000 } });
  const [old, next] = gateways;
  // Like a load balancer, which sends nothing more to a gateway that has gone.
  let target = old;
  class Balanced extends WebSocket {
    constructor(url, protocols) {
      super(url.replace(old.acpUrl, target.acpUrl), protocols);
    }
  }
  const open = () => {
    const client = createClient({ url: old.acpUrl, token: 'ada', WebSocket: Balanced });
    t.after(() => client.close());
    return client.newSession();
  };
  const [idle, busy] = [await open(), await open()];
  await idle.prompt(script(['say', 'hello']));
  const go = join(tempFolder(), 'go');
  const turns = [
    script(['say', 'before '], ['await', go], ['say', 'after']),
    script(['report', 'prompts']),
  ];
  const outcomes = Promise.all(turns.map((text) => busy.prompt(text)));
  await when(busy, (state) => outline(state).includes('agent: before '));
  const { taskId } = await call(old, 'POST', '/v2/tasks', { cwd: '.' });
  const run = (gateway, ...steps) =>
    call(gateway, 'POST', `/v2/tasks/${taskId}/run`, {
      input: { messages: [{ content: script(...steps) }] },
    });
  const events = (gateway, { runId }) =>
    call(gateway, 'GET', `/v2/tasks/${taskId}/events?runId=${runId}`);
  const streamed = events(next, await run(old, ['await', go], ['say', 'task done']));

  const closed = old.close();
  assert.equal((await http(`${old.url}/ready`)).status, 503);
  await idle.prompt(script(['report', 'pid']));
  assert.equal(outline(idle.getSnapshot()).at(-2), `agent: ${next.agent.pids()[0]}`);
  target = next;
  writeFileSync(go, '');
  assert.deepEqual(await outcomes, ['end_turn', 'end_turn']);
  assert.deepEqual(
    outline(busy.getSnapshot()).filter((line) => line.startsWith('agent')),
    ['agent: before after', 'agent: 2'],
  );
  assert.match(await streamed, /task done[^]*RUN_FINISHED/);
  await closed;
  assert.match(await events(next, await run(next, ['report', 'prompts'])), /"delta":"2"/);
  assert.equal(old.agent.count('session/prompt'), 3);
  assert.equal((await sql(gateways.database, 'SELECT FROM acp_elements.gateways')).length, 1);
});

it('keeps the database’s URL from agents, and says why it cannot start', async (t) => {
  const database = await postgres.createDatabase();
  process.env.SOME_URL = database;
  t.after(() => delete process.env.SOME_URL);
  const [gateway] = await setUp(t, { database }, 1);
  const wire = await Wire.open(gateway);
  await wire.create();
  assert.equal((await wire.value(['report', 'env'])).SOME_URL, undefined);

  const absent = createGateway({
    database: `${database}-absent`,
    port: 0,
    logLevel: 'silent',
    dataDir: tempFolder(),
  });
  await assert.rejects(absent.listen(), /does not exist/);
  await absent.close();
});
