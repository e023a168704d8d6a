import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { setTimeout as delay } from 'node:timers/promises';
import * as ag from '../../fixtures/ag-ui/harness.js';
import { startGateway } from '../../support/gateway.js';
import { until } from '../../support/until.js';

const { ofType, openThread, textIn } = ag;
const [demos, scripts] = await Promise.all([
  startGateway({ agents: { demo: ag.demoAgent() }, mcpServers: { board: ag.boardServer } }),
  startGateway({
    agents: { scripted: ag.scriptedAgent, missing: { command: 'no-such-agent' } },
    mcpServers: { cards: ag.cardsServer, dead: { command: 'no-such-server' } },
  }),
]);
after(() => Promise.all([demos.close(), scripts.close()]));
const demo = openThread(demos);
const scripted = openThread(scripts);
const input = (content, fields) => ({
  threadId: 'raw',
  runId: 'r',
  messages: [{ id: 'm', role: 'user', content }],
  ...fields,
});

async function withGateway(t, limits) {
  const gateway = await startGateway({ agents: { scripted: ag.scriptedAgent }, limits });
  t.after(gateway.close);
  return gateway;
}

test('text, thoughts and state, beside the frontend’s own', async () => {
  demo.agent.setState({ mine: 1 });
  const events = await demo.say('/echo Hello **there**');
  assert.equal(demo.agent.messages.at(-1).content, 'Hello **there**');
  assert.deepEqual(events.at(-1).result, { stopReason: 'end_turn' });
  await demo.say('/think');
  assert.ok(demo.agent.messages.some(({ role }) => role === 'reasoning'));
  await demo.say('/plan');
  const { mine, plan, mode, usage } = demo.agent.state;
  assert.deepEqual([mine, mode], [1, 'ask']);
  assert.ok(plan.length > 0 && usage.used > 0);
});

test('an App, and then an approval in the same turn as its edit', async () => {
  const [{ content: app }] = ofType(await demo.say('Draw an order pipeline'), 'ACTIVITY_SNAPSHOT');
  assert.ok(app.toolInput.nodes.length > 0);
  const read = { serverHash: app.serverHash, method: 'resources/read' };
  const { contents } = await demo.proxy({ ...read, params: { uri: app.resourceUri } });
  assert.match(contents[0].text, /Build this/);

  const [interrupt] = (await demo.say('/build')).at(-1).outcome.interrupts;
  assert.deepEqual(interrupt.responseSchema.properties.optionId.enum, [
    'allow',
    'always',
    'reject',
  ]);
  assert.equal(interrupt.metadata.options[0].name, 'Allow');
  const file = join(demos.cwd, 'order-pipeline.js');
  assert.ok(!existsSync(file));
  const events = await demo.resume('allow');
  assert.equal(ofType(events, 'TOOL_CALL_RESULT')[0].toolCallId, interrupt.toolCallId);
  assert.match(textIn(events), /Done/);
  assert.ok(existsSync(file));
});

test('requests that come together are all answered', async () => {
  let asked = (await demo.say('/permissions')).at(-1).outcome.interrupts.length;
  while (demo.agent.pendingInterrupts.length > 0) {
    asked += (await demo.resume('reject')).at(-1).outcome.interrupts?.length ?? 0;
  }
  assert.equal(asked, 2);
});

test('a form is an interrupt with its schema', async () => {
  const [form] = (await demo.say('/form')).at(-1).outcome.interrupts;
  assert.equal(form.reason, 'input_required');
  assert.ok(form.responseSchema.properties);
  assert.equal((await demo.resume()).at(-1).outcome.type, 'success');
});

test('what the demo agent can show passes the verifier', async () => {
  const events = [];
  for (const prompt of ['/media', '/cards', '/subagents', '/notices', '/compact']) {
    events.push(...(await demo.say(prompt)));
  }
  const names = new Set(ofType(events, 'CUSTOM').map(({ name }) => name));
  assert.deepEqual([...names].sort(), ['agent:compaction', 'agent:notice', 'agent:subagent']);
  assert.match(textIn(events), /!\[image\]\(<data:image\//);
});

test('failures are run errors, and the thread goes on', async () => {
  assert.equal((await demo.say('/stop error')).at(-1).type, 'RUN_ERROR');
  assert.equal((await demo.say('/crash')).at(-1).code, 'agent-exited');
  const missing = await openThread(scripts, { agent: 'missing' }).say('Hi');
  assert.match(missing.at(-1).message, /no-such-agent/);
  assert.equal(textIn(await demo.say('/echo Back')), 'Back');
});

test('instructions, images and context join the prompt', async () => {
  scripted.agent.addMessage({ id: 's', role: 'system', content: 'Be brief.' });
  const image = { type: 'image', source: { type: 'data', value: 'AAAA', mimeType: 'image/png' } };
  const context = [{ description: 'Cart', value: '3 apples' }];
  const prompt = JSON.parse(
    textIn(await scripted.say([{ type: 'text', text: 'Look' }, image], { context })),
  );
  assert.deepEqual(prompt[1], { type: 'image', data: 'AAAA', mimeType: 'image/png' });
  assert.match(prompt[2].text, /Be brief\./);
  assert.match(prompt[3].text, /Cart:\n3 apples/);
  assert.equal(JSON.parse(textIn(await scripted.say('Again'))).length, 1);
});

test('the state says which server is down, and why', () => {
  const [cards, dead] = scripted.agent.state.servers;
  assert.deepEqual([cards.status, dead.status], ['ready', 'failed']);
  assert.match(dead.problem.message, /no-such-server/);
});

test('a vendor notification is a custom event', async () => {
  const [{ name, value }] = ofType(await scripted.say('vendor'), 'CUSTOM');
  assert.deepEqual([name, value], ['agent:acme/progress', { percent: 40 }]);
});

test('an interrupt closes what is open; a bad answer changes nothing; a cancelled one denies', async () => {
  const events = await scripted.say('ask');
  assert.equal(ofType(events, 'TOOL_CALL_END').length, 2);
  const { threadId, pendingInterrupts } = scripted.agent;
  for (const payload of [undefined, true, { optionId: 'yes' }]) {
    const resume = [{ interruptId: pendingInterrupts[0].id, status: 'resolved', payload }];
    const body = { threadId, runId: 'r', messages: [], resume };
    await ag.refused(400, 'resume[0].payload.optionId', scripts, 'POST', '/ag-ui', body);
  }
  assert.equal(textIn(await scripted.resume()), 'Answer: deny');
});

const resumeWith = (payload, interruptId = scripted.agent.pendingInterrupts[0].id) => ({
  threadId: scripted.agent.threadId,
  runId: 'first',
  messages: [],
  resume: [{ interruptId, status: 'resolved', payload }],
});
const post = async (body) =>
  ag.readUntil(ag.eventsOf(await ag.send(scripts, 'POST', '/ag-ui', body)));

for (const [approved, option] of [
  [true, 'allow'],
  [false, 'deny'],
]) {
  test(`{ approved: ${approved} } answers a permission`, async () => {
    await scripted.say('ask');
    for (const [field, payload] of [
      ['approved', { approved: 'false' }],
      ['optionId', { approved: true, optionId: 'deny' }],
      ['editedArgs', { approved: true, editedArgs: { path: 'b' } }],
    ]) {
      const refusal = [400, `resume[0].payload.${field}`];
      await ag.refused(...refusal, scripts, 'POST', '/ag-ui', resumeWith(payload));
    }
    const { resume } = resumeWith({ approved });
    assert.equal(textIn(await scripted.run({ resume })), `Answer: ${option}`);
  });
}

test('a repeated resume is answered like the first, and a changed one is refused', async () => {
  await scripted.say('ask');
  const body = resumeWith({ approved: true, optionId: 'allow' });
  const [{ interruptId }] = body.resume;
  scripted.agent.pendingInterrupts = [];
  const [first, parallel] = await Promise.all([post(body), post(body)]);
  assert.equal(textIn(first), 'Answer: allow');
  assert.deepEqual(parallel, first);

  await scripted.say('pid');
  const reordered = resumeWith({ optionId: 'allow', approved: true }, interruptId);
  const renamed = first.map((event) => (event.runId ? { ...event, runId: 'later' } : event));
  assert.deepEqual(await post({ ...reordered, runId: 'later' }), renamed);
  const changed = resumeWith({ approved: false }, interruptId);
  await ag.refused(409, 'resume[0].interruptId', scripts, 'POST', '/ag-ui', changed);
  assert.match(textIn(await scripted.say('pid', { resume: body.resume })), /^\d+$/);
});

test('a new message in place of an answer cancels the waiting turn', async () => {
  await scripted.say('ask');
  scripted.agent.pendingInterrupts = [];
  assert.match(textIn(await scripted.say('pid')), /^\d+$/);
});

test('each of two parallel Apps follows its own result and carries all of it', async () => {
  const events = await scripted.say('apps');
  const activities = ofType(events, 'ACTIVITY_SNAPSHOT');
  assert.deepEqual(activities.map(({ content }) => content.toolInput.label).sort(), [
    'fast',
    'slow',
  ]);
  for (const activity of activities) {
    const { result, toolInput, serverId, resourceUri } = activity.content;
    const { label } = toolInput;
    const before = events[events.indexOf(activity) - 1];
    assert.deepEqual([before.type, before.content], ['TOOL_CALL_RESULT', label]);
    assert.deepEqual([result.structuredContent, result._meta], [{ label }, { card: label }]);
    assert.deepEqual([serverId, resourceUri], ['cards', 'ui://cards/card.html']);
  }
});

test('an App reaches only what is visible to it', async () => {
  const callTool = (name, serverId = 'cards') =>
    scripted.proxy({ serverId, method: 'tools/call', params: { name } });
  assert.match((await callTool('secret')).error, /secret/);
  assert.equal((await callTool('count')).content[0].text, '0');
  assert.match((await callTool('pick', 'page')).error, /Unknown server/);
  assert.ok((await scripted.proxy({ serverId: 'cards', method: 'logging/setLevel' })).error);
  assert.deepEqual(await scripted.proxy({ serverId: 'cards', method: 'ping' }), {});
});

test('frontend tools end the run, and their results go on with the turn', async () => {
  const tools = [{ name: 'pick', description: 'Picks', parameters: { type: 'object' } }];
  let events = await scripted.say('frontend', { tools });
  let calls = 0;
  while (events.at(-1).outcome.pendingToolCallIds) {
    for (const { toolCallId, delta } of ofType(events, 'TOOL_CALL_ARGS')) {
      const result = JSON.parse(delta).n === 1 ? { content: 'red' } : { content: '', error: 'no' };
      scripted.agent.addMessage({ id: `result-${++calls}`, role: 'tool', toolCallId, ...result });
    }
    events = await scripted.run({ tools });
  }
  assert.equal(calls, 2);
  assert.equal(textIn(events), '[["red",false],["no",true]]');
});

test('an agent that has lost its session gets the history from the frontend', async () => {
  assert.equal((await scripted.say('exit')).at(-1).code, 'agent-exited');
  const prompt = JSON.parse(textIn(await scripted.say('Where were we?')));
  assert.equal(prompt[0].text, 'Where were we?');
  assert.ok(prompt.some(({ text }) => text.endsWith('assistant:\nAnswer: deny')));
});

test('bad input is refused with its field', async () => {
  const tool = { name: 'a', description: '' };
  for (const [status, field, body, query = ''] of [
    [400, 'body', '{'],
    [400, 'threadId', input('Hi', { threadId: 1 })],
    [400, 'messages[0]', input(7)],
    [400, 'messages', input(' ')],
    [400, 'tools[0].name', input('Hi', { tools: [{ ...tool, name: 'a b' }] })],
    [400, 'tools', input('Hi', { tools: [tool, tool] })],
    [400, 'forwardedProps.__proxied', input('', { forwardedProps: { __proxiedMCPRequest: {} } })],
    [403, 'cwd', input('Hi', { forwardedProps: { cwd: '..' } })],
    [404, 'agent', input('Hi'), '?agent=nobody'],
    [409, 'agent', input('Hi', { threadId: scripted.agent.threadId }), '?agent=missing'],
    [409, 'resume[0]', input('Hi', { resume: [{ interruptId: 'x', status: 'resolved' }] })],
  ]) {
    await ag.refused(status, field, scripts, 'POST', `/ag-ui${query}`, body);
  }
  await ag.refused(401, '', { ...scripts, token: 'wrong' }, 'POST', '/ag-ui', input('Hi'));
  await ag.refused(405, '', scripts, 'GET', '/ag-ui');
});

test('a dropped stream stops the turn, and a busy thread refuses a second run', async () => {
  const stop = new AbortController();
  const { threadId } = demo.agent;
  const request = [demos, 'POST', '/ag-ui', input('/count 1000', { threadId })];
  const events = ag.eventsOf(await ag.send(...request, { signal: stop.signal }));
  await ag.readUntil(events, ({ delta }) => typeof delta === 'string');
  await ag.refused(409, 'threadId', ...request);
  stop.abort();
  await until(async () => (await ag.ok(demos, 'GET', `/v2/tasks/${threadId}`)).status === 'idle');
  assert.equal(textIn(await demo.say('/echo Next')), 'Next');
});

test('an expired interrupt never approves, and no process stays behind', async (t) => {
  const gateway = await withGateway(t, { graceMs: 300, maxMessageBytes: 100_000 });
  await ag.refused(413, 'body', gateway, 'POST', '/ag-ui', input('x'.repeat(200_000)));
  const thread = openThread(gateway);
  const [{ id, expiresAt }] = (await thread.say('ask')).at(-1).outcome.interrupts;
  await delay(Date.parse(expiresAt) - Date.now() + 20);
  const resume = [{ interruptId: id, status: 'resolved', payload: { optionId: 'allow' } }];
  const body = { threadId: thread.agent.threadId, runId: 'r', messages: [], resume };
  await ag.refused(409, 'resume[0].interruptId', gateway, 'POST', '/ag-ui', body);
  assert.deepEqual((await thread.resume()).at(-1).outcome, { type: 'cancelled' });

  const stop = new AbortController();
  const response = await ag.send(gateway, 'POST', '/ag-ui', input('stubborn'), stop);
  const seen = await ag.readUntil(ag.eventsOf(response), ({ type }) => type.endsWith('CONTENT'));
  const pid = Number(textIn(seen));
  assert.ok(ag.isAlive(pid));
  stop.abort();
  await until(() => !ag.isAlive(pid));
});

test('at the process limit an idle thread makes room, and a waiting one does not', async (t) => {
  const gateway = await withGateway(t, { maxProcesses: 1 });
  const pid = Number(textIn(await openThread(gateway).say('pid')));
  const waiting = openThread(gateway);
  await waiting.say('ask');
  await until(() => !ag.isAlive(pid));
  assert.equal((await openThread(gateway).say('pid')).at(-1).code, 'too-many-processes');
  assert.equal(textIn(await waiting.resume('allow')), 'Answer: allow');
});
