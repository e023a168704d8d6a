// Against a plain ACP WebSocket endpoint, which has none of the gateway's extensions.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { test } from 'node:test';
import { WebSocket, WebSocketServer } from 'ws';
import { createAppHost } from '../../../src/apps/host.ts';
import { createClient } from '../../../src/session/client.ts';
import { createMockAgent } from '../../../src/testing/mock-agent.ts';
import { diagnose } from '../../../src/transport/diagnosis.ts';
import { aborted, gate, outline, when, withCode } from '../../support/session.js';

async function endpoint(t, agentOptions, clientOptions) {
  const agent = createMockAgent(agentOptions);
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  server.on('connection', (socket) => {
    const readable = new ReadableStream({
      start(controller) {
        socket.on('message', (data) => controller.enqueue(JSON.parse(data)));
        socket.on('close', () => controller.error(new Error('closed')));
      },
    });
    const writable = new WritableStream({
      write: (message) => socket.send(JSON.stringify(message)),
    });
    agent.connect({ readable, writable });
  });
  await once(server, 'listening');
  const cut = () => server.clients.forEach((socket) => socket.terminate());
  const client = createClient({
    url: `http://127.0.0.1:${server.address().port}/acp`,
    WebSocket,
    ...clientOptions,
  });
  t.after(() => {
    client.close();
    server.close();
  });
  return { client, server, cut };
}

const onPrompt = async (turn) => {
  await turn.say(`${turn.text}!`);
  if (turn.text === 'hang') await turn.tool({ title: 'Slow' }, () => aborted(turn.signal));
};

test('a socket that closes mid-turn settles every promise, and the state says why', async (t) => {
  const capabilities = { loadSession: false, sessionCapabilities: {} };
  const { client, cut } = await endpoint(t, { onPrompt, capabilities });
  const session = await client.newSession();
  const turns = Promise.allSettled([session.prompt('hang'), session.prompt('queued')]);
  await when(session, ({ toolCalls }) => toolCalls.length);
  cut();
  assert.deepEqual(
    (await turns).map(({ reason }) => reason.problem.code),
    ['connection-lost', 'connection-lost'],
  );
  assert.deepEqual(
    [client.getSnapshot().status, client.getSnapshot().problem.code],
    ['error', 'connection-lost'],
  );
  assert.deepEqual(outline(session.getSnapshot()), [
    'user: hang',
    'agent: hang!',
    'tool: Slow cancelled',
    'end: connection-lost',
  ]);
  await assert.rejects(session.prompt('again'), withCode('not-resumable'));
});

test('history that is replayed after a reconnection is neither doubled nor glued', async (t) => {
  const { client, cut } = await endpoint(t, { onPrompt });
  const session = await client.newSession();
  await session.prompt('one');
  const lost = assert.rejects(session.prompt('hang'), withCode('connection-lost'));
  const queued = session.prompt('two');
  await when(session, ({ toolCalls }) => toolCalls.length);
  let shortest = Infinity;
  session.subscribe(({ timeline }) => (shortest = Math.min(shortest, timeline.length)));
  cut();
  await lost;
  assert.equal(await queued, 'end_turn');
  assert.deepEqual(
    outline(session.getSnapshot()).filter((row) => !row.startsWith('end')),
    [
      'user: one',
      'agent: one!',
      'user: hang',
      'agent: hang!',
      'tool: Slow cancelled',
      'user: two',
      'agent: two!',
    ],
  );
  assert.equal(shortest, 6, 'the transcript stays on show');
});

test('a session opens though the socket was replaced while its servers connected', async (t) => {
  const { client, cut } = await endpoint(t);
  const [asked, connected] = [gate(), gate()];
  client.provide({ servers: () => (asked.open(), connected), handle() {} });
  const opening = client.newSession();
  await asked;
  cut();
  await when(client, ({ status }) => status === 'reconnecting');
  await when(client, ({ status }) => status === 'ready');
  connected.open([]);
  assert.equal(await (await opening).prompt('Hi'), 'end_turn');
});

test('reconnecting gives up after its time, and rejects what waits', async (t) => {
  const { client, server, cut } = await endpoint(t, {}, { reconnectMs: 1 });
  const session = await client.newSession();
  server.close();
  cut();
  await when(client, ({ status }) => status === 'reconnecting');
  await assert.rejects(session.prompt('Hi'), withCode('unreachable'));
  assert.equal(client.getSnapshot().status, 'error');
});

test('the reason for a close is read, though the client writes to the closed socket first', async (t) => {
  const { client, server } = await endpoint(t);
  await client.newSession();
  const [socket] = server.clients;
  const send = (message) => socket.send(JSON.stringify({ jsonrpc: '2.0', ...message }));
  socket.removeAllListeners('message');
  // The SDK reads one request in each task, and answers it.
  for (let id = 0; id < 500; id++) send({ id: `late${id}`, method: 'unknown' });
  const params = { code: 'agent-exited', message: 'It exited.', remedy: 'Restart it.' };
  send({ method: '_acp-elements/problem', params });
  socket.close();
  await when(client, ({ status }) => status !== 'ready');
  const { status, problem } = client.getSnapshot();
  assert.deepEqual([status, problem], ['error', params]);
});

test('closing the client settles a running turn', async (t) => {
  const { client } = await endpoint(t, { onPrompt });
  const session = await client.newSession();
  const turn = session.prompt('hang');
  client.close();
  await assert.rejects(turn, withCode('closed'));
});

test('without MCP over ACP the chat works, and the App host says why tools are off', async (t) => {
  const { client } = await endpoint(t, { capabilities: { mcpCapabilities: {} } });
  const apps = createAppHost({ client, tools: [{ name: 'a', description: 'A', execute() {} }] });
  t.after(() => apps.close());
  assert.equal(await (await client.newSession()).prompt('Hi'), 'end_turn');
  assert.equal(apps.getSnapshot().problem.code, 'apps-off');
});

test('a bad address and a failing token function are named', async () => {
  await assert.rejects(
    createClient({ url: 'localhost:8787', WebSocket }).connect(),
    withCode('bad-url'),
  );
  const token = () => Promise.reject(new Error('signed out'));
  await assert.rejects(
    createClient({ url: 'ws://127.0.0.1:0/acp', WebSocket, token }).connect(),
    /signed out/,
  );
  await assert.rejects(createClient({}).connect(), withCode('no-agent'));
});

test('a network that comes back during the diagnosis is not taken for a refused token', async (t) => {
  let requests = 0;
  const server = createServer(({ socket, headers }, response) => {
    if (++requests === 1) return socket.destroy();
    const error = { code: 'bad-token', message: 'No token.', remedy: 'Give one.' };
    response.writeHead(headers.authorization ? 426 : 401).end(JSON.stringify({ error }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  const { problem } = await diagnose(new URL(`ws://127.0.0.1:${server.address().port}/acp`), 'a');
  assert.equal(problem.code, 'unreachable');
});
