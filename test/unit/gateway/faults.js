import assert from 'node:assert/strict';
import { it } from 'node:test';
import fc from 'fast-check';
import { WebSocket } from 'ws';
import { createClient } from '../../../src/session/client.ts';
import { script, scriptedAgent, tempFolder } from '../../fixtures/gateway/harness.js';
import { startGateway } from '../../support/gateway.js';
import { until } from '../../support/until.js';

const SEED = 5;
const CLIENTS = 5;
const CUTS_EACH = 40;
const CHUNKS = 6;

/** A WebSocket that dies at a planned message, in either direction, before or after it passes. */
function faultySockets(plan) {
  const counts = { cuts: 0, passed: 0 };
  class FaultySocket extends WebSocket {
    #dead = false;

    #pass(deliver) {
      if (this.#dead) return;
      const fault = plan[counts.cuts];
      const due = fault && ++counts.passed >= fault.after;
      if (due) {
        this.#dead = true;
        Object.assign(counts, { cuts: counts.cuts + 1, passed: 0 });
      }
      if (!due || fault.delivered) deliver();
      if (due) setImmediate(() => this.terminate());
    }

    send(data) {
      this.#pass(() => super.send(data));
    }

    emit(name, ...rest) {
      if (name !== 'message') return super.emit(name, ...rest);
      this.#pass(() => super.emit(name, ...rest));
      return true;
    }
  }
  return { FaultySocket, counts };
}

const textOf = (session, role) =>
  session
    .getSnapshot()
    .timeline.filter((entry) => entry.role === role)
    .flatMap(({ content }) => content.map(({ text }) => text))
    .join('');

async function converse(gateway, faults) {
  const plan = [];
  const { FaultySocket, counts } = faultySockets(plan);
  const { acpUrl: url, token } = gateway;
  const client = createClient({ url, token, WebSocket: FaultySocket, policy: 'allow' });
  const toolRuns = [];
  client.provide({
    servers: async () => ['page'],
    async handle({ params }) {
      toolRuns.push(params.name);
      return { result: { ran: params.name } };
    },
  });
  try {
    const session = await client.newSession();
    plan.push(...faults);
    const expected = { user: '', agent: '', tools: [] };
    for (let turn = 0; counts.cuts < plan.length; turn++) {
      const numbers = (label) => Array.from({ length: CHUNKS }, (_, i) => `${label}${i} `).join('');
      const prompt = script(
        ['count', `a${turn}.`, CHUNKS],
        ['ask', `call${turn}`],
        ['count', `b${turn}.`, CHUNKS, { pauseMs: 1 }],
        ['call', `tool${turn}`],
      );
      assert.equal(await session.prompt(prompt), 'end_turn');
      expected.user += prompt;
      expected.agent += `${numbers(`a${turn}.`)}yes ${numbers(`b${turn}.`)}{"ran":"tool${turn}"}`;
      expected.tools.push(`tool${turn}`);
    }
    const [user, agent] = [textOf(session, 'user'), textOf(session, 'agent')];
    assert.deepEqual({ user, agent, tools: toolRuns }, expected);
    return { cuts: counts.cuts, turns: toolRuns.length };
  } finally {
    client.close();
  }
}

it('loses and doubles nothing when the socket is cut at 200 random points', async (t) => {
  const agent = scriptedAgent();
  const gateway = await startGateway({ agents: { a: agent.config } });
  t.after(gateway.close);
  const fault = fc.record({
    after: fc.noBias(fc.integer({ min: 1, max: 30 })),
    delivered: fc.boolean(),
  });
  const plans = fc.sample(fc.array(fault, { minLength: CUTS_EACH, maxLength: CUTS_EACH }), {
    seed: Number(process.env.FAULT_SEED ?? SEED),
    numRuns: CLIENTS,
  });
  const runs = await Promise.all(plans.map((plan) => converse(gateway, plan)));
  const total = (key) => runs.reduce((sum, run) => sum + run[key], 0);
  assert.equal(total('cuts'), 200);
  assert.equal(agent.count('session/prompt'), total('turns'));
  assert.equal(agent.count('started'), CLIENTS);
});

it('brings a client back by itself when the gateway restarts mid-turn', async (t) => {
  const agents = { a: scriptedAgent('--store', tempFolder()).config };
  const options = { agents, token: 'kept', cwd: tempFolder(), dataDir: tempFolder() };
  let gateway = await startGateway(options);
  const client = createClient({ url: gateway.acpUrl, token: 'kept', WebSocket });
  t.after(() => (client.close(), gateway.close()));
  const session = await client.newSession();
  const failed = assert.rejects(
    session.prompt(script(['say', 'one '], ['hang'])),
    /gateway stopped/,
  );
  await until(() => textOf(session, 'agent') === 'one ');
  await gateway.close();
  gateway = await startGateway({ ...options, port: new URL(gateway.url).port });
  await failed;
  await session.prompt(script(['report', 'prompts']));
  assert.equal(textOf(session, 'agent'), 'one 2');
});
