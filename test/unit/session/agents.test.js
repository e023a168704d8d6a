// What real agents do, as their sources have it.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { test } from 'node:test';
import { createNodeHttpHandler } from '@agentclientprotocol/sdk/experimental/node';
import { AcpServer } from '@agentclientprotocol/sdk/experimental/server';
import { WebSocket } from 'ws';
import { createClient } from '../../../src/session/client.ts';
import { createMockAgent } from '../../../src/testing/mock-agent.ts';
import { Peer } from '../../../src/transport/peer.ts';
import { streamPair } from '../../../src/transport/streams.ts';
import { gate, openSession, outline, when, withCode } from '../../support/session.js';

/** A client of an agent that is only `methods`, and the requests that it got. */
function plainClient(t, methods, hello = {}) {
  const requests = [];
  const all = { initialize: () => ({ protocolVersion: 1, ...hello }), ...methods };
  function stream() {
    const [ours, theirs] = streamPair();
    const writer = theirs.writable.getWriter();
    const peer = new Peer({
      send: (message) => writer.write(message),
      request({ method, params }) {
        requests.push([method, params]);
        return all[method](params, peer);
      },
    });
    void theirs.readable
      .pipeTo(new WritableStream({ write: (message) => peer.receive({ message }) }))
      .catch(() => {});
    return ours;
  }
  const client = createClient({ stream });
  t.after(() => client.close());
  const sent = (name) => requests.flatMap(([method, params]) => (method === name ? [params] : []));
  return { client, sent };
}

const options = [{ optionId: 'y', name: 'Yes', kind: 'allow_once' }];

test('a subagent’s request outlives its parent’s turn, or comes after it', async (t) => {
  const [later, answers] = [gate(), []];
  const { client, session } = await openSession(t, async (turn) => {
    const sessionId = 'child';
    const ask = (toolCallId) =>
      turn.client.request('session/request_permission', {
        sessionId,
        toolCall: { toolCallId },
        options,
      });
    await turn.update({ sessionUpdate: 'subagent_update', sessionId, state: { state: 'running' } });
    answers.push(
      ask('during'),
      later.then(() => ask('after')),
    );
    await when(session, ({ permissions }) => permissions.length);
  });
  client.attend();
  await session.prompt('Go');
  later.open();
  await when(session, ({ permissions }) => permissions.length === 2);
  for (const { id } of session.getSnapshot().permissions) session.answer(id, 'y');
  const selected = { outcome: { outcome: 'selected', optionId: 'y' } };
  assert.deepEqual(await Promise.all(answers), [selected, selected]);
});

test('null in a patch clears a field, and leaving it out keeps it', async (t) => {
  const content = [{ type: 'text', text: 'x' }];
  const patches = [
    [
      'subagent_update',
      { sessionId: 's' },
      {
        title: 'T',
        description: 'D',
        state: { state: 'idle', stopReason: 'end_turn' },
        capabilities: { cancel: {} },
      },
    ],
    [
      'compaction_update',
      { compactionId: 'c', status: 'failed' },
      { summary: content, error: 'E' },
    ],
    [
      'session_message',
      { messageId: 'm' },
      { senderSessionId: 'a', recipientSessionId: 'b', content },
    ],
  ];
  const { session } = await openSession(t, async (turn) => {
    for (const [sessionUpdate, key, fields] of patches) {
      const nulls = Object.fromEntries(Object.keys(fields).map((name) => [name, null]));
      await turn.update({ sessionUpdate, ...key, ...{ set: fields, clear: nulls }[turn.text] });
    }
  });
  const after = async (prompt) => {
    await session.prompt(prompt);
    const [subagent, compaction, message] = session.getSnapshot().timeline.slice(1);
    const { title, description, status, stopReason, cancelable } = subagent;
    const { summary, error } = compaction;
    return [
      title,
      description,
      status,
      stopReason,
      cancelable,
      summary,
      error,
      message.between,
      message.content,
    ];
  };
  const set = ['T', 'D', 'idle', 'end_turn', true, content, 'E', { from: 'a', to: 'b' }, content];
  assert.deepEqual(await after('set'), set);
  assert.deepEqual(await after('keep'), set);
  assert.deepEqual(await after('clear'), [...Array(4), false, [], undefined, {}, []]);
});

test('a list of models becomes the option `model`', async (t) => {
  const availableModels = ['fast', 'deep'].map((modelId) => ({ modelId, name: modelId }));
  const { client, sent } = plainClient(t, {
    'session/new': () => ({ sessionId: 's', models: { availableModels, currentModelId: 'fast' } }),
    'session/set_model'({ modelId }) {
      if (modelId === 'none') throw new Error('No such model.');
      return {};
    },
  });
  const session = await client.newSession();
  const model = () =>
    session.getSnapshot().configOptions.map((o) => `${o.category} ${o.currentValue}`);
  assert.deepEqual(model(), ['model fast']);
  await session.setConfigOption('model', 'deep');
  await assert.rejects(session.setConfigOption('model', 'none'), /No such model/);
  assert.deepEqual(model(), ['model deep']);
  assert.deepEqual(sent('session/set_model')[0], { sessionId: 's', modelId: 'deep' });
});

test('an API key goes in each agent’s form, and is not shown in the traffic', async (t) => {
  const authMethods = ['google', 'openai'].map((id) => ({
    id,
    name: id,
    _meta: { 'api-key': { provider: id } },
  }));
  const { client, sent } = plainClient(t, { authenticate: () => ({}) }, { authMethods });
  const traffic = [];
  client.on('wire', ({ message }) => traffic.push(JSON.stringify(message)));
  for (const { id } of authMethods) await client.authenticate(id, { apiKey: 'sk-1' });
  const keys = sent('authenticate').map(({ _meta }) => _meta['api-key']);
  assert.deepEqual(keys, ['sk-1', { apiKey: 'sk-1' }]);
  assert.match(traffic.join(), /authenticate/);
  assert.doesNotMatch(traffic.join(), /sk-1/);
});

test('instructions go with the first prompt, and are not the user’s words in a replay', async (t) => {
  const methods = {
    'session/new': () => ({ sessionId: 's' }),
    'session/prompt': () => ({ stopReason: 'end_turn' }),
    'session/load'({ sessionId }, peer) {
      for (const content of sent('session/prompt')[1].prompt) {
        const update = { sessionUpdate: 'user_message_chunk', content };
        peer.notify('session/update', { sessionId, update });
      }
      return {};
    },
  };
  const { client, sent } = plainClient(t, methods, { agentCapabilities: { loadSession: true } });
  const session = await client.newSession({ instructions: 'Be brief.' });
  for (const text of ['/init', 'One', 'Two']) await session.prompt(text);
  const told = sent('session/prompt').map(({ prompt }) =>
    JSON.stringify(prompt).includes('Be brief.'),
  );
  assert.deepEqual(told, [false, true, false]);
  assert.equal(outline(session.getSnapshot())[2], 'user: One');
  assert.equal(outline((await client.loadSession('other')).getSnapshot())[0], 'user: One');
});

test('a new conversation starts in the given mode, or says that there is none', async (t) => {
  const modes = ['code', 'plan'].map((id) => ({ id, name: id }));
  const { client } = await openSession(t, { modes });
  const problems = [];
  client.on('problem', (problem) => problems.push(problem));
  assert.equal((await client.newSession({ mode: 'plan' })).getSnapshot().modeId, 'plan');
  assert.equal((await client.newSession({ mode: 'fly' })).getSnapshot().modeId, 'code');
  assert.deepEqual(
    problems.map(({ code, remedy }) => [code, remedy]),
    [['unknown-mode', 'Set mode to one of: code, plan.']],
  );
});

test('an endpoint with only Streamable HTTP works, and refuses a wrong token', async (t) => {
  const acp = new AcpServer({ agent: createMockAgent() });
  const handle = createNodeHttpHandler(acp);
  const server = createServer((request, response) => {
    if (request.url.split('?')[0] !== '/acp') response.writeHead(404).end();
    else if (request.headers.authorization === 'Bearer right') handle(request, response);
    else response.writeHead(401).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => (server.close(), server.closeAllConnections()));
  const open = (path, token, more) => {
    const client = createClient({
      url: `http://127.0.0.1:${server.address().port}${path}`,
      token,
      ...more,
    });
    t.after(() => client.close());
    return client;
  };
  const session = await open('/acp', 'right', { WebSocket }).newSession();
  assert.equal(await session.prompt('Hello'), 'end_turn');
  assert.equal(outline(session.getSnapshot())[1], 'agent: Hello');
  const loaded = await open('/acp', 'right').loadSession(session.id);
  assert.deepEqual(outline(loaded.getSnapshot()).slice(0, 2), ['user: Hello', 'agent: Hello']);
  await assert.rejects(open('/acp', 'wrong', { WebSocket }).connect(), withCode('bad-token'));
  await assert.rejects(open('/else', 'right', { WebSocket }).connect(), /no agent was found/);
});
