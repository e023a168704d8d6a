// Limits for each user, the operator's hooks, signing out, and instructions.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { WebSocket } from 'ws';
import { createGateway } from '../../../src/entries/gateway.ts';
import { takeFromWindow } from '../../../src/gateway/operator/window.ts';
import { FileStore } from '../../../src/gateway/store/files/file-store.ts';
import { createClient } from '../../../src/session/client.ts';
import { openThread } from '../../fixtures/ag-ui/harness.js';
import * as harness from '../../fixtures/gateway/harness.js';
import { startGateway } from '../../support/gateway.js';
import { outline, when } from '../../support/session.js';
import { until } from '../../support/until.js';

const { hasProblem, isAlive, PROBLEM, script, scriptedAgent, tempFolder, Wire } = harness;
const byToken = (_, token) => ({ id: token });

async function start(t, options, ...flags) {
  const agent = scriptedAgent(...flags);
  const gateway = await startGateway({ agents: { a: agent.config }, ...options });
  t.after(gateway.close);
  return Object.assign(gateway, { agent });
}

async function talk(gateway, options, setup) {
  const wire = await Wire.open(gateway, options);
  await wire.create(setup);
  return wire;
}

describe('limits for each user', { concurrency: true }, () => {
  it('counts prompts across routes and gateways, once each, and says when to retry', async (t) => {
    const authenticate = (_, id) => ({ id, limits: id === 'vip' ? { promptsPerHour: 0 } : {} });
    const options = { authenticate, limits: { promptsPerHour: 2 }, dataDir: tempFolder() };
    const [one, two] = await Promise.all([start(t, options), start(t, options)]);
    const [ann, vip] = await Promise.all(['ann', 'vip'].map((token) => talk(one, { token })));
    await ann.prompt([['say', 'a']], 'first');
    await ann.prompt([['say', 'a']], 'first');
    const thread = openThread({ ...two, token: 'ann' });
    assert.equal((await thread.say(script(['say', 'b']))).at(-1).type, 'RUN_FINISHED');

    const { data } = await ann.prompt([['say', 'c']]).catch((error) => error);
    assert.equal(data.problem.code, 'prompt-limit');
    assert.match(data.problem.message, /2 prompts an hour/);
    assert.match(data.problem.remedy, /in (59|60) minutes/);
    assert.ok(Date.parse(data.problem.retryAt) > Date.now() + 3_500_000);
    assert.equal((await thread.say(script(['say', 'd']))).at(-1).code, 'prompt-limit');
    await assert.rejects(
      ann.request('_test/echo', { sessionId: ann.sessionId }),
      hasProblem('method-not-allowed'),
    );
    assert.equal(one.agent.count('session/prompt') + two.agent.count('session/prompt'), 2);
    for (let i = 0; i < 3; i++) await vip.prompt([]);
  });

  it('frees each use of a window once its period has passed', async (t) => {
    const store = new FileStore(tempFolder());
    t.after(() => store.close());
    const documents = store.documents('limits', 'ann');
    const take = (limit) => takeFromWindow(documents, 'w', limit, 600_000);
    const now = Date.now();
    const uses = [700_000, 500_000, 100_000].map((age) => [now - age, 1]);
    await documents.update('w', () => ({ version: 1, uses }));
    assert.deepEqual([await take(1), await take(2)], [now + 500_000, now + 100_000]);
    const answers = await Promise.all([take(4), take(4), take(4)]);
    assert.deepEqual(answers, [undefined, undefined, now + 100_000]);
  });

  it('counts processes across gateways, and reuses one whose page has left', async (t) => {
    const limits = { maxProcessesPerUser: 1 };
    const options = { authenticate: byToken, limits, dataDir: tempFolder() };
    const [one, two] = await Promise.all([start(t, options), start(t, options)]);
    const first = await talk(one, { token: 'ann' });
    for (const gateway of [one, two]) {
      await assert.rejects(Wire.open(gateway, { token: 'ann' }), hasProblem('process-limit'));
    }
    await Wire.open(one, { token: 'bob' });
    await first.cut();
    await until(() => Wire.open(one, { token: 'ann' }).catch(() => undefined));
    await until(() => !isAlive(one.agent.pids()[0]));
  });

  it('stops a turn at the storage limit, and takes prompts again after a deletion', async (t) => {
    const gateway = await start(t, { limits: { maxBytesPerUser: 50_000 } });
    const wire = await talk(gateway);
    const full = wire.sessionId;
    const flood = ['count', 'x', 2000, { padding: 1000 }];
    await assert.rejects(wire.prompt([flood]), hasProblem('storage-limit'));
    assert.ok(wire.text.length > 30_000 && wire.text.length < 50_000, `${wire.text.length}`);
    await wire.create();
    await assert.rejects(wire.prompt([['say', 'x'.repeat(2000)]]), hasProblem('storage-limit'));
    await wire.request('session/delete', { sessionId: full });
    await wire.prompt([['say', 'x'.repeat(2000)]]);
  });

  it('stops a turn at its time limit, by force if need be', async (t) => {
    const ends = [];
    const gateway = await start(t, {
      limits: { maxTurnMs: 100, graceMs: 1000 },
      onTurnEnd: (e) => ends.push(e),
    });
    const wire = await talk(gateway);
    await assert.rejects(wire.prompt([['hang']]), hasProblem('turn-too-long'));
    await assert.rejects(wire.prompt([['freeze']]), hasProblem('turn-too-long'));
    await until(() => !isAlive(gateway.agent.pids()[0]));
    assert.deepEqual(
      ends.map(({ stopReason, problem }) => `${stopReason} ${problem.code}`),
      Array(2).fill('cancelled turn-too-long'),
    );
  });
});

describe('the operator’s hooks', { concurrency: true }, () => {
  it('refuse a prompt before it is stored, and hear once of each turn', async (t) => {
    const [prompts, ends] = [[], []];
    const gateway = await start(t, {
      authenticate: () => ({ id: 'ann', plan: 'pro' }),
      async onPrompt(event) {
        prompts.push(event);
        if (event.prompt[0].text.includes('rude')) throw new Error('Please be kind');
      },
      onTurnEnd(turn) {
        ends.push(turn);
        throw new Error('The billing service is down.');
      },
    });
    const wire = await talk(gateway, { token: 'any' });
    const { data } = await wire.prompt([['say', 'rude']]).catch((error) => error);
    assert.deepEqual(
      [data.problem.code, data.problem.message],
      ['prompt-refused', 'Please be kind.'],
    );
    assert.deepEqual(wire.all(harness.TURN), []);

    const cost = { amount: 0.5, currency: 'USD' };
    const context = ['update', { sessionUpdate: 'usage_update', used: 5, size: 9, cost }];
    for (let i = 0; i < 2; i++) await wire.prompt([context, ['spend', { totalTokens: 7 }]], 'same');
    await assert.rejects(wire.prompt([['exit', 'bye', 1]]), hasProblem('agent-exited'));
    await until(() => ends.length === 2);
    const user = { id: 'ann', plan: 'pro' };
    assert.equal(prompts.length, 3);
    assert.deepEqual([prompts[0].user, prompts[0].sessionId], [user, wire.sessionId]);
    const [done, crashed] = ends;
    assert.deepEqual(
      [done.user, done.sessionId, done.stopReason],
      [user, wire.sessionId, 'end_turn'],
    );
    assert.deepEqual(done.usage, { used: 5, size: 9, cost, totalTokens: 7 });
    assert.deepEqual([crashed.stopReason, crashed.problem.code], ['error', 'agent-exited']);
  });

  it('must be functions, and a policy must be well formed', () => {
    assert.throws(() => createGateway({ onPrompt: 'yes' }), /onPrompt: must be a function/);
    const policy = [{ decision: 'deny', kinds: 'execute' }];
    assert.throws(() => createGateway({ policy }), /policy\[0\]\.kinds: unknown key/);
  });
});

describe('signing out', { concurrency: true }, () => {
  const relayOf = (gateway, options) =>
    new Wire({ ...gateway, acpUrl: `${gateway.acpUrl}/mcp` }, options).opened;

  it('ends one user’s sockets, turns and runs at once', async (t) => {
    const gateway = await start(t, { authenticate: byToken });
    const [ann, bob] = await Promise.all(['ann', 'bob'].map((token) => talk(gateway, { token })));
    const silent = await new Wire(gateway, { token: 'ann' }).opened;
    const relay = await relayOf(gateway, { token: 'ann', id: ann.id });
    void ann.prompt([['hang']]).catch(() => {});
    const run = openThread({ ...gateway, token: 'ann' }).say(script(['hang']));
    await until(() => gateway.agent.count('session/prompt') === 2);

    await gateway.disconnect('ann');
    assert.equal(gateway.agent.pids().filter(isAlive).length, 1);
    assert.deepEqual(
      await Promise.all([ann.closed, silent.closed, relay.closed]),
      [4000, 4000, 4000],
    );
    assert.equal((await ann.first(PROBLEM)).params.code, 'signed-out');
    assert.equal((await run).at(-1).code, 'signed-out');
    await bob.prompt([]);
  });

  it('closes the sockets of a token that is refused later, and ends its turn', async (t) => {
    const valid = new Set(['old']);
    const authenticate = (_, token) => valid.has(token) && { id: 'ann' };
    const gateway = await start(t, {
      authenticate,
      limits: { reauthenticateMs: 20, graceMs: 600 },
    });
    const wire = await talk(gateway, { token: 'old' });
    const relay = await relayOf(gateway, { token: 'old', id: wire.id });
    void wire.prompt([['hang']]);
    await until(() => gateway.agent.count('session/prompt'));
    valid.clear();
    assert.equal(await wire.closed, 4001);
    await relay.closed;
    await until(() => !isAlive(gateway.agent.pids()[0]));
  });

  it('closes a socket whose token has come to name another user', async (t) => {
    let id = 'ann';
    const gateway = await start(t, {
      authenticate: () => ({ id }),
      limits: { reauthenticateMs: 20 },
    });
    const wire = await talk(gateway, { token: 'shared' });
    id = 'bob';
    await until(() => wire.socket.readyState === wire.socket.CLOSED);
    assert.equal(await wire.closed, 4001);
  });

  it('lets a client with a token function go on, with its turn and its relay', async (t) => {
    let [token, checks] = ['one', 0];
    const authenticate = (_, given) => given === token && (checks++, { id: 'ann' });
    const gateway = await start(t, { authenticate, limits: { reauthenticateMs: 50 } });
    const client = createClient({ url: gateway.acpUrl, token: () => token, WebSocket });
    t.after(() => client.close());
    const session = await client.newSession();
    const relay = await relayOf(gateway, { token, id: client.connectionId });
    const file = join(tempFolder(), 'go');
    const turn = session.prompt(script(['say', 'a'], ['await', file], ['say', 'b']));
    await when(session, ({ timeline }) => timeline.length === 2);
    [token, checks] = ['two', 0];
    await until(() => checks > 6);
    writeFileSync(file, '');
    assert.equal(await turn, 'end_turn');
    assert.deepEqual(outline(session.getSnapshot()).slice(1), ['agent: ab', 'end: end_turn']);
    relay.socket.send('{}');
    await until(() => relay.messages.length === 1);
  });
});

describe('instructions and mode', { concurrency: true }, () => {
  const systemPrompt = { mode: 'append', content: [{ type: 'text', text: 'Of the page.' }] };
  const options = { instructions: 'Of the site.', mode: 'plan' };

  it('go as a system prompt to an agent that takes one, also after a restart', async (t) => {
    const gateway = await start(t, options, '--system-prompt', '--store', tempFolder());
    const wire = await talk(gateway, {}, { systemPrompt });
    const expected = [{ type: 'text', text: 'Of the site.\n\nOf the page.' }];
    assert.deepEqual((await wire.value(['report', 'setup'])).systemPrompt.content, expected);
    assert.deepEqual(await wire.value(['report', 'added']), []);
    await assert.rejects(wire.prompt([['exit', '', 1]]));
    const next = await Wire.open(gateway);
    await next.load(wire.sessionId);
    assert.deepEqual((await next.value(['report', 'setup'])).systemPrompt.content, expected);
  });

  it('go with the first prompt to any other, and stay out of the journal', async (t) => {
    const gateway = await start(t, options);
    const wire = await Wire.open(gateway);
    const answer = await wire.request('session/new', { cwd: '.', systemPrompt });
    wire.sessionId = answer.sessionId;
    assert.equal(answer.modes.currentModeId, 'plan');
    assert.equal(gateway.agent.count('session/set_mode'), 1);
    const [block] = await wire.value(['report', 'added']);
    assert.match(block.text, /Of the site\.\n\nOf the page\./);
    assert.deepEqual(await wire.value(['report', 'added']), []);
    assert.equal(wire.messages.filter((m) => JSON.stringify(m).includes('Of the')).length, 1);
  });
});
