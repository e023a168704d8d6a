// Against the build. Spreading, splitting or matching a string can make an object for each of its
// characters, so each field of these messages is replaced in turn by a long string.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { PAGE_SERVER, PERMISSION, Wire } from '../../fixtures/gateway/harness.js';
import { startSmall } from './small-gateway.js';

const MEGABYTES = 10;
const LONG = ''.padEnd(MEGABYTES * 1_000_000, '. /');

/** Copies of `value`, each with `text` in the place of another of its parts. */
function* variants(value, text) {
  for (const [key, child] of typeof value === 'object' ? Object.entries(value) : []) {
    for (const changed of [text, ...variants(child, text)]) {
      yield Object.assign(structuredClone(value), { [key]: changed });
    }
  }
}

const _meta = { is_mcp_tool_call: true, 'gemini-cli': { mcp: {} }, 'acp-elements': {} };
const content = { type: 'text', text: 'Hello' };
const toolCall = {
  toolCallId: 'c',
  kind: 'edit',
  status: 'pending',
  rawInput: { path: 'a' },
  locations: [{ path: 'a' }],
  content: [{ type: 'diff', path: 'a' }],
  _meta,
};
const options = [{ optionId: 'yes', name: 'Yes', kind: 'allow_once' }];
const call = { serverId: PAGE_SERVER.serverId, requestId: 'r', method: 'tools/call' };

const UPDATES = [
  { sessionUpdate: 'agent_message_chunk', content, _meta },
  { sessionUpdate: 'tool_call', ...toolCall },
  { sessionUpdate: 'usage_update', cost: {} },
  { sessionUpdate: 'subagent_update', sessionId: 's', state: {} },
];
const AGENT_REQUESTS = {
  [PERMISSION]: { toolCall, options, _meta },
  'mcp/message': { ...call, params: { name: 'a', arguments: {}, _meta: {} } },
  'elicitation/create': { mode: 'form', requestedSchema: { properties: {} } },
};
const setup = { cwd: '.', mcpServers: [PAGE_SERVER], systemPrompt: { content: [] }, _meta };
const CLIENT_REQUESTS = {
  initialize: { protocolVersion: 1, clientCapabilities: {}, _meta },
  authenticate: { methodId: 'a', _meta: { 'api-key': {} } },
  'session/new': setup,
  'session/load': setup,
  'session/prompt': { prompt: [{ type: 'text', text: '[]' }], _meta },
  'session/set_config_option': { configId: 'model', value: 'large' },
  'session/list': { cursor: '', _meta },
  '_acp-elements/save': { key: 'app/a', value: { call: {}, state: {} } },
};

async function start(t) {
  const small = await startSmall(t, { allowFromClients: ['meta'] });
  const open = async () => {
    const wire = await Wire.open(small.gateway);
    await wire.create();
    wire.socket.on('message', () => {
      for (const { id, method } of wire.messages.splice(0)) {
        if (method && id !== undefined) wire.send({ id, result: LONG });
      }
    });
    return wire;
  };
  const stillServes = async () => {
    const { stopReason } = await small.unlessEnded((await open()).prompt([['say', 'Hello']]));
    assert.equal(stopReason, 'end_turn');
  };
  return { ...small, open, stillServes };
}

it('outlives an agent that sends a long string in the place of any field', async (t) => {
  const { open, unlessEnded, stillServes } = await start(t);
  const wire = await open();
  const printed = (params) => [
    'print',
    `${JSON.stringify({ method: 'session/update', params })}\n`,
  ];
  const steps = [
    ...UPDATES.flatMap((update) => [...variants({ update, _meta }, '$LARGE')]).map((params) =>
      printed({ sessionId: wire.sessionId, ...params }),
    ),
    ...Object.entries(AGENT_REQUESTS).flatMap(([method, params]) =>
      [...variants(params, '$LARGE')].map((changed) => ['request', method, changed]),
    ),
  ];
  for (const step of steps) {
    await unlessEnded(wire.prompt([['large', MEGABYTES, '', ...step]]), JSON.stringify(step));
  }
  await stillServes();
});

it('outlives a client that does', async (t) => {
  const { open, unlessEnded, stillServes } = await start(t);
  for (const [method, params] of Object.entries(CLIENT_REQUESTS)) {
    const wire = await open();
    for (const changed of variants(params, '$LARGE')) {
      const json = JSON.stringify({ sessionId: wire.sessionId, ...changed });
      const answer = wire.request(method, JSON.parse(json.replace('$LARGE', LONG)));
      await unlessEnded(Promise.allSettled([answer]), `${method} ${json}`);
    }
    await wire.cut();
  }
  await stillServes();
});
