// The gateway's policy, against a page that tries to get round it.
import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { pino } from 'pino';
import { mcpToolOf } from '../../../src/gateway/operator/tool-calls.ts';
import * as harness from '../../fixtures/gateway/harness.js';
import { say, serveScripted } from '../../fixtures/mcp/scripted.js';
import { startGateway } from '../../support/gateway.js';
import { until } from '../../support/until.js';

const { hasProblem, PERMISSION, scriptedAgent, tempFolder, Wire } = harness;
const options = ['allow_always', 'allow_once', 'reject_once'].map((kind) => ({
  optionId: kind,
  name: kind,
  kind,
}));
const ask = (call) => ['request', PERMISSION, { toolCall: { toolCallId: 'c', ...call }, options }];

async function start(t, config) {
  const audit = [];
  const write = (line) => line.includes('"permission"') && audit.push(JSON.parse(line));
  const agents = { a: scriptedAgent().config };
  const gateway = await startGateway({ agents, log: pino({}, { write }), ...config });
  t.after(gateway.close);
  const wire = await Wire.open(gateway, { token: gateway.token ?? 'ann' });
  await wire.create({ mcpServers: [{ type: 'acp', name: 'crm', serverId: 'crm' }] });
  const outcomes = () => audit.map(({ outcome, by, source }) => `${source} ${outcome} by ${by}`);
  return { gateway, wire, audit, outcomes };
}

async function serveCrm(t) {
  const ran = [];
  const tools = ['find', 'add', 'wipe'].map((name) => ({
    name,
    inputSchema: { type: 'object' },
    annotations: { readOnlyHint: name === 'find' },
  }));
  const methods = {
    'tools/list': () => ({ tools }),
    'tools/call': ({ name }) => (ran.push(name), say(name)),
  };
  const { url } = await serveScripted(t, methods, { modern: true });
  return { ran, crm: { url } };
}

/** Resolves with a function that makes a request of the server, and gives its text or its problem. */
async function openRelay(gateway, wire, token = gateway.token) {
  const relay = await new Wire({ acpUrl: `${gateway.acpUrl}/mcp` }, { id: wire.id, token }).opened;
  const send = (message) =>
    relay.socket.send(JSON.stringify({ channel: 1, message: { jsonrpc: '2.0', ...message } }));
  relay.socket.send(JSON.stringify({ channel: 1, open: 'crm' }));
  let ids = 0;
  async function call(params, method = 'tools/call') {
    const id = ++ids;
    send({ id, method, params });
    const answers = () => relay.messages.map(({ message }) => message).filter((m) => !m.method);
    const { result, error } = await until(() => answers().find((one) => one.id === id));
    return result?.content[0].text ?? error.data.problem.code;
  }
  return Object.assign(call, { relay, send });
}

describe('the gateway’s policy', { concurrency: true }, () => {
  it('answers permission requests itself, and logs every outcome', async (t) => {
    const secrets = tempFolder();
    const policy = [
      { decision: 'deny', kind: 'execute' },
      { decision: 'deny', path: `${secrets}/**` },
      { decision: 'allow', kind: 'read' },
    ];
    const { gateway, wire, audit, outcomes } = await start(t, { policy });
    symlinkSync(secrets, join(gateway.cwd, 'link'));
    const chosen = async (...steps) => (await wire.value(...steps)).outcome.optionId;
    const announce = { sessionUpdate: 'tool_call', toolCallId: 'c', title: 'ls', kind: 'execute' };
    assert.equal(await chosen(['update', announce], ask({})), 'reject_once');
    assert.equal(
      await chosen(ask({ kind: 'read', rawInput: { path: 'link/key' } })),
      'reject_once',
    );
    assert.equal(await chosen(ask({ kind: 'read', rawInput: { path: 'notes' } })), 'allow_once');
    assert.deepEqual(wire.all(PERMISSION), []);
    assert.ok(wire.messages.some(({ params }) => /policy denied “ls”/.test(params?.update?.title)));

    for (const [index, [given, expected]] of [
      ['allow_always', 'allow_once'],
      ['invented'],
    ].entries()) {
      const answer = chosen(ask({ kind: 'edit' }));
      wire.allow(await until(() => wire.all(PERMISSION)[index]), given);
      assert.equal(await answer, expected);
    }
    assert.deepEqual(outcomes(), [
      'agent denied by policy',
      'agent denied by policy',
      'agent allowed by policy',
      'agent allowed by user',
      'agent cancelled by cancel',
    ]);
    const { user, sessionId, kind, title } = audit[0];
    assert.deepEqual([user, sessionId, kind, title], ['owner', wire.sessionId, 'execute', 'ls']);
  });

  it('keeps the agent out of modes in which it would not ask', async (t) => {
    const { wire } = await start(t, { policy: 'ask' });
    const { sessionId } = wire;
    const choice = { configId: 'mode', value: 'bypassPermissions' };
    for (const [method, params] of [
      ['session/set_mode', { sessionId, modeId: 'yolo' }],
      ['session/set_config_option', { sessionId, ...choice }],
      ['session/new', { cwd: '.', configOptions: [choice] }],
    ]) {
      await assert.rejects(wire.request(method, params), hasProblem('mode-not-allowed'));
    }
    await wire.request('session/set_mode', { sessionId, modeId: 'plan' });
  });

  it('denies when it throws', async (t) => {
    const policy = () => Promise.reject(new Error('The rules service is down.'));
    const { wire, outcomes } = await start(t, { policy });
    assert.equal((await wire.value(ask({}))).outcome.optionId, 'reject_once');
    assert.deepEqual(outcomes(), ['agent denied by policy-error']);
  });

  it('judges calls to its servers, and tells an agent’s call from a page’s', async (t) => {
    const { ran, crm } = await serveCrm(t);
    const policy = [
      { decision: 'allow', kind: 'read', name: 'find' },
      { decision: 'ask', name: 'add' },
      { decision: 'allow', source: 'agent' },
      { decision: 'deny', server: 'crm' },
    ];
    const { gateway, wire, outcomes } = await start(t, { policy, mcpServers: { crm } });
    const call = await openRelay(gateway, wire);
    assert.equal(await call({ name: 'find' }), 'find');
    assert.equal(await call({ name: 'wipe' }), 'denied-by-policy');
    assert.equal(await call({ uri: 'crm://all' }, 'resources/read'), 'denied-by-policy');

    const declined = call({ name: 'add' });
    const { message } = await until(() =>
      call.relay.messages.find(({ message }) => message.method),
    );
    call.send({ id: message.id, result: { action: 'decline' } });
    assert.equal(await declined, 'denied-by-policy');

    const turn = wire.prompt([
      ['call', 'wipe'],
      ['call', 'add'],
    ]);
    const asked = (index) => until(() => wire.all('mcp/message')[index]);
    const first = await asked(0);
    assert.equal(await call({ name: 'wipe' }), 'wipe');
    assert.equal(await call({ name: 'wipe' }), 'denied-by-policy');
    wire.send({ id: first.id, result: { result: {} } });
    const second = await asked(1);
    const added = call({ name: 'add' });
    const permission = await wire.first(PERMISSION);
    assert.equal(permission.params.sessionId, wire.sessionId);
    wire.allow(permission, 'allow_once');
    assert.equal(await added, 'add');
    wire.send({ id: second.id, result: { result: {} } });
    await turn;
    assert.deepEqual(ran, ['find', 'wipe', 'add']);
    assert.deepEqual(outcomes().slice(-3), [
      'agent allowed by policy',
      'app denied by policy',
      'agent allowed by user',
    ]);
  });

  it('is each user’s own, with their servers, and follows a change', async (t) => {
    const { crm } = await serveCrm(t);
    const ann = { id: 'ann', mcpServers: { crm }, policy: 'allow' };
    const authenticate = (_, token) => (token === 'ann' ? { ...ann } : { id: token });
    const limits = { reauthenticateMs: 20 };
    const { gateway, wire } = await start(t, { authenticate, policy: 'deny', limits });
    const bob = await Wire.open(gateway, { token: 'bob' });
    const serversOf = ({ hello }) => hello._meta['acp-elements'].servers;
    assert.deepEqual([serversOf(wire), serversOf(bob)], [['crm'], []]);
    assert.equal(await (await openRelay(gateway, bob, 'bob'))({ name: 'find' }), 'unknown-server');
    const call = await openRelay(gateway, wire, 'ann');
    assert.equal(await call({ name: 'find' }), 'find');
    delete ann.policy;
    await until(async () => (await call({ name: 'find' })) === 'denied-by-policy');
  });

  it('knows an MCP tool by each agent’s way of naming it', () => {
    const tool = { server: 'my-crm', name: 'find_all' };
    const gemini = { mcp: { server_name: 'my-crm', tool_name: 'find_all' } };
    const input = { server: 'my-crm', tool: 'find_all' };
    for (const [call, expected] of [
      [{ name: 'mcp__my-crm__find_all', kind: 'other' }, tool],
      [{ title: 'my-crm_find_all', kind: 'other' }, tool],
      [{ title: 'find_all(q: 1)', meta: { 'gemini-cli': gemini } }, tool],
      [{ kind: 'execute', input, meta: { is_mcp_tool_call: true } }, tool],
      [{ title: 'my-crm_find_all', kind: 'execute', input }, undefined],
    ]) {
      assert.deepEqual(mcpToolOf({ meta: {}, ...call }, ['my', 'my-crm']), expected);
    }
  });
});
