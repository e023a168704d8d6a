import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { fileURLToPath } from 'node:url';
import { client } from '@agentclientprotocol/sdk';
import { createWebSocketStream } from '@agentclientprotocol/sdk/experimental/ws-client';
import { WebSocket } from 'ws';
import {
  http,
  isAlive,
  runCli,
  script,
  scriptedAgent,
  serve,
  tempFolder,
  Wire,
} from '../../fixtures/gateway/harness.js';
import { until } from '../../support/until.js';

const TIME_SERVER = fileURLToPath(
  new URL(
    '../../../node_modules/@modelcontextprotocol/server-basic-vanillajs/dist/index.js',
    import.meta.url,
  ),
);

async function serveAgent(t, { config }, args = [], options) {
  const run = await serve([...args, '--', config.command, ...config.args], options);
  t.after(() => (run.child.kill(), run.exited));
  return run;
}

describe('the built command line', { concurrency: 3 }, () => {
  it('prints a snippet whose token lets in the WebSocket client of the SDK', async (t) => {
    const cwd = tempFolder();
    const run = await serveAgent(t, scriptedAgent(), ['--cwd', cwd]);
    assert.match(run.url, /^http:\/\/127\.0\.0\.1:\d+$/);
    const built = await http(/<script type="module" src="(.+?)"/.exec(run.stdout)[1]);
    assert.equal(built.headers['access-control-allow-origin'], '*');
    assert.match(built.headers['content-type'], /javascript/);
    for (const name of ['sandbox.html', 'sandbox']) {
      const { headers } = await http(`${run.url}/acp-elements/${name}`);
      assert.match(headers['content-security-policy'], /^sandbox /);
    }
    assert.equal(built.headers['cache-control'], 'no-cache');
    const chunkUrl = `${run.url}/acp-elements/${/base-[\w-]+\.js/.exec(built.text)[0]}`;
    const [packed, plain] = [await fetch(chunkUrl), await http(chunkUrl)];
    assert.equal(packed.headers.get('content-encoding'), 'gzip');
    assert.match(packed.headers.get('cache-control'), /immutable/);
    assert.equal(await packed.text(), plain.text);

    const said = [];
    const headers = { Authorization: `Bearer ${run.token}` };
    const connection = client({ name: 'plain' })
      .onNotification('session/update', ({ params }) => void said.push(params.update.content?.text))
      .onRequest('session/request_permission', () => ({
        outcome: { outcome: 'selected', optionId: 'yes' },
      }))
      .connect(createWebSocketStream(run.acpUrl, { WebSocket, headers }));
    const { agent } = connection;
    await agent.request('initialize', { protocolVersion: 1 });
    const { sessionId } = await agent.request('session/new', { cwd, mcpServers: [] });
    const prompt = [{ type: 'text', text: script(['say', 'May I? '], ['ask']) }];
    assert.deepEqual(await agent.request('session/prompt', { sessionId, prompt }), {
      stopReason: 'end_turn',
    });
    await until(() => said.join('') === 'May I? yes ');
    connection.close();

    const failed = runCli(['serve', '--port', new URL(run.url).port, '--', 'agent']);
    assert.equal(await failed.exited, 1);
    assert.match(failed.stderr, /Port \d+ is in use\.\nChoose another/);
    assert.ok(
      run.stderr
        .trim()
        .split('\n')
        .every((line) => JSON.parse(line).msg),
    );
  });

  for (const signal of ['SIGINT', 'SIGTERM']) {
    it(`ends a stubborn agent on ${signal}, and tells clients to come back`, async (t) => {
      const agent = scriptedAgent('--stubborn');
      const run = await serveAgent(t, agent, [], {
        env: { ACP_ELEMENTS_TOKEN: 'from-the-environment' },
      });
      const wire = await Wire.open(run, { token: 'from-the-environment' });
      run.child.kill(signal);
      assert.equal(await wire.closed, 1012);
      assert.equal(await run.exited, 0);
      await until(() => !isAlive(agent.pids()[0]), 'the end of the agent', 1000);
      assert.ok(!(run.stdout + run.stderr).includes('from-the-environment'));
    });
  }

  it('leaves no process and loses no update when it is killed', async (t) => {
    const agent = scriptedAgent('--stubborn', '--store', tempFolder());
    const options = { cwd: tempFolder(), env: { XDG_DATA_HOME: tempFolder() } };
    const run = await serveAgent(t, agent, [], options);
    const wire = await Wire.open(run);
    await wire.create();
    void wire.prompt([['count', 'n', 100_000, { pauseMs: 1 }]]);
    await until(() => wire.chunks.length > 20);
    run.child.kill('SIGKILL');
    await wire.closed;
    assert.ok(existsSync(join(options.env.XDG_DATA_HOME, 'acp-elements')));

    const again = await Wire.open(await serveAgent(t, agent, [], options));
    const { sessions } = await again.request('session/list');
    await again.load(sessions[0].sessionId);
    assert.ok(again.text.startsWith(wire.text));
    assert.equal((await again.turnEnd()).problem.code, 'gateway-stopped');
    assert.equal(await again.value(['report', 'prompts']), 2);
    await until(() => !isAlive(agent.pids()[0]));
  });

  it('has a doctor that says what works and what does not', async () => {
    const file = join(tempFolder(), 'config.json');
    const agent = scriptedAgent('--mcp', 'http');
    const config = {
      agents: { good: agent.config, missing: 'codex' },
      mcpServers: {
        time: { command: process.execPath, args: [TIME_SERVER, '--stdio'] },
        dead: { command: '/bin/sh', args: ['-c', 'echo No database >&2; exit 1'] },
      },
    };
    writeFileSync(file, JSON.stringify(config));
    const run = runCli(['doctor', '--config', file], { env: { PATH: tempFolder() } });
    assert.equal(await run.exited, 1);
    assert.match(run.stdout, /ok +agent good: scripted 1\.0\.0 .*\n.*HTTP tunnel/);
    assert.match(run.stdout, /FAIL +agent missing: .*not found\.\n.*npm install/);
    assert.match(run.stdout, /ok +server time: .*\n.*with an App: 1/);
    assert.match(run.stdout, /FAIL +server dead: [^]*No database/);
    assert.ok(!isAlive(agent.pids()[0]));
  });
});
