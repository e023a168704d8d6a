// A scripted ACP agent on stdio, with a real MCP client. A prompt is JSON that names one of `scripts`.
import { agent, ndJsonStream, PROTOCOL_VERSION } from '@agentclientprotocol/sdk';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { randomUUID } from 'node:crypto';
import { on, once } from 'node:events';
import { Readable, Writable } from 'node:stream';
import { setTimeout as pause } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { entryAt } from './entries.js';
import { framesOf, LAST_WORDS, textOf } from './texts.js';

async function connect({ url, headers = [] }, capabilities = {}) {
  const client = new Client({ name: 'bench', version: '1.0.0' }, { capabilities });
  const requestInit = { headers: headers.map(({ name, value }) => [name, value]) };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  await client.listTools();
  return client;
}

const scripts = {
  greet: ({ say }) => say(LAST_WORDS),

  /** Sends ten chunks each time that the page asks, so that a slow page gets no larger batches. */
  async stream({ say }, { kind, kb, pacer }) {
    const socket = new WebSocket(pacer);
    const asks = on(socket, 'message');
    await once(socket, 'open');
    for (const chunks of framesOf(textOf(kind, kb))) {
      await Promise.all(chunks.map(say));
      await asks.next();
    }
    socket.close();
  },

  /** Each chunk says when it was sent, by the clock that all processes of a machine share. */
  async stamps({ say }, { count, pauseMs }) {
    for (let n = 0; n < count; n++) {
      await pause(pauseMs * (0.5 + Math.random()));
      await say(`${process.hrtime.bigint()} `);
    }
  },

  /** Entries of every kind, with Apps evenly among them and at the end. */
  async fill(turn, { entries, apps = 0 }) {
    for (let n = 1; n <= entries; n++) {
      if (n % (entries / apps) === 0) await scripts.app(turn);
      else await turn.update(entryAt(n));
    }
    await turn.say(`\n\n${LAST_WORDS}`);
  },

  async app({ update, mcp }, { thinkMs = 0, noticeMs = 0 } = {}) {
    const client = await mcp();
    await pause(thinkMs);
    const call = { toolCallId: randomUUID(), title: 'clock: get-time', name: 'get-time' };
    if (noticeMs) {
      await update({ sessionUpdate: 'tool_call', ...call, status: 'pending' });
      await pause(noticeMs);
    }
    const calledAt = Date.now();
    const sessionUpdate = noticeMs ? 'tool_call_update' : 'tool_call';
    await update({ sessionUpdate, ...call, status: 'in_progress', rawInput: {} });
    await client.callTool({ name: 'get-time', arguments: {} });
    await update({
      sessionUpdate: 'tool_call_update',
      ...call,
      status: 'completed',
      rawOutput: { calledAt },
    });
  },

  /** Times one tool by each route in turn, so that all meet the same load. */
  async calls({ say, mcp, server }, { url, count, warmUp, pauseMs }) {
    const routes = {
      direct: await connect({ url }),
      tunnel: await mcp(),
      page: await connect(server, { elicitation: {} }),
    };
    const times = { direct: [], tunnel: [], page: [] };
    for (let n = -warmUp; n < count; n++) {
      for (const [route, client] of Object.entries(routes)) {
        // The page's sidecar follows a call after its answer. That must not slow the next one.
        await pause(pauseMs);
        const start = performance.now();
        const { isError } = await client.callTool({ name: 'ping', arguments: {} });
        if (isError) throw new Error(`The ${route} call failed.`);
        if (n >= 0) times[route].push(performance.now() - start);
      }
    }
    await say(JSON.stringify(times));
  },
};

const sessions = new Map();
const app = agent({ name: 'bench' })
  .onRequest('initialize', () => ({
    protocolVersion: PROTOCOL_VERSION,
    agentCapabilities: { mcpCapabilities: { http: true } },
  }))
  .onRequest('session/new', ({ params }) => {
    const sessionId = randomUUID();
    let client;
    const [server] = params.mcpServers;
    sessions.set(sessionId, { server, mcp: () => (client ??= connect(server)) });
    return { sessionId };
  })
  .onRequest('session/prompt', async ({ params: { sessionId, prompt }, client }) => {
    const update = (change) => client.notify('session/update', { sessionId, update: change });
    const say = (text) =>
      update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
    const order = JSON.parse(prompt[0].text);
    await scripts[order.script]({ update, say, ...sessions.get(sessionId) }, order);
    return { stopReason: 'end_turn' };
  });

await app.connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)))
  .closed;
process.exit();
