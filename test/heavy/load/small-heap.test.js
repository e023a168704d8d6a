// Against the build. Each part stays within its own limit, and together they are more than the heap.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'node:test';
import * as ag from '../../fixtures/ag-ui/harness.js';
import { script, tempFolder, Wire } from '../../fixtures/gateway/harness.js';
import { until } from '../../support/until.js';
import { startSmall } from './small-gateway.js';

const MB = 1_000_000;

const start = async (t) => (await startSmall(t, {}, 96)).gateway;

let count = 0;
function post(gateway, threadId, steps, state) {
  const messages = [{ id: `m${++count}`, role: 'user', content: script(...steps) }];
  return ag.send(gateway, 'POST', '/ag-ui', { threadId, runId: 'r', messages, state });
}
const run = async (...given) => ag.readUntil(ag.eventsOf(await post(...given)));

it('lets go of idle AG-UI threads, and stops one that outgrows the heap alone', async (t) => {
  const gateway = await start(t);
  const say = (megabytes) => [['count', '', megabytes * 2, { padding: MB / 2 }]];
  await run(gateway, 'small', [['say', 'Hello']]);
  for (let thread = 0; thread < 7; thread++) {
    assert.equal((await run(gateway, `t${thread}`, say(10))).at(-1).type, 'RUN_FINISHED');
  }
  const { code, message } = (await run(gateway, 'large', say(60))).at(-1);
  assert.equal(code, 'thread-too-large');
  assert.match(message, /--max-old-space-size/);
  for (const thread of ['small', 't0']) {
    assert.equal(ag.textIn(await run(gateway, thread, [['report', 'prompts']])), '2');
  }
});

it('refuses prompts once those that wait, on sockets long gone, have their share', async (t) => {
  const gateway = await start(t);
  const first = await Wire.open(gateway);
  const parked = [];
  while (parked.length < 20) parked.push(await first.create());
  let wire, refusal;
  for (const sessionId of parked) {
    if (refusal) break;
    wire = await Wire.open(gateway, { id: first.id });
    await wire.load(sessionId);
    refusal = await Promise.race([
      wire.prompt([['ask'], ['say', 'x'.repeat(3 * MB)]]).catch((error) => error),
      until(() => refusal ?? wire.all('session/request_permission')[0]).then(() => undefined),
    ]);
  }
  assert.equal(refusal.data.problem.code, 'too-many-requests');
  assert.equal((await post(gateway, 't', [['say', 'x'.repeat(MB)]])).status, 429);

  for (const sessionId of parked) {
    await wire.request('session/resume', { sessionId, cwd: '.' });
    await wire.request('session/close', { sessionId });
  }
  await wire.create();
  assert.equal((await wire.prompt([['say', 'x'.repeat(MB)]])).stopReason, 'end_turn');
});

it('keeps no ended prompt, long title or large input of its open conversations', async (t) => {
  const wire = await Wire.open(await start(t));
  const long = 'x'.repeat(2 * MB);
  const call = { sessionUpdate: 'tool_call', toolCallId: 'c', title: 'Write', rawInput: { long } };
  for (let count = 0; count < 20; count++) {
    await wire.create();
    const steps = [{ sessionUpdate: 'session_info_update', title: long }, call];
    await Promise.race([wire.prompt(steps.map((update) => ['update', update])), wire.closed]);
    assert.equal(wire.socket.readyState, wire.socket.OPEN);
    wire.messages.length = 0;
  }
  const { sessions } = await wire.request('session/list');
  assert.deepEqual(new Set(sessions.map(({ title }) => title.length)), new Set([1000]));
});

it('counts the request that opened a conversation until that is closed', async (t) => {
  const wire = await Wire.open(await start(t));
  const setup = { configOptions: 'x'.repeat(4 * MB) };
  const opened = [];
  await assert.rejects(async () => {
    while (opened.length < 40) opened.push(await wire.create(setup));
  }, /at their limit of/);
  for (const sessionId of opened) await wire.request('session/close', { sessionId });
  assert.ok(await wire.create(setup));
});

it('counts the options that an agent gives a conversation until that is closed', async (t) => {
  const wire = await Wire.open(await start(t));
  const configOptions = [{ id: 'model', name: '$LARGE', type: 'select', options: [] }];
  const step = [
    'large',
    2,
    '.',
    'update',
    { sessionUpdate: 'config_option_update', configOptions },
  ];
  const opened = [];
  await assert.rejects(async () => {
    while (opened.length < 200) {
      opened.push(await wire.create());
      await wire.prompt([step]);
      wire.messages.length = 0;
    }
  }, /at their limit of/);
  await assert.rejects(wire.create(), /at their limit of/);
  for (const sessionId of opened) await wire.request('session/close', { sessionId });
  assert.ok(await wire.create());
});

it('counts the body of an AG-UI run until its stream ends', async (t) => {
  const gateway = await start(t);
  const gate = join(tempFolder(), 'open');
  const state = { values: Array(200_000).fill({}) };
  const responses = [];
  for (const thread of ['a', 'b', 'c']) {
    responses.push(await post(gateway, thread, [['await', gate]], state));
  }
  assert.deepEqual(
    responses.map(({ status }) => status),
    [200, 200, 429],
  );
  writeFileSync(gate, '');
  await Promise.all(responses.map((response) => response.text()));
  assert.equal((await run(gateway, 'c', [['say', 'Now']], state)).at(-1).type, 'RUN_FINISHED');
});
