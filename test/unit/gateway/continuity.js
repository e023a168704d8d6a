import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import {
  hasProblem,
  PERMISSION,
  PROBLEM,
  scriptedAgent,
  tempFolder,
  TURN,
  Wire,
} from '../../fixtures/gateway/harness.js';
import { startGateway } from '../../support/gateway.js';
import { until } from '../../support/until.js';

const agent = scriptedAgent();
const upTo = (last) => Array.from({ length: last }, (_, i) => i + 1);
const toolResult = (text) => ({ result: { content: [{ type: 'text', text }] } });
let gateway;

before(async () => {
  gateway = await startGateway({ agents: { scripted: agent.config } });
});
after(() => gateway.close());

/** A new conversation on a new socket. They share a process, since starting one is the slow part. */
async function begin(options) {
  const wire = await Wire.open(gateway, { id: 'tab', ...options });
  await wire.create();
  return wire;
}

async function comeBack(wire, { after = 0, ...options } = {}) {
  await wire.cut();
  const again = await Wire.open(gateway, { id: wire.id, ...options });
  again.loaded = await again.load(wire.sessionId, after);
  return again;
}

function latch() {
  const file = join(tempFolder(), 'latch');
  return { file, open: () => writeFileSync(file, '') };
}

describe('records', () => {
  it('numbers updates and turns from 1, without the echo of the prompt', async () => {
    const wire = await begin();
    await wire.prompt([['say', 'hello']]);
    const kinds = wire.messages.flatMap(
      ({ params }) => params?.phase ?? params?.update.sessionUpdate ?? [],
    );
    assert.deepEqual(kinds, ['available_commands_update', 'start', 'agent_message_chunk', 'end']);
    assert.deepEqual(wire.seqs, upTo(4));
  });

  it('goes on while the page is away, and replays only what it missed', async () => {
    const [wire, gate, counted] = [await begin(), latch(), agent.count('counted')];
    void wire.prompt([
      ['say', 'a '],
      ['await', gate.file],
      ['count', 'b', 2],
    ]);
    await until(() => wire.text === 'a ');
    await wire.cut();
    gate.open();
    await until(() => agent.count('counted') > counted);
    const again = await comeBack(wire, { after: wire.seqs.at(-1) });
    assert.equal((await again.turnEnd()).stopReason, 'end_turn');
    assert.equal(wire.text + again.text, 'a b0 b1 ');
    assert.deepEqual([...wire.seqs, ...again.seqs], upTo(6));
    assert.equal(agent.count('initialize'), agent.count('started'));
  });

  it('come in bounded batches, in order, only to a client that asks for that', async () => {
    const BATCH = '_acp-elements/batch';
    const wire = await begin();
    await wire.prompt([['count', 'n', 600]]);
    assert.deepEqual(wire.all(BATCH), []);

    const again = await comeBack(wire, { batch: true });
    const batches = again.all(BATCH).map(({ params }) => params.messages);
    assert.ok(batches.length > 1);
    assert.ok(batches.every((messages) => JSON.stringify(messages).length < 33 * 1024));
    assert.ok('result' in again.messages.at(-1), 'the answer to the load comes last');
    again.messages = again.messages.flatMap((message) => message.params?.messages ?? message);
    assert.deepEqual(again.seqs, upTo(603));
    assert.equal(again.text, wire.text);
  });

  it('starts again at 1 for a client that is ahead of the journal', async () => {
    const wire = await begin();
    await wire.prompt([['say', 'a']]);
    assert.deepEqual((await comeBack(wire, { after: 99 })).seqs, upTo(4));
  });

  it('answers a load with the folder and the current mode', async () => {
    const wire = await begin();
    await wire.request('session/set_mode', { sessionId: wire.sessionId, modeId: 'plan' });
    const { loaded } = await comeBack(wire);
    assert.equal(loaded.modes.currentModeId, 'plan');
    assert.deepEqual(loaded._meta, { 'acp-elements': { cwd: gateway.cwd } });
  });

  it('keeps the updates of a subagent in the conversation of its root', async () => {
    const wire = await begin();
    const said = { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: 'child' } };
    await wire.prompt([
      ['update', { sessionUpdate: 'subagent_update', sessionId: 'sub' }],
      ['update', said, 'sub'],
      ['update', said, 'stranger'],
    ]);
    const again = await comeBack(wire);
    assert.equal(again.text, 'child');
    assert.equal(again.all('session/update').at(-1).params.sessionId, 'sub');
  });

  it('gives a plain client its prompts as user messages, and none of our methods', async () => {
    const wire = await begin({ instance: null });
    await wire.prompt([['say', 'a']]);
    const again = await comeBack(wire, { instance: null });
    const kinds = again.all('session/update').map(({ params }) => params.update.sessionUpdate);
    assert.deepEqual(kinds.slice(1), ['user_message_chunk', 'agent_message_chunk']);
    assert.deepEqual([...wire.all(TURN), ...again.all(TURN)], []);
  });
});

describe('prompts', () => {
  it('runs a repeated prompt once, during its turn and after it', async () => {
    const wire = await begin();
    void wire.prompt([['ask']], 'p');
    await wire.first(PERMISSION);
    const again = await comeBack(wire);
    const repeat = again.prompt([['ask']], 'p');
    again.allow(await again.first(PERMISSION));
    assert.equal((await repeat).stopReason, 'end_turn');
    assert.equal((await again.prompt([['ask']], 'p')).stopReason, 'end_turn');
    assert.equal(await again.value(['report', 'prompts']), 2);
  });

  it('queues a second prompt, and drops it on cancel', async () => {
    const wire = await begin();
    const turns = [wire.prompt([['ask']]), wire.prompt([['say', 'never']])];
    await wire.first(PERMISSION);
    wire.send({ method: 'session/cancel', params: { sessionId: wire.sessionId } });
    assert.deepEqual(await Promise.all(turns), Array(2).fill({ stopReason: 'cancelled' }));
    assert.equal(wire.text, 'cancelled ');
  });

  it('records a prompt that the agent fails, and takes the next', async () => {
    const wire = await begin();
    await assert.rejects(wire.prompt([['fail', 'No credit']]), /No credit/);
    assert.equal((await wire.turnEnd()).problem.message, 'No credit');
    assert.equal((await wire.prompt([])).stopReason, 'end_turn');
  });
});

describe('requests of the agent', () => {
  it('asks a pending permission again, after the answer to the load', async () => {
    const wire = await begin();
    void wire.prompt([['ask']]);
    await wire.first(PERMISSION);
    const again = await comeBack(wire);
    const asked = await again.first(PERMISSION);
    assert.equal(again.messages.at(-1), asked);
    again.allow(asked, 'no');
    await again.turnEnd();
    assert.equal(again.text, 'no ');
  });

  it('keeps a tool call that comes while the page is away', async () => {
    const [wire, gate, calls] = [await begin(), latch(), agent.count('calling')];
    void wire.prompt([
      ['await', gate.file],
      ['call', 'draw'],
    ]);
    await wire.first(TURN);
    await wire.cut();
    gate.open();
    await until(() => agent.count('calling') > calls);
    const again = await comeBack(wire);
    const { id, params } = await again.first('mcp/message');
    again.send({ method: 'mcp/message', params: { ...params, method: 'notifications/progress' } });
    again.send({ id, result: toolResult('drawn') });
    await again.turnEnd();
    assert.match(again.text, /drawn/);
    assert.equal(agent.count('notifications/progress'), 1);
  });

  it('sends an unanswered tool call again to the same instance', async () => {
    const wire = await begin();
    void wire.prompt([['call', 'draw']]);
    const call = await wire.first('mcp/message');
    const again = await comeBack(wire, { instance: wire.instance });
    const repeat = await again.first('mcp/message');
    assert.deepEqual(repeat.params, call.params);
    again.send({ id: repeat.id, result: toolResult('drawn') });
    await again.turnEnd();
    assert.match(again.text, /drawn/);
  });

  it('tells the agent that the outcome of a tool call was lost in a reload', async () => {
    const wire = await begin();
    void wire.prompt([['call', 'draw']]);
    await wire.first('mcp/message');
    const again = await comeBack(wire);
    await again.turnEnd();
    assert.equal(JSON.parse(again.text).isError, true);
    assert.match(again.text, /outcome was lost/);
    assert.deepEqual(again.all('mcp/message'), []);
  });

  for (const [method, params, repeated] of [
    ['fs/write_text_file', {}, false],
    ['terminal/create', {}, false],
    ['_vendor/deploy', {}, false],
    ['fs/read_text_file', {}, true],
    ['elicitation/create', {}, true],
    ['mcp/message', { method: 'tools/list' }, true],
  ]) {
    it(`${repeated ? 'repeats' : 'never repeats'} ${params.method ?? method}`, async () => {
      const wire = await begin();
      void wire.prompt([['request', method, params]]);
      await wire.first(method);
      const again = await comeBack(wire);
      if (repeated) again.send({ id: (await again.first(method)).id, result: { done: true } });
      await again.turnEnd();
      assert.match(again.text, repeated ? /done/ : /outcome-lost/);
      assert.equal(again.all(method).length, repeated ? 1 : 0);
    });
  }

  it('passes cancellation both ways', async () => {
    const [wire, gate] = [await begin(), latch()];
    const answer = wire.value(['withdraw', 'elicitation/create', gate.file]);
    const { id } = await wire.first('elicitation/create');
    gate.open();
    assert.equal((await answer).error.code, -32800);
    assert.deepEqual((await wire.first('$/cancel_request')).params, { requestId: id });

    wire.send({ id: 'mine', method: '_test/never', params: {} });
    await until(() => agent.count('_test/never'));
    wire.send({ method: '$/cancel_request', params: { requestId: 'mine' } });
    await until(() => agent.count('$/cancel_request'));
  });
});

describe('a second tab', () => {
  it('takes over a connection, and the first is told', async () => {
    const wire = await begin();
    await Wire.open(gateway, { id: wire.id });
    assert.equal(await wire.closed, 4000);
    assert.equal((await wire.first(PROBLEM)).params.code, 'taken-over');
  });

  it('takes a running conversation from another connection', async () => {
    const wire = await begin();
    void wire.prompt([['ask'], ['call', 'draw']]);
    const stale = await wire.first(PERMISSION);
    const other = await Wire.open(gateway);
    await other.load(wire.sessionId);
    await wire.first('_acp-elements/taken_over');
    wire.allow(stale, 'yes');
    await assert.rejects(wire.prompt([]), hasProblem('session-not-open'));

    other.allow(await other.first(PERMISSION), 'no');
    other.send({ id: (await other.first('mcp/message')).id, result: toolResult('drawn') });
    await other.turnEnd();
    assert.match(other.text, /^no .*drawn/);
    assert.equal(wire.text, '');
  });
});
