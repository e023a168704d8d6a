import { once } from 'node:events';
import { Client as Client2, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Client as Client1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as Http1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import * as types1 from '@modelcontextprotocol/sdk/types.js';
import pino from 'pino';
import { WebSocket, WebSocketServer } from 'ws';
import { createRelay } from '../../../src/gateway/relay/relay.ts';
import { createSidecar } from '../../../src/sidecar-worker/sidecar.ts';
import { until } from '../../support/until.js';

export const log = pino({ level: 'silent' });
export const textOf = (result) => result.content.map(({ text }) => text).join('');
export const names = ({ tools }) => tools.map(({ name }) => name);

/** A sidecar that closes with the test, and an agent's way to talk to it. */
export function rig(t, options = {}) {
  const events = [];
  const sidecar = createSidecar({ onEvent: (event) => events.push(event), ...options });
  t.after(() => sidecar.close());
  let lastId = 0;

  /** Resolves with the result, and rejects with the JSON-RPC error. */
  async function ask(serverId, method, params = {}, { signal, notify, capabilities = {} } = {}) {
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': '2026-07-28',
      'io.modelcontextprotocol/clientCapabilities': capabilities,
      ...params._meta,
    };
    const outcome = await sidecar.handle(
      { serverId, requestId: `r:${++lastId}`, method, params: { ...params, _meta } },
      { signal: signal ?? new AbortController().signal, notify: notify ?? (() => {}) },
    );
    if (outcome.error) throw Object.assign(new Error(), outcome.error);
    return outcome.result;
  }

  return {
    sidecar,
    events,
    ask,
    call: (server, name, input = {}, options) =>
      ask(server, 'tools/call', { name, arguments: input, _meta: { progressToken: 7 } }, options),
    state: (name) => events.findLast(({ server }) => server?.name === name)?.server,
    of: (type) => events.filter((event) => event.type === type),
    /** The methods of the notifications on a subscription to every list, as they come. */
    listen(server) {
      const heard = [];
      const notifications = {
        toolsListChanged: true,
        resourcesListChanged: true,
        promptsListChanged: true,
      };
      const notify = (method) => heard.push(method);
      void ask(server, 'subscriptions/listen', { notifications }, { notify });
      return heard;
    },
  };
}

/** A server that answers each method with what it is given, right or wrong. */
export function rawServer(answers) {
  const capabilities = { tools: {}, resources: {} };
  const server = new Server({ name: 'raw', version: '1' }, { capabilities });
  const all = { 'tools/list': { tools: [] }, ...answers };
  server.fallbackRequestHandler = async ({ method, params = {} }) => {
    if (!all[method]) throw new types1.McpError(-32601, 'Method not found');
    return typeof all[method] === 'function' ? all[method](params) : all[method];
  };
  return server;
}

/** An agent's MCP client from either generation of the SDK, behind one set of methods. */
export async function connectAgent(t, generation, declared, { answer, transport } = {}) {
  const old = generation === 1;
  const capabilities = answer ? { elicitation: { form: {} } } : {};
  const info = { name: 'agent', version: '1' };
  const client = old
    ? new Client1(info, { capabilities })
    : new Client2(info, { capabilities, versionNegotiation: { mode: 'auto' } });
  const changes = [];
  client.fallbackNotificationHandler = async ({ method }) => changes.push(method);
  const elicit = old ? types1.ElicitRequestSchema : 'elicitation/create';
  if (answer) client.setRequestHandler(elicit, ({ params }) => answer(params));
  t.after(() => client.close());
  await client.connect(
    transport ??
      new (old ? Http1 : StreamableHTTPClientTransport)(new URL(declared.url), {
        requestInit: { headers: headersOf(declared) },
      }),
  );
  if (!old) await client.listen({ toolsListChanged: true });
  return {
    client,
    changed: () => changes.includes('notifications/tools/list_changed'),
    forget: () => changes.splice(0),
    call: (name, input = {}, options) =>
      client.callTool({ name, arguments: input }, ...(old ? [undefined, options] : [options])),
  };
}

export const headersOf = ({ headers }) =>
  Object.fromEntries(headers.map(({ name, value }) => [name, value]));

/** A relay behind a real socket, and the options of a sidecar that uses it. */
export async function startRelay(t, servers, maxMessageBytes = 1 << 20, more = {}) {
  const env = { PATH: process.env.PATH, SOME_API_KEY: 'inherited-secret' };
  const relay = createRelay({ servers, cwd: process.cwd(), env, maxMessageBytes, log, ...more });
  const sockets = new WebSocketServer({ port: 0, host: '127.0.0.1' });
  sockets.on('connection', (socket) => relay.attach(socket));
  await once(sockets, 'listening');
  t.after(() => relay.close().then(() => sockets.close()));
  const url = `ws://127.0.0.1:${sockets.address().port}`;
  const options = { WebSocket, relay: async () => ({ url, protocols: [] }) };
  return { relay, url, options, cut: () => sockets.clients.forEach((each) => each.terminate()) };
}

export async function connected(t, source, options) {
  const page = rig(t, options);
  await page.sidecar.setServers({ weather: source });
  await until(() => page.state('weather').status !== 'connecting');
  return page;
}

export const relayed = async (t, config, limit) =>
  connected(t, 'relay', (await startRelay(t, { weather: config }, limit)).options);
