import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { createAppHost } from '../../../src/apps/host.ts';
import { MCP_REQUEST_META } from '../../../src/transport/mcp.ts';
import { chartServer } from '../../fixtures/placement/chart-server.js';
import { openWithApps } from '../../support/apps.js';
import { aborted, gate, when, withCode } from '../../support/session.js';

/** Sends ACP updates and MCP calls in the given order, as an agent behind the tunnel would. */
async function act(turn, events) {
  for (const { acp, id, mcp, tool, arguments: input, meta, ...fields } of events) {
    if (acp === 'ask') await turn.askPermission({ toolCallId: id, ...fields });
    else if (acp) await turn.update({ sessionUpdate: acp, toolCallId: id, ...fields });
    else {
      await turn.client.request('mcp/message', {
        serverId: 'sidecar',
        requestId: `tunnel:${mcp}`,
        method: 'tools/call',
        params: { name: tool, arguments: input, _meta: { ...MCP_REQUEST_META, ...meta } },
      });
    }
  }
}

/** The App calls of one turn, in the order in which the server ran them. */
async function place(t, events) {
  let count = 0;
  const servers = { sidecar: chartServer(() => String(count++)) };
  const { apps, session } = await openWithApps(t, (turn) => act(turn, events), {
    servers,
    policy: 'allow',
  });
  await session.prompt('Go');
  const order = (call) => call.result?.content[0].text;
  return apps.getSnapshot().calls.toSorted((a, b) => order(a) - order(b));
}

// Each fixture is the order of messages that the real agent sent.
for (const agent of ['opencode', 'claude', 'gemini', 'codex', 'codex-native']) {
  const turns = JSON.parse(readFileSync(`test/fixtures/placement/${agent}.json`, 'utf8'));
  for (const [index, events] of turns.entries()) {
    const expected = events.flatMap(({ belongsTo }) => belongsTo ?? []);
    test(`${agent}, turn ${index + 1}: ${expected.length} calls sit at their tool calls`, async (t) => {
      assert.deepEqual(
        (await place(t, events)).map(({ toolCallId }) => toolCallId),
        expected,
      );
    });
  }
}

const announce = (id, more) => ({
  acp: 'tool_call',
  id,
  title: 'sidecar_show_chart',
  status: 'in_progress',
  ...more,
});
const run = (mcp, input = { city: 'Oslo' }) => ({ mcp, tool: 'show_chart', arguments: input });

for (const [name, events, expected] of [
  [
    'six identical calls that arrive out of order',
    [...'abcdef'].map((id) => announce(id)).concat([10, 8, 12, 9, 11, 7].map((n) => run(n))),
    [...'dbfcea'],
  ],
  ['an MCP call that comes first', [run(1), announce('a', { status: 'completed' })], ['a']],
  [
    'a call after one that was denied',
    [announce('a', { status: 'failed' }), announce('b'), run(1)],
    ['b'],
  ],
  ['other arguments', [announce('a', { rawInput: { city: 'Rome' } }), run(1)], [undefined]],
  [
    'a longer tool name',
    [announce('a', { title: 'sidecar_show_chart_legend' }), run(1)],
    [undefined],
  ],
  [
    'the same tool on another server',
    [announce('a', { title: 'other_show_chart' }), announce('b'), run(1)],
    ['b'],
  ],
]) {
  test(`places ${name}`, async (t) => {
    assert.deepEqual(
      (await place(t, events)).map(({ toolCallId }) => toolCallId),
      expected,
    );
  });
}

test('streamed arguments show as one call that keeps its id, and is cancelled if it never runs', async (t) => {
  const stream = (id) => [
    announce(id, { status: 'pending' }),
    { acp: 'tool_call_update', id, rawInput: { city: 'Os' } },
    { acp: 'tool_call_update', id, rawInput: { city: 'Oslo' } },
  ];
  const events = [...stream('a'), run(1), ...stream('b')];
  const { apps, session } = await openWithApps(t, (turn) => act(turn, events), {
    servers: { sidecar: chartServer() },
  });
  const stages = new Set();
  apps.subscribe(
    ({ calls: [call] }) => call && stages.add(`${call.status} ${call.arguments.city}`),
  );
  await session.prompt('Go');
  assert.deepEqual(
    [...stages],
    ['streaming undefined', 'streaming Os', 'streaming Oslo', 'running Oslo', 'done Oslo'],
  );
  assert.deepEqual(
    apps.getSnapshot().calls.map(({ toolCallId, status }) => `${toolCallId} ${status}`),
    ['a done', 'b cancelled'],
  );
});

test('an announced App gets no arguments, and leaves no trace unless its call comes', async (t) => {
  const pending = (id) => announce(id, { status: 'pending', rawInput: { city: 'Oslo' } });
  const events = [pending('never'), pending('asked'), { acp: 'ask', id: 'asked' }];
  const { apps, client, session } = await openWithApps(t, (turn) => act(turn, events), {
    servers: { sidecar: chartServer() },
  });
  const shown = () => apps.getSnapshot().calls.map((call) => [call.toolCallId, call.arguments]);
  client.attend();
  const asked = new Promise((resolve) => client.on('permission', resolve));
  const turn = session.prompt('Go');
  const { request } = await asked;
  assert.deepEqual(shown(), [['never', {}]]);
  session.answer(request.id, request.options.at(-1).optionId);
  await turn;
  assert.deepEqual(shown(), []);
});

test('Stop aborts the upstream call even if the agent does not', async (t) => {
  const [started, stopped] = [gate(), gate()];
  const server = chartServer(async (_, context) => {
    started.open();
    stopped.open(await aborted(context.mcpReq.signal));
    return 'late';
  });
  const { apps, session } = await openWithApps(t, (turn) => act(turn, [run(1)]), {
    servers: { sidecar: server },
  });
  const turn = session.prompt('Go');
  await started;
  session.cancel();
  await stopped;
  assert.equal(await turn, 'cancelled');
  assert.equal(apps.getSnapshot().calls[0].status, 'cancelled');
});

test('page tools run under the policy, also when they are set late', async (t) => {
  const results = [];
  const script = async (turn) =>
    results.push(await turn.callTool('page', turn.text, { n: 2 })) && undefined;
  const { apps, client, session } = await openWithApps(t, script, {
    policy: [{ decision: 'allow', name: ['double', 'broken'] }],
  });
  apps.setTools([
    { name: 'double', description: 'Doubles', execute: ({ n }) => ({ value: n * 2 }) },
    { name: 'broken', description: 'Throws', execute: () => assert.fail('no cart') },
    { name: 'secret', description: 'Not allowed', execute: () => assert.fail('ran') },
  ]);
  for (const name of ['double', 'broken', 'secret']) await session.prompt(name);
  assert.deepEqual(
    results.map(({ content, isError }) => [content[0].text, Boolean(isError)]),
    [
      ['{"value":4}', false],
      ['no cart', true],
      ['Permission to call secret was denied.', true],
    ],
  );
  assert.equal(client.getSnapshot().audit[0].request.source, 'page-tool');
});

test('an App’s own tools reach the agent, and leave with the App', async (t) => {
  const lists = [];
  const script = async (turn) =>
    void lists.push((await turn.listTools('charts')).map(({ name }) => name));
  const { apps, session } = await openWithApps(t, script, {
    servers: [{ name: 'charts', server: chartServer }],
  });
  const id = await apps.launch(
    { server: 'charts', tool: 'show_chart', arguments: { city: 'Oslo' } },
    session,
  );
  const call = await when(apps, ({ calls }) => calls.find(({ status }) => status === 'done'));
  assert.deepEqual(
    [call.id, call.sessionId, call.result.structuredContent],
    [id, session.id, { city: 'Oslo' }],
  );
  apps.setAppTools(id, [
    {
      definition: { name: 'zoom', inputSchema: { type: 'object' } },
      call: async () => ({ content: [] }),
    },
  ]);
  await session.prompt('List');
  apps.remove(id);
  await session.prompt('List');
  assert.deepEqual(lists, [
    ['show_chart', 'read_chart', 'zoom'],
    ['show_chart', 'read_chart'],
  ]);
});

test('malformed servers and tools are refused by name', () => {
  assert.throws(
    () => createAppHost({ servers: { docs: { url: 'ftp://x' } } }),
    /“docs” has no http or https URL/,
  );
  assert.throws(() => createAppHost({ servers: { page: chartServer } }), withCode('bad-servers'));
  assert.throws(() => createAppHost({ tools: [{ name: 'a' }] }), /“a” has no execute function/);
  assert.throws(
    () => createAppHost({ tools: [{ name: 'a b', execute() {} }] }),
    withCode('bad-tools'),
  );
});
