import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate as nextTask } from 'node:timers/promises';
import { createClient } from '../../../src/session/client.ts';
import { Backoff } from '../../../src/transport/backoff.ts';
import { PartJoiner, partMessage } from '../../../src/transport/parts.ts';
import { streamPair } from '../../../src/transport/streams.ts';
import { outline, when, withCode } from '../../support/session.js';

const deep = JSON.parse('['.repeat(6000) + ']'.repeat(6000));

/** A client of an agent that answers only the methods in `results`, with no gateway between. */
function direct(t, results) {
  const all = {
    initialize: { protocolVersion: 1, agentCapabilities: { loadSession: true } },
    ...results,
  };
  const agent = { seen: [], connections: 0 };
  const stream = () => {
    const [ours, theirs] = streamPair();
    const writer = theirs.writable.getWriter();
    agent.connections++;
    agent.send = (message) => writer.write({ jsonrpc: '2.0', ...message });
    void (async () => {
      for await (const message of theirs.readable) {
        const result = all[message.method];
        agent.seen.push(message);
        if (result) await agent.send({ id: message.id, result });
      }
    })();
    return ours;
  };
  agent.sees = async (select) => {
    while (!agent.seen.some(select)) await nextTask();
    return agent.seen.find(select);
  };
  const client = createClient({ stream });
  t.after(() => client.close());
  return { client, agent };
}

test('an in-process connection passes a long burst in order, and ends after it', async () => {
  const [near, far] = streamPair();
  const sent = Array.from({ length: 3000 }, (_, id) => ({ id }));
  const writer = near.writable.getWriter();
  for (const message of sent) await writer.write(message);
  await writer.close();
  const got = [];
  for await (const message of far.readable) got.push(message);
  assert.deepEqual(got, sent);
});

test('a permission request with an endless path fails, and nobody is asked', async (t) => {
  const { client, agent } = direct(t, { 'session/new': { sessionId: 's' } });
  const session = await client.newSession();
  client.attend();
  const toolCall = { toolCallId: 'a', rawInput: { path: 'a/'.repeat(1_000_000) } };
  const params = { sessionId: 's', toolCall, options: [] };
  await agent.send({ id: 'ask', method: 'session/request_permission', params });
  const { error } = await agent.sees(({ id }) => id === 'ask');
  assert.match(JSON.stringify(error), /more than 1000000 folders/);
  assert.deepEqual(session.getSnapshot().permissions, []);
});

test('the client refuses only the messages that are nested too deeply', async (t) => {
  const { client, agent } = direct(t, { 'session/new': { sessionId: 's' }, _deep: { deep } });
  const session = await client.newSession();
  const problems = [];
  client.on('problem', ({ code }) => problems.push(code));
  await assert.rejects(client.request('_deep'), withCode('message-too-deep'));
  const update = { sessionUpdate: 'tool_call', toolCallId: 'a', rawInput: deep };
  await agent.send({ method: 'session/update', params: { sessionId: 's', update } });
  await agent.send({ id: 'q', method: 'session/request_permission', params: { deep } });
  assert.match((await agent.sees(({ id }) => id === 'q')).error.message, /limit of 256 levels/);
  assert.deepEqual(problems, Array(3).fill('message-too-deep'));
  assert.deepEqual([session.getSnapshot().status, outline(session.getSnapshot())], ['ready', []]);
});

for (const [method, results, ms] of [
  ['initialize', { initialize: undefined }, 180_000],
  ['session/new', {}, 120_000],
]) {
  test(`the client names the cause when ${method} is never answered`, async (t) => {
    t.mock.timers.enable({ apis: ['setTimeout'] });
    const { client, agent } = direct(t, results);
    const failed = assert.rejects(client.newSession(), new RegExp(`did not answer ${method}`));
    await agent.sees((message) => message.method === method);
    t.mock.timers.tick(ms);
    await failed;
  });
}

test('a cancel that is ignored becomes overdue, and endAgent ends the turn', async (t) => {
  const { client, agent } = direct(t, { 'session/new': { sessionId: 's' }, 'session/load': {} });
  const session = await client.newSession();
  const turn = session.prompt('go');
  await agent.sees(({ method }) => method === 'session/prompt');
  t.mock.timers.enable({ apis: ['setTimeout'] });
  session.cancel();
  assert.equal(session.getSnapshot().stopping, 'waiting');
  t.mock.timers.tick(5000);
  assert.equal(session.getSnapshot().stopping, 'overdue');
  t.mock.timers.reset();
  await session.endAgent();
  assert.equal(await turn, 'cancelled');
  await when(session, ({ status, stopping }) => status === 'ready' && !stopping);
  assert.equal(agent.connections, 2);
});

test('pauses double up to a limit, and start over after a lasting connection', (t) => {
  t.mock.timers.enable({ apis: ['Date'] });
  t.mock.method(Math, 'random', () => 1);
  const backoff = new Backoff(100, 500);
  assert.deepEqual(
    [1, 2, 3, 4].map(() => backoff.next()),
    [100, 200, 400, 500],
  );
  backoff.connected();
  assert.equal(backoff.next(), 500);
  backoff.connected();
  t.mock.timers.tick(501);
  assert.equal(backoff.next(), 100);
});

test('parts may split a character, and have empty ones between them', () => {
  const joiner = new PartJoiner();
  const take = (text, last) => joiner.take(JSON.parse(partMessage({ text, last })));
  assert.deepEqual(
    [take('{"a":"\ud83d'), take(''), take('\ude00"}', true), take('{}', true)],
    [undefined, undefined, { a: '😀' }, {}],
  );
});
