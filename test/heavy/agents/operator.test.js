// What the operator decides, with each real agent, through the headless client.
import assert from 'node:assert/strict';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { WebSocket } from 'ws';
import { createAppHost } from '../../../src/apps/host.ts';
import { choicesOf } from '../../../src/session/choices.ts';
import { createClient } from '../../../src/session/client.ts';
import { say, serveScripted } from '../../fixtures/mcp/scripted.js';
import { startGateway } from '../../support/gateway.js';
import { outline, withCode } from '../../support/session.js';
import { agentConfig, chosenAgents } from './harness/agents.js';
import { startModel } from './harness/model.js';
import { TOOLS } from './harness/tools.js';

const [OF_SITE, OF_PAGE] = ['The site sells kites.', 'This page is about string.'];
const SYSTEM = {
  claude: (body) => body.system,
  codex: (body) => body.input.filter(({ role }) => role === 'developer'),
};
const MODES = {
  opencode: { first: 'plan' },
  claude: { first: 'plan', unasking: 'acceptEdits' },
  gemini: { first: 'plan', unasking: 'yolo' },
  codex: { first: 'workspace-write', unasking: 'agent-full-access' },
};

function suite(name) {
  const [cleanups, turns, ran] = [[], [], []];
  let model, gateway, client, session, mode;
  const lastRequest = (cue) =>
    model.requests.findLast(({ body }) => body.includes(cue) && body.includes('wipe'));

  function connect() {
    client = createClient({ url: gateway.acpUrl, token: 'ann', WebSocket, policy: 'allow' });
    const apps = createAppHost({ client, WebSocket });
    cleanups.push(client.close, () => apps.close());
  }

  before(async () => {
    const home = mkdtempSync(join(tmpdir(), `acp-${name}-`));
    model = await startModel();
    // Claude would otherwise keep them behind its tool search.
    const _meta = { 'anthropic/alwaysLoad': true };
    const tools = ['find', 'wipe'].map((name) => ({
      name,
      inputSchema: { type: 'object' },
      _meta,
    }));
    const crm = await serveScripted(
      { after: (cleanup) => cleanups.push(cleanup) },
      {
        'tools/list': () => ({ tools }),
        'tools/call': ({ name }) => (ran.push(name), say('Found')),
      },
      { modern: true },
    );
    gateway = await startGateway({
      agents: { [name]: agentConfig(name, model, home) },
      mcpServers: { crm: { url: crm.url } },
      instructions: OF_SITE,
      policy: [
        { decision: 'deny', kind: 'execute' },
        { decision: 'deny', server: 'crm', name: 'wipe' },
      ],
      authenticate: () => ({ id: 'ann', mode }),
      onTurnEnd: (turn) => turns.push(turn),
      limits: { reauthenticateMs: 0 },
    });
    cleanups.push(gateway.close, model.close, () => rmSync(home, { recursive: true, force: true }));
    connect();
    session = await client.newSession({ instructions: OF_PAGE });
  });

  after(async () => {
    client.close();
    for (const cleanup of cleanups) await cleanup();
  });

  test('instructions reach the model, and are not shown', async () => {
    model.on('First words', { say: 'Hello.' });
    await session.prompt('First words');
    const { body } = lastRequest('First words');
    const told = JSON.stringify(SYSTEM[name]?.(JSON.parse(body)) ?? body);
    assert.ok(told.includes(OF_SITE) && told.includes(OF_PAGE));
    const state = session.getSnapshot();
    assert.deepEqual(
      outline(state).filter((line) => line.startsWith('user')),
      ['user: First words'],
    );
    assert.doesNotMatch(JSON.stringify([state.timeline, state.title]), /kites|string\./);
    assert.deepEqual([turns.length, turns[0].stopReason], [1, 'end_turn']);
    assert.equal(typeof turns[0].usage.totalTokens, 'number');
  });

  test('the policy stops a command and a tool that the page allows', async () => {
    const file = join(gateway.cwd, 'made');
    const scripts = {
      Shell: TOOLS[name].shell(`touch ${file}`),
      Wipe: { tool: 'wipe' },
      Find: { tool: 'find' },
    };
    for (const [cue, call] of Object.entries(scripts)) {
      model.on(`${cue} now`, { calls: [call] });
      await session.prompt(`${cue} now`);
    }
    const notices = session
      .getSnapshot()
      .timeline.filter(({ title }) => /policy denied/.test(title));
    assert.equal(notices.length, 2, outline(session.getSnapshot()).join('\n'));
    assert.deepEqual([existsSync(file), ran], [false, ['find']]);
    const { unasking } = MODES[name];
    if (unasking) await assert.rejects(session.setMode(unasking), /acts without asking/);
  });

  if (name === 'gemini') {
    test('a model can be picked', async () => {
      await choicesOf(session, 'model').choose('gemini-3-flash-preview');
      assert.equal(choicesOf(session, 'model').current, 'gemini-3-flash-preview');
      await session.prompt('Other model');
      assert.match(lastRequest('Other model').path, /flash/);
    });
  }

  test('instructions outlast the process, and a new conversation has its mode', async () => {
    await gateway.disconnect('ann');
    mode = MODES[name].first;
    connect();
    const loaded = await client.loadSession(session.id);
    await loaded.prompt('Later words');
    const { body } = lastRequest('Later words');
    assert.ok(body.includes(OF_SITE) && body.includes(OF_PAGE));
    assert.doesNotMatch(JSON.stringify(loaded.getSnapshot().timeline), /kites/);
    if (name === 'gemini') assert.match(lastRequest('Later words').path, /flash/);
    assert.equal(choicesOf(await client.newSession(), 'mode').current, mode);
  });

  if (name === 'gemini') {
    test('a key from the page signs the agent in, and is not stored', async (t) => {
      const config = agentConfig(name, model, join(gateway.cwd, 'keyless'));
      config.args = config.args.filter((arg) => !arg.startsWith('GEMINI_API_KEY='));
      const keyless = await startGateway({ agents: { gemini: config } });
      const own = createClient({ url: keyless.acpUrl, token: keyless.token, WebSocket });
      t.after(() => (own.close(), keyless.close()));
      await assert.rejects(own.newSession(), withCode('auth-required'));
      await own.authenticate('gemini-api-key', { apiKey: 'dummy-from-the-page' });
      assert.equal(await (await own.newSession()).prompt('First words'), 'end_turn');
      const files = readdirSync(keyless.dataDir, { recursive: true, withFileTypes: true });
      const stored = files
        .filter((file) => file.isFile())
        .map((file) => readFileSync(join(file.parentPath, file.name), 'utf8'));
      assert.match(stored.join(), /First words/);
      assert.doesNotMatch(stored.join(), /from-the-page/);
    });
  }

  test('each sign-in method can be shown', () => {
    const needs = client.getSnapshot().authMethods.flatMap(({ _meta }) => Object.keys(_meta ?? {}));
    assert.ok(needs.includes(['gemini', 'codex'].includes(name) ? 'api-key' : 'terminal-auth'));
  });
}

for (const { name, title, skip } of chosenAgents()) {
  describe(`${title}, under an operator`, { skip, timeout: 900_000 }, () => suite(name));
}
