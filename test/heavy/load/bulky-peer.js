// An ACP agent or MCP server whose messages are each within their limit, and large in the place
// that its argument names.
import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline';

const LARGE = '.'.repeat(2_000_000);
const OPTIONS = [{ id: 'model', name: LARGE, type: 'select', options: [] }];
const MODELS = { availableModels: [{ modelId: 'a', name: LARGE }], currentModelId: 'a' };
const sessions = new Set();

const isAt = (place) => process.argv[2] === place;
const at = (place, value) => (isAt(place) ? value : undefined);
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const update = (sessionId, update) =>
  send({ method: 'session/update', params: { sessionId, update } });

function announce(sessionId, count, length) {
  const rawInput = { text: LARGE.slice(0, length) };
  for (let i = 0; i < count; i++) {
    update(sessionId, { sessionUpdate: 'tool_call', toolCallId: `c${i}`, title: 'Edit', rawInput });
  }
}

const AGENT = {
  initialize: () => ({
    protocolVersion: 1,
    agentCapabilities: {
      loadSession: true,
      sessionCapabilities: { close: {} },
      _meta: at('capabilities', { values: Array(300_000).fill({}) }),
    },
  }),
  'session/new'() {
    const sessionId = randomUUID();
    sessions.add(sessionId);
    return { sessionId, models: at('models', MODELS), configOptions: at('new', OPTIONS) };
  },
  'session/load': () => ({ configOptions: at('load', OPTIONS) }),
  'session/set_config_option': () => ({ configOptions: at('set', OPTIONS) }),
  'session/close': ({ sessionId }) => (sessions.delete(sessionId), {}),
  'session/prompt'({ sessionId }) {
    for (const id of at('update', sessions) ?? []) {
      update(id, { sessionUpdate: 'config_option_update', configOptions: OPTIONS });
    }
    if (isAt('large-calls')) announce(sessionId, 150, 200_000);
    if (isAt('many-calls')) announce(sessionId, 500, 50_000);
    for (let i = 0; isAt('subagents') && i < 9000; i++) {
      update(sessionId, { sessionUpdate: 'subagent_update', sessionId: String(i).padEnd(1000) });
    }
    if (isAt('usage')) update(sessionId, { sessionUpdate: 'usage_update', cost: { LARGE } });
    if (isAt('usage') || isAt('silence')) return undefined;
    if (isAt('failures')) throw { code: -32603, message: `Failed: ${LARGE}` };
    return { stopReason: 'end_turn', _meta: at('outcome', { text: LARGE }) };
  },
};

const tool = (name, more) => ({ name, inputSchema: { type: 'object' }, ...more });
const app = (name) => tool(name, { _meta: { ui: { resourceUri: `ui://${name}` } } });

const SERVER = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'bulky', version: '1' },
    instructions: at('instructions', LARGE.repeat(5)),
  }),
  'tools/list'() {
    if (isAt('renamed-tools')) return { tools: [tool(randomUUID(), { description: LARGE })] };
    if (isAt('tools')) return { tools: [tool('go', { description: LARGE.repeat(3) })] };
    return { tools: [...'abcdefgh'].map(app) };
  },
  'resources/read': ({ uri }) => ({
    contents: [{ uri, mimeType: 'text/html;profile=mcp-app', text: LARGE }],
  }),
  'tools/call'() {
    if (isAt('silence')) return undefined;
    if (isAt('errors')) throw { code: -32603, message: 'It failed.', data: LARGE };
    return { content: [{ type: 'text', text: 'Done' }], structuredContent: { text: LARGE } };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  // Only MCP names its versions by date.
  const isMcp = typeof params?.protocolVersion === 'string';
  const serve = (!isMcp && AGENT[method]) || SERVER[method];
  try {
    if (!serve) throw { code: -32601, message: 'Unknown method' };
    const result = serve(params);
    if (result) send({ id, result });
  } catch (error) {
    send({ id, error });
  }
}
