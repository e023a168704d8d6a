import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync, statSync } from 'node:fs';
import { getPriority } from 'node:os';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { setTimeout as delay } from 'node:timers/promises';
import { pino } from 'pino';
import {
  AGENT,
  hasProblem,
  isAlive,
  PERMISSION,
  PROBLEM,
  scriptedAgent,
  tempFolder,
  Wire,
} from '../../fixtures/gateway/harness.js';
import { startGateway } from '../../support/gateway.js';
import { until } from '../../support/until.js';

async function start(t, limits, agent = scriptedAgent(), options = {}) {
  const gateway = await startGateway({ agents: { a: agent.config }, limits, ...options });
  t.after(gateway.close);
  return { gateway, agent };
}

const ended = (pid) => until(() => !isAlive(pid), `the end of process ${pid}`);

describe('processes and limits', { concurrency: 4 }, () => {
  it('ends the whole group when npx wraps an agent that ignores stdin and SIGTERM', async (t) => {
    const agent = scriptedAgent('--stubborn');
    const line = [process.execPath, ...agent.config.args].map((word) => `"${word}"`).join(' ');
    const env = { npm_config_cache: tempFolder(), npm_config_update_notifier: 'false' };
    const config = { command: 'npx', args: ['--offline', '--call', line], env, cwd: tempFolder() };
    const { gateway } = await start(t, { graceMs: 50 }, { config });
    const wire = await Wire.open(gateway);
    assert.ok(isAlive(agent.pids()[0]));
    await wire.cut();
    await ended(agent.pids()[0]);
  });

  for (const [config, code, pattern, limits] of [
    [{ command: 'no-such-agent' }, 'agent-not-found', /"no-such-agent" was not found/],
    [
      { preset: 'gemini', env: { PATH: tempFolder() } },
      'agent-not-found',
      /npm install -g @google/,
    ],
    [{ command: AGENT }, 'agent-not-started', /EACCES/],
    [{ command: 'sh', args: ['-c', 'echo No key >&2; exit 2'] }, 'agent-exited', /code 2.*No key/],
    [{ command: 'sleep', args: ['60'] }, 'agent-timeout', /limits\.startMs/, { startMs: 1500 }],
  ]) {
    it(`reports ${code} for ${config.command?.split('/').at(-1) ?? config.preset}`, async (t) => {
      const { gateway } = await start(t, limits, { config });
      const wire = await new Wire(gateway).opened;
      await assert.rejects(wire.initialize(), hasProblem(code));
      assert.equal(await wire.closed, 4000);
      assert.match(
        JSON.stringify((await wire.first(PROBLEM)).params).replaceAll('\\', ''),
        pattern,
      );
    });
  }

  it('lowers the priority of agents only where users share the gateway', async (t) => {
    for (const [options, niceness] of [
      [{}, getPriority()],
      [{ authenticate: (_, id) => ({ id }) }, Math.max(10, getPriority())],
    ]) {
      const { gateway, agent } = await start(t, {}, undefined, options);
      await Wire.open(gateway, { token: gateway.token ?? 'ann' });
      assert.equal(getPriority(agent.pids()[0]), niceness);
    }
  });

  it('starts an agent with its socket if asked, but in no one’s place', async (t) => {
    const { gateway, agent } = await start(t, { maxProcesses: 1 });
    const early = () => new Wire(gateway, { query: { start: 'early' } }).opened;
    const first = await early();
    await until(() => agent.pids().length === 1);
    const second = await early();
    await second.request('_acp-elements/ping');
    await first.initialize();
    assert.equal(agent.pids().length, 1);
    await assert.rejects(second.initialize(), hasProblem('too-many-processes'));
  });

  it('stops an early agent that nobody initializes, or whose place is needed', async (t) => {
    for (const limits of [{ graceMs: 50 }, { maxProcesses: 1 }]) {
      const lines = [];
      const log = pino({}, { write: (line) => lines.push(JSON.parse(line)) });
      const { gateway } = await start(t, limits, undefined, { log });
      await new Wire(gateway, { query: { start: 'early' } }).opened;
      if (limits.maxProcesses) await Wire.open(gateway);
      const { pid } = await until(() => lines.find(({ msg }) => msg === 'agent started'));
      await ended(pid);
    }
  });

  it('fails the turn of a page that stays away past the grace period', async (t) => {
    const { gateway, agent } = await start(t, { graceMs: 50 });
    const wire = await Wire.open(gateway);
    await wire.create();
    void wire.prompt([['ask']]);
    await wire.first(PERMISSION);
    await wire.cut();
    await ended(agent.pids()[0]);
    const again = await Wire.open(gateway, { id: wire.id });
    await again.load(wire.sessionId);
    assert.equal((await again.turnEnd()).problem.code, 'abandoned');
  });

  it('does not keep a process that no one can return to', async (t) => {
    const { gateway, agent } = await start(t, {});
    await (await Wire.open(gateway, { id: null })).cut();
    await ended(agent.pids()[0]);
  });

  it('stops an idle agent, but not during a turn', async (t) => {
    const { gateway, agent } = await start(t, { idleMs: 1000 });
    const wire = await Wire.open(gateway);
    await wire.create();
    await wire.prompt([['count', 'n', 3, { pauseMs: 450 }]]);
    const pinging = setInterval(() => wire.request('_acp-elements/ping'), 50);
    await wire.closed.finally(() => clearInterval(pinging));
    assert.equal((await wire.first(PROBLEM)).params.code, 'idle');
    await ended(agent.pids()[0]);
  });

  it('at the process limit evicts one that is idle and has no page, or else refuses', async (t) => {
    const { gateway, agent } = await start(t, { maxProcesses: 1 });
    const refused = () => assert.rejects(Wire.open(gateway), /limit of 1 .*limits\.maxProcesses/);
    const wire = await Wire.open(gateway);
    await refused();
    await wire.create();
    void wire.prompt([['ask']]);
    await wire.first(PERMISSION);
    await wire.cut();
    await refused();

    const again = await Wire.open(gateway, { id: wire.id });
    await again.load(wire.sessionId);
    again.allow(await again.first(PERMISSION));
    await again.turnEnd();
    await again.cut();
    await until(() => Wire.open(gateway).catch(() => false));
    await ended(agent.pids()[0]);
    assert.equal(agent.pids().length, 2);
  });

  it('counts a page that uses only MCP servers, on a gateway without agents too', async (t) => {
    const { gateway } = await start(t, { maxProcesses: 1 }, undefined, { agents: {} });
    const relay = { ...gateway, acpUrl: `${gateway.acpUrl}/mcp` };
    const first = await new Wire(relay).opened;
    const [code, reason] = await once(new Wire(relay).socket, 'close');
    assert.equal(code, 4000);
    assert.match(String(reason), /limits\.maxProcesses/);
    await gateway.close();
    assert.equal(await first.closed, 1012);
  });

  it('skips noise, answers nonsense, and names the message limit', async (t) => {
    const logged = [];
    const log = pino({}, { write: (line) => logged.push(JSON.parse(line)) });
    const { gateway } = await start(t, { maxMessageBytes: 4096 }, undefined, { log });
    const wire = await new Wire(gateway).opened;
    await assert.rejects(wire.create(), /initialize must come first/);
    await wire.initialize();
    await wire.create();
    await wire.prompt([
      ['print', 'Loading…\r\n\n42\nnull\n{"level":30}\n'],
      ['say', 'fine'],
    ]);
    assert.equal(wire.text, 'fine');
    const noise = logged.flatMap(({ line }) => line?.trim() ?? []);
    assert.deepEqual(noise, ['Loading…', '42', 'null', '{"level":30}']);

    for (const text of ['{', '[]', 'null']) wire.socket.send(text);
    await assert.rejects(wire.prompt([['say', 'x'.repeat(4096)]]), /limits\.maxMessageBytes/);
    assert.equal(wire.messages.filter(({ id }) => id === null).length, 3);
    const flood = wire.prompt([['count', 'n', 1, { padding: 4096 }]]);
    await assert.rejects(flood, hasProblem('message-too-large'));

    const huge = await new Wire(gateway).opened;
    huge.socket.send('x'.repeat(10_000));
    assert.equal(await huge.closed, 1009);
  });

  it('holds back the agent of a slow reader, and loses nothing', async (t) => {
    const { gateway, agent } = await start(t, { maxBufferedBytes: 65_536 });
    const [total, padding] = [600, 100_000];
    const journaled = () =>
      readdirSync(gateway.dataDir, { recursive: true })
        .map((name) => statSync(join(gateway.dataDir, name)).size)
        .reduce((sum, size) => sum + size);
    const wire = await Wire.open(gateway);
    await wire.create();
    const turn = wire.prompt([['count', 'n', total, { padding }]]);
    wire.socket.pause();
    await until(async () => {
      const before = journaled();
      await delay(300);
      return before > padding && journaled() === before;
    }, 'the journal to stop growing');
    assert.ok(journaled() < (total * padding) / 2);
    assert.equal(agent.count('counted'), 0);
    wire.socket.resume();
    await turn;
    assert.deepEqual(
      wire.chunks.map((text) => parseInt(text.slice(1))),
      [...Array(total).keys()],
    );
  });

  it('drops a socket that answers no pings', async (t) => {
    const { gateway } = await start(t, { heartbeatMs: 20 });
    const silent = await new Wire(gateway, { socket: { autoPong: false } }).opened;
    assert.equal(await silent.closed, 1006);
  });
});
