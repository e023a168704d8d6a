import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { pino } from 'pino';
import { WebSocket } from 'ws';
import { createClient } from '../../../src/session/client.ts';
import {
  hasProblem,
  isAlive,
  PROBLEM,
  script,
  scriptedAgent,
  tempFolder,
  Wire,
} from '../../fixtures/gateway/harness.js';
import { startGateway } from '../../support/gateway.js';
import { outline, when, withCode } from '../../support/session.js';
import { slowLink } from '../../support/slow-link.js';
import { until } from '../../support/until.js';

const PING = '_acp-elements/ping';
const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);

async function start(t, { limits, flags = [] } = {}) {
  const agent = scriptedAgent(...flags);
  const logged = [];
  const log = pino({}, { write: (line) => logged.push(line) });
  const gateway = await startGateway({ agents: { a: agent.config }, limits, log });
  t.after(gateway.close);
  return { gateway, agent, logged };
}

async function converse(gateway) {
  const wire = await Wire.open(gateway);
  await wire.create();
  return wire;
}

function connect(t, { acpUrl: url, token }) {
  const client = createClient({ url, token, WebSocket });
  t.after(() => client.close());
  return client;
}

const chunkLine = (sessionId, text) =>
  JSON.stringify({
    jsonrpc: '2.0',
    method: 'session/update',
    params: {
      sessionId,
      update: { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } },
    },
  });

describe('an agent or a client that misbehaves', { concurrency: 4 }, () => {
  it('refuses only the message of a client or an agent that is nested too deeply', async (t) => {
    const wire = await converse((await start(t)).gateway);
    const deep = nested(6000);
    wire.socket.send(`{"jsonrpc":"2.0","id":${deep},"method":"nothing"}`);
    wire.socket.send(`{"method":"_test/echo","params":{"a":${deep}},"id":"last"}`);
    wire.socket.send(`{"method":"_test/note","params":{"a":${deep}}}`);
    const allowed = JSON.parse(nested(254));
    assert.deepEqual(await wire.request('_test/echo', { allowed }), { allowed });
    assert.deepEqual(
      wire.messages.filter(({ error }) => error).map((m) => [m.id, m.error.data.problem.code]),
      [null, 'last', null].map((id) => [id, 'message-too-deep']),
    );

    const update = `{"sessionId":"${wire.sessionId}","update":{"rawInput":${deep}}}`;
    await wire.prompt([
      ['print', `{"method":"session/update","params":${update}}\n{"id":${deep},"method":"x"}\n`],
      ['say', 'fine'],
    ]);
    assert.equal(wire.text, 'fine');
    const notices = wire.all('session/update').flatMap((m) => m.params.update.description ?? []);
    assert.deepEqual(notices, ['A message is nested deeper than the limit of 256 levels.']);

    const asked = wire.value(['request', '_test/ask']);
    wire.socket.send(`{"id":${(await wire.first('_test/ask')).id},"result":${deep}}`);
    assert.equal((await asked).error.data.problem.code, 'message-too-deep');
  });

  it('refuses a message of too many values, or a long list of bad ones, by its id', async (t) => {
    const wire = await converse((await start(t)).gateway);
    const list = Array(1_000_001).fill(0);
    await assert.rejects(wire.request('_test/echo', { list }), /limit of 1000000 values/);
    const prompt = { sessionId: wire.sessionId, prompt: list.slice(-100_000) };
    await assert.rejects(wire.request('session/prompt', prompt), /prompt\[0\]/);
  });

  it('finds the messages among what a terminal program prints', async (t) => {
    const wire = await converse((await start(t)).gateway);
    const say = (text) => chunkLine(wire.sessionId, text);
    const lines = [
      `\ufeff${say('1')}\r`,
      `\x1b]0;{"title\x07\x1b[?25l${say('2')}\x1b[0m`,
      `⠋ 10%\r⠙ {50%\r${say('3')}${say('4')} done}`,
      `{"level":30,"sent":${say('quoted')}}`,
    ];
    await wire.prompt([['print', `${lines.join('\n')}\nNo newline: `]]);
    assert.equal(wire.text, '1234');
  });

  for (const [text, stream, limit] of [
    ['y\n', 'stdout', /20000 lines/],
    ['y\n', 'stderr', /64 MiB on stderr/],
  ]) {
    it(`stops an agent that prints to ${stream} without end, and logs little`, async (t) => {
      const { gateway, agent, logged } = await start(t);
      const wire = await converse(gateway);
      await assert.rejects(wire.prompt([['flood', text, stream]]), hasProblem('output-flood'));
      assert.match((await wire.first(PROBLEM)).params.message, limit);
      await until(() => !isAlive(agent.pids()[0]));
      assert.ok(logged.join('').length < 20_000);
    });

    it(`stops an MCP server that prints to ${stream} without end`, async (t) => {
      const args = ['-c', stream === 'stdout' ? 'yes' : 'yes >&2'];
      const logged = [];
      const gateway = await startGateway({
        agents: {},
        mcpServers: { loud: { command: 'sh', args } },
        log: pino({}, { write: (line) => logged.push(line) }),
      });
      t.after(gateway.close);
      const relay = await new Wire({ ...gateway, acpUrl: `${gateway.acpUrl}/mcp` }).opened;
      relay.send({ channel: 1, open: 'loud' });
      const clientInfo = { name: 'test', version: '1' };
      const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo };
      relay.send({ channel: 1, message: { jsonrpc: '2.0', id: 1, method: 'initialize', params } });
      const error = await until(() => relay.messages.find((m) => m.message?.error)?.message.error);
      assert.match(error.message, limit);
      assert.ok(logged.join('').length < 20_000);
    });
  }

  it('refuses a flood of open requests, and of waiting prompts', async (t) => {
    const { gateway } = await start(t);
    const wire = await converse(gateway);
    void wire.prompt([['hang']]);
    await until(() => wire.all('_acp-elements/turn').length);
    const waiting = Array.from({ length: 256 }, () => wire.prompt([]));
    await assert.rejects(wire.prompt([]), hasProblem('too-many-prompts'));
    wire.send({ method: 'session/cancel', params: { sessionId: wire.sessionId } });
    await Promise.all(waiting);
    assert.equal((await wire.prompt([])).stopReason, 'end_turn');

    for (let i = 0; i < 1024; i++) wire.request('_test/never').catch(() => {});
    await assert.rejects(wire.request('_test/never'), hasProblem('too-many-requests'));
    assert.deepEqual(await (await new Wire(gateway).opened).request(PING), {});
  });

  it('stops an agent that announces subagents without end', async (t) => {
    const wire = await converse((await start(t)).gateway);
    await assert.rejects(wire.prompt([['subagents', 10_000]]), /10000 sessions and subagents/);
  });

  it('is ended when it never answers session/new, and the next attempt has a new one', async (t) => {
    // A shell starts at once, so only session/new can be late. Its name is its process id.
    const hello = '{"id":0,"result":{"protocolVersion":1,"agentInfo":{"name":"%s"}}}';
    const args = ['-c', `read _; printf '${hello}\\n' $$; exec sleep 60`];
    const agents = { a: { command: 'sh', args } };
    const gateway = await startGateway({ agents, limits: { startMs: 2000 } });
    t.after(gateway.close);
    const client = connect(t, gateway);
    await assert.rejects(client.newSession(), /did not answer session\/new within 2 s/);
    const first = await when(client, (s) => s.problem?.code === 'agent-timeout' && s.agent.name);
    await until(() => !isAlive(Number(first)));
    await client.connect();
    assert.notEqual(client.getSnapshot().agent.name, first);
  });

  it('can be ended when it ignores a cancel, and the conversation goes on', async (t) => {
    const { gateway, agent } = await start(t, { flags: ['--store', tempFolder()] });
    const client = connect(t, gateway);
    const [session, other] = [await client.newSession(), await client.newSession()];
    const bystander = assert.rejects(other.prompt(script(['hang'])), withCode('agent-ended'));
    const frozen = session.prompt(script(['say', 'one'], ['freeze']));
    await until(() => session.getSnapshot().timeline.length === 2);
    await until(() => agent.count('session/prompt') === 2);
    session.cancel();
    assert.equal(session.getSnapshot().stopping, 'waiting');
    await session.endAgent();
    assert.equal(await frozen, 'cancelled');
    assert.equal(session.getSnapshot().stopping, undefined);
    assert.equal(await session.prompt(script(['say', 'two'])), 'end_turn');
    await bystander;
    assert.deepEqual(
      outline(session.getSnapshot()).filter((row) => !row.startsWith('user')),
      ['agent: one', 'end: cancelled', 'agent: two', 'end: end_turn'],
    );
    await until(() => !isAlive(agent.pids()[0]));
  });
});

// SLOW_LINK=real runs these at 512 kbit/s with the default heartbeat, which takes two minutes.
describe('a 3 MB message on a slow link', { concurrency: 4 }, () => {
  const real = process.env.SLOW_LINK === 'real';
  const LENGTH = 3_000_000;
  // Either way, the message takes longer than the three beats for which a socket may be silent.
  const [heartbeatMs, bytesPerSecond] = real ? [15_000, 62_000] : [800, 1_000_000];
  const slow = async (t) => {
    const link = await slowLink(
      (await start(t, { limits: { heartbeatMs } })).gateway,
      bytesPerSecond,
    );
    t.after(link.close);
    return link;
  };

  it('reaches the client', async (t) => {
    const link = await slow(t);
    const client = connect(t, link);
    const session = await client.newSession();
    await session.prompt(script(['count', '', 1, { padding: LENGTH }]));
    assert.equal(session.getSnapshot().timeline[1].content[0].text.length, LENGTH + 2);
    assert.equal(link.connections, 1);
  });

  it('is told from a dead link', async (t) => {
    const link = await slow(t);
    const client = connect(t, link);
    await client.connect();
    link.down = true;
    await when(client, ({ status }) => status === 'reconnecting');
  });

  it('leaves the client', async (t) => {
    const link = await slow(t);
    const client = connect(t, link);
    assert.deepEqual(await client.request('_test/length', { text: 'x'.repeat(LENGTH) }), {
      length: LENGTH,
    });
    assert.equal(link.connections, 1);
  });

  it('reaches a client without the extensions whole', async (t) => {
    const wire = await Wire.open(await slow(t), { instance: null });
    await wire.create();
    const dropped = wire.closed.then((code) => assert.fail(`closed with ${code}`));
    await Promise.race([wire.prompt([['count', '€', 1, { padding: LENGTH }]]), dropped]);
    assert.equal(wire.text, `€0 ${'.'.repeat(LENGTH)}`);
  });
});
