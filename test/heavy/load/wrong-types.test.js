// Against the build. Spreading, splitting or matching a string can make an object for each of its
// characters, so each field of these messages is replaced in turn by a long string.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { it } from 'node:test';
import * as ag from '../../fixtures/ag-ui/harness.js';
import { PAGE_SERVER, PERMISSION, script, Wire } from '../../fixtures/gateway/harness.js';
import { serveScripted, tool } from '../../fixtures/mcp/scripted.js';
import { startSmall } from './small-gateway.js';

const MEGABYTES = 20;
/** Makes many lines, words, folders and characters to escape. */
const PATTERN = '\n/ [';
const LONG = ''.padEnd(MEGABYTES * 1_000_000, PATTERN);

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
  content: [{ type: 'diff', path: 'a', oldText: 'a', newText: 'b' }],
  _meta,
};
const options = [{ optionId: 'yes', name: 'Yes', kind: 'allow_once' }];
const call = { serverId: PAGE_SERVER.serverId, requestId: 'r', method: 'tools/call' };

const UPDATES = [
  { sessionUpdate: 'agent_message_chunk', content, _meta },
  { sessionUpdate: 'agent_message_chunk', content: { type: 'image', data: '', mimeType: 'a' } },
  { sessionUpdate: 'agent_message_chunk', content: { type: 'resource_link', uri: 'a', name: 'a' } },
  { sessionUpdate: 'tool_call', ...toolCall },
  {
    sessionUpdate: 'tool_call',
    toolCallId: 't',
    _meta: { terminal_output: { terminal_id: 't', data: '' } },
  },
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

const RUN = {
  messages: [{ id: 'm', role: 'user', content: [{ type: 'text', text: '[]' }] }],
  tools: [{ name: 'a', description: 'A', parameters: { properties: {} } }],
  context: [{ description: 'A', value: 'a' }],
  state: { mode: 'plan' },
  forwardedProps: { a: {} },
};
const uri = 'ui://a';
const RESULTS = {
  initialize: {
    protocolVersion: '2025-06-18',
    capabilities: { tools: {}, resources: {} },
    serverInfo: { name: 'a', version: '1' },
    instructions: 'A',
  },
  'tools/list': { tools: [tool('go', { description: 'A', _meta: { ui: { resourceUri: uri } } })] },
  'tools/call': { content: [content], structuredContent: {}, _meta: { ui: {} } },
};

const withLong = (value) =>
  JSON.parse(JSON.stringify(value), (_, part) => (part === '$LARGE' ? LONG : part));

async function start(t, more) {
  const small = await startSmall(t, { allowFromClients: ['meta'], ...more });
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
  /** One AG-UI run on a thread of its own, whose agent is then stopped. */
  const run = async (body) => {
    const threadId = randomUUID();
    const response = await ag.send(small.gateway, 'POST', '/ag-ui', {
      threadId,
      runId: 'r',
      ...body,
    });
    const text = await response.text();
    await ag.send(small.gateway, 'POST', `/v2/tasks/${threadId}/stop`);
    return text;
  };
  const runSteps = (...steps) =>
    run({ messages: [{ id: 'm', role: 'user', content: script(...steps) }] });
  return { ...small, open, run, runSteps, stillServes };
}

it('outlives an agent that sends a long string in the place of any field', async (t) => {
  const { open, unlessEnded, stillServes } = await start(t);
  const wire = await open();
  const steps = [
    ...UPDATES.flatMap((update) => [...variants({ update, _meta }, '$LARGE')]).map((params) => [
      'notify',
      'session/update',
      params,
    ]),
    ...Object.entries(AGENT_REQUESTS).flatMap(([method, params]) =>
      [...variants(params, '$LARGE')].map((changed) => ['request', method, changed]),
    ),
  ];
  for (const step of steps) {
    await unlessEnded(wire.prompt([['large', MEGABYTES, PATTERN, ...step]]), JSON.stringify(step));
  }
  await stillServes();
});

it('outlives a client that does', async (t) => {
  const { open, unlessEnded, stillServes } = await start(t);
  for (const [method, params] of Object.entries(CLIENT_REQUESTS)) {
    const wire = await open();
    for (const changed of variants(params, '$LARGE')) {
      const answer = wire.request(method, withLong({ sessionId: wire.sessionId, ...changed }));
      await unlessEnded(Promise.allSettled([answer]), `${method} ${JSON.stringify(changed)}`);
    }
    await wire.cut();
  }
  await stillServes();
});

it('outlives an agent that does so in an AG-UI run', async (t) => {
  const { runSteps, unlessEnded, stillServes } = await start(t);
  const steps = [
    ...UPDATES.flatMap((update) => [...variants(update, '$LARGE')]).map((one) => ['update', one]),
    ...[...variants({ toolCall, options }, '$LARGE')].map((one) => ['request', PERMISSION, one]),
  ];
  for (const step of steps) {
    await unlessEnded(runSteps(['large', MEGABYTES, PATTERN, ...step]), JSON.stringify(step));
  }
  await stillServes();
});

it('outlives an AG-UI frontend that does', async (t) => {
  const { run, unlessEnded, stillServes } = await start(t);
  assert.match(await run(RUN), /RUN_FINISHED/);
  for (const body of variants(RUN, '$LARGE')) {
    await unlessEnded(run(withLong(body)), JSON.stringify(body));
  }
  await stillServes();
});

it('outlives an MCP server that does', async (t) => {
  let results = RESULTS;
  const handlers = Object.keys(RESULTS).map((method) => [method, () => results[method]]);
  const { url } = await serveScripted(t, Object.fromEntries(handlers), { json: true });
  const { runSteps, unlessEnded, stillServes } = await start(t, { mcpServers: { one: { url } } });
  assert.match(await runSteps(['call', 'go']), /Hello/);
  for (const changed of variants(RESULTS, '$LARGE')) {
    results = withLong(changed);
    await unlessEnded(runSteps(['call', 'go']), JSON.stringify(changed));
  }
  await stillServes();
});
