import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'node:test';
import { readInvocation } from '../../../src/gateway/cli/arguments.ts';
import { loadConfig } from '../../../src/gateway/config/load.ts';
import { toSettings } from '../../../src/gateway/config/settings.ts';
import { tempFolder } from '../../fixtures/gateway/harness.js';

function fileWith(content) {
  const file = join(tempFolder(), 'config.json');
  writeFileSync(file, content);
  return file;
}
const read = async (content) =>
  toSettings({ ...(await loadConfig(fileWith(content))), logLevel: 'silent' });
const plain = (value) => JSON.parse(JSON.stringify(value));

it('reads comments, trailing commas, a BOM, CRLF and variables', async () => {
  Object.assign(process.env, { TEST_KEY: 'a "quoted" $& key', TEST_PORT: '9000' });
  const settings = await read(
    `\uFEFF// Ours\r\n{ "$schema": "x", "port": "\${TEST_PORT}", /* two */ "agents": {
      "mine": { "command": "run", "args": ["--port", 80, "$\${KEPT}", "\${UNSET:-http://a}",],
                "env": { "KEY": "\${TEST_KEY}", "SAME": "<\${env:TEST_KEY}>" }, },
      "gemini": "gemini",
    }, "origins": ["HTTPS://Docs.Example:443/guide/"], }`,
  );
  assert.deepEqual(plain(settings.agents), [
    {
      name: 'mine',
      title: 'mine',
      command: 'run',
      args: ['--port', '80', '${KEPT}', 'http://a'],
      env: { KEY: 'a "quoted" $& key', SAME: '<a "quoted" $& key>' },
    },
    { name: 'gemini', title: 'Gemini', command: 'gemini', args: ['--acp'], env: {} },
  ]);
  assert.deepEqual([settings.port, settings.origins], [9000, ['https://docs.example']]);
});

it('takes server blocks as other MCP clients write them', async () => {
  const block = JSON.stringify({
    a: { type: 'stdio', command: 'a', env: { DEBUG: true }, autoApprove: [], disabled: false },
    b: { type: 'streamable-http', url: 'https://b.example/mcp', headers: { A: 'b' }, timeout: 60 },
    c: { httpUrl: 'https://c.example/' },
    d: { serverUrl: 'https://d.example/' },
    off: { command: '${UNSET}', disabled: true },
  });
  for (const key of ['mcpServers', 'servers']) {
    assert.deepEqual(plain((await read(`{"${key}": ${block}}`)).mcpServers), {
      a: { command: 'a', env: { DEBUG: 'true' } },
      b: { url: 'https://b.example/mcp', headers: { A: 'b' } },
      c: { url: 'https://c.example/' },
      d: { url: 'https://d.example/' },
    });
  }
});

for (const [content, pattern] of [
  ['', /line 1, column 1: value expected/],
  ['{\n  "port": 1\n  "host": "a" }', /line 3, column 3: comma expected/],
  [
    '{"mcpServers": {},\n"mcpServers": {}}',
    /line 2, column 1: the key "mcpServers" is there twice/,
  ],
  [Buffer.from('\uFEFF{}', 'utf16le'), /not UTF-8/],
  ['[]', /top level: expected object/],
  ['{"orgins": []}', /orgins: unknown key/],
  ['{"origins": ["localhost:5173"]}', /origins\[0\]: "localhost:5173" is not an origin/],
  ['{"origins": ["*"]}', /origins\[0\]/],
  ['{"agents": {"a": {"args": []}}}', /agents\.a\.command: is missing/],
  ['{"agents": {"a": {"command": "a", "args": "acp"}}}', /agents\.a\.args: expected array/],
  ['{"agents": {"a": "nope"}}', /agents\.a\.preset: .*"opencode"/],
  ['{"agents": {"a": {"env": {"K": "${UNSET}"}}}}', /agents\.a\.env\.K uses .* UNSET/],
  ['{"mcpServers": {"a": {}}}', /mcpServers\.a: needs "command" or "url"/],
  ['{"mcpServers": {"a": {"url": "ftp://a"}}}', /mcpServers\.a\.url: must be an http/],
  ['{"mcpServers": {"page": {"command": "a"}}}', /mcpServers\.page: the name "page" is kept/],
  ['{"limits": {"graceMs": "5m"}}', /limits\.graceMs: expected number/],
  ['{"roots": ["/no/such/folder"]}', /roots\[0\]: there is no folder/],
  ['{"token": ""}', /token: must not be empty/],
]) {
  it(`names the fault ${pattern}`, () => assert.rejects(read(content), pattern));
}

it('is closed by default: loopback, a random token and one root', () => {
  const [a, b] = [toSettings({}), toSettings({})];
  assert.ok(a.token.length >= 32 && a.token !== b.token);
  assert.deepEqual(
    [a.host, a.roots, a.origins, a.workspace],
    ['127.0.0.1', [process.cwd()], [], false],
  );
});

it('finds presets on PATH', (t) => {
  const { PATH } = process.env;
  t.after(() => (process.env.PATH = PATH));
  const bin = (process.env.PATH = tempFolder());
  writeFileSync(join(bin, 'codex-acp'), '', { mode: 0o755 });
  writeFileSync(join(bin, 'gemini'), '', { mode: 0o644 });
  const { agents } = toSettings({ agents: { mine: { command: 'a' } }, detectAgents: true });
  assert.deepEqual(
    agents.map(({ name }) => name),
    ['mine', 'codex'],
  );
});

it('puts flags before the file, and leaves the command of the agent alone', async () => {
  const file = fileWith('{"port": 1, "origins": ["http://a"], "agents": {"x": "claude"}}');
  const argv = ['serve', '--config', file, '--port=2', '--origin', 'http://b', '--agent', 'codex'];
  const { config } = await readInvocation([...argv, '--', '/bin/run', '--port', '3', '--', '${A}']);
  assert.deepEqual([config.port, config.origins], [2, ['http://a', 'http://b']]);
  assert.deepEqual(Object.keys(config.agents), ['run', 'codex', 'x']);
  assert.deepEqual(config.agents.run.args, ['--port', '3', '--', '${A}']);
});

for (const [argv, pattern] of [
  ['start', /no command "start"/],
  ['serve --prot 1', /Unknown option '--prot'/],
  ['serve --port http', /--port must be a number/],
  ['serve opencode acp', /goes after "--"/],
  ['serve --config missing.json', /Cannot read the config file missing\.json/],
  ['demo --static .', /takes no --static/],
]) {
  it(`refuses "${argv}"`, () => assert.rejects(readInvocation(argv.split(' ')), pattern));
}

/** The servers of a config, and what its gateway warns of. */
async function pasted(config, file = fileWith('')) {
  const warnings = [];
  writeFileSync(file, JSON.stringify(config));
  const log = { warn: (text) => warnings.push(text) };
  const settings = toSettings({ ...(await loadConfig(file)), log });
  return { settings, servers: plain(settings.mcpServers), warnings };
}

const RUN = { command: 'npx', args: ['-y', 'a b'], env: { KEY: 'k1' } };
const REMOTE = { url: 'https://a.test/mcp', headers: { Authorization: 'Bearer k1' } };
const { url } = REMOTE;
const bearer = (text) => ({ Authorization: `Bearer ${text}` });

for (const [client, config] of Object.entries({
  'VS Code': {
    inputs: [
      { id: 'pasted-key', password: true },
      { id: 'flag', default: '-y' },
    ],
    servers: {
      run: {
        type: 'stdio',
        command: 'npx',
        args: ['${input:flag}', 'a b'],
        env: { KEY: '${input:pasted-key}' },
      },
      remote: { type: 'http', url, headers: bearer('${env:PASTED_KEY}') },
    },
  },
  'VS Code’s settings': { mcp: { inputs: [], servers: { run: RUN, remote: REMOTE } } },
  Cursor: { mcpServers: { run: { command: 'npx -y "a b"', env: RUN.env }, remote: REMOTE } },
  OpenCode: {
    $schema: 'https://opencode.ai/config.json',
    mcp: {
      run: {
        type: 'local',
        command: ['npx', '-y', 'a b'],
        environment: { KEY: '{env:PASTED_KEY}' },
        enabled: true,
      },
      remote: { type: 'remote', url, headers: bearer(`{file:${fileWith('k1\n')}}`) },
    },
  },
  Zed: {
    context_servers: {
      run: { command: { path: 'npx', args: RUN.args, env: RUN.env } },
      remote: REMOTE,
    },
  },
  Gemini: {
    mcpServers: {
      run: { ...RUN, env: { KEY: '$PASTED_KEY' } },
      remote: { httpUrl: url, headers: bearer('$PASTED_KEY') },
    },
  },
  Codex: { mcp_servers: { run: RUN, remote: { url, bearer_token_env_var: 'PASTED_KEY' } } },
  Copilot: { mcpServers: { run: { ...RUN, type: 'local', tools: ['*'] }, remote: REMOTE } },
  Continue: {
    mcpServers: [
      { name: 'run', ...RUN },
      { name: 'remote', ...REMOTE },
    ],
  },
})) {
  it(`reads the servers of ${client}, with no warning`, async () => {
    process.env.PASTED_KEY = 'k1';
    const { servers, warnings } = await pasted(config);
    assert.deepEqual([servers, warnings], [{ run: RUN, remote: REMOTE }, []]);
  });
}

it('finds the workspace of an editor’s file, and reads an envFile as it is saved', async () => {
  const workspace = tempFolder();
  mkdirSync(join(workspace, '.vscode'));
  writeFileSync(join(workspace, '.env'), '\uFEFFA="1 2"\r\n# no\r\nexport B=old\r\n');
  const x = { command: 'x', args: ['${workspaceFolder}/data'], envFile: '.env', env: { B: 'new' } };
  const { servers } = await pasted({ servers: { x } }, join(workspace, '.vscode/mcp.json'));
  assert.deepEqual(servers.x, {
    command: 'x',
    args: [`${workspace}/data`],
    env: { A: '1 2', B: 'new' },
  });
});

it('reads bare servers, pairs of name and value, and args in one string', async () => {
  const pairs = [{ name: 'A', value: '1' }];
  const { servers, warnings } = await pasted({
    run: { command: 'x', args: '-y "a b"', env: pairs },
    old: { type: 'SSE', url, headers: pairs },
  });
  const run = { command: 'x', args: ['-y', 'a b'], env: { A: '1' } };
  const old = { type: 'sse', url, headers: { A: '1' } };
  assert.deepEqual([servers, warnings], [{ run, old }, []]);
});

it('reads a fragment with no braces and with unused fields, and wraps a lone entry', async () => {
  const { mcpServers } = await read('"a": { "command": "x", "url": "", "cwd": "" }, // ours');
  assert.deepEqual(plain(mcpServers), { a: { command: 'x' } });
  await assert.rejects(pasted({ command: 'x', env: { KEY: 'secret' } }), ({ problem }) =>
    problem.remedy.includes('{"mcpServers":{"NAME":{"command":"x","env":{"KEY":"…"}}}}'),
  );
});

it('warns of a null variable, and of one inside a text that it leaves as it is', async () => {
  const entry = { command: 'x', args: ['$PATH/a'], env: { A: null, B: 'pa$SWORD' } };
  const { servers, warnings } = await pasted({ servers: { a: entry } });
  assert.deepEqual(servers.a, { ...entry, env: { B: 'pa$SWORD' } });
  assert.deepEqual(warnings, [
    'mcpServers.a.env.A has no effect.',
    'mcpServers.a.args.0 is passed on as it is written: write ${PATH} for the variable.',
  ]);
});

it('names the other settings in a whole file of another program', async () => {
  const whole = { theme: 'dark', mcp: { allowed: ['a'] }, mcpServers: { a: { command: 'a' } } };
  await assert.rejects(pasted(whole), /theme: unknown key; mcp: unknown key.*only the MCP servers/);
});

it('warns of each key that has no effect', async () => {
  const { warnings } = await pasted({
    mcpServers: {
      a: {
        command: 'a',
        env: { K: '$NOT_SET' },
        envFile: 'none.env',
        excludeTools: ['x'],
        headers: {},
      },
      b: { url, type: 'ws', timeout: 5, oauth: { callbackPort: 1 } },
    },
  });
  assert.deepEqual(warnings.map((text) => text.split(' ')[0].replace('mcpServers.', '')).sort(), [
    'a.env.K',
    'a.envFile',
    'a.excludeTools',
    'a.headers',
    'b.oauth.callbackPort',
    'b.timeout',
    'b.type',
  ]);
  assert.match(warnings.join(), /every tool is offered.*"decision": "deny", "server": "a"/);
});

it('shows an entry rewritten where only an editor could fill it in', async () => {
  const x = { command: 'x', env: { KEY: '${input:api-key-2}', OTHER: 'secret' } };
  await assert.rejects(pasted({ servers: { x } }), ({ message }) =>
    message.endsWith('write: {"command":"x","env":{"KEY":"${API_KEY_2}","OTHER":"…"}}'),
  );
});

it('reads the bridge.config.json of acp-to-agui', async () => {
  const { settings, warnings } = await pasted({
    projectName: 'demo',
    agentCommand: ['kiro-cli', 'acp'],
    backendPort: 8000,
    corsOrigins: ['http://localhost:3000'],
  });
  const [{ name, title, command, args }] = settings.agents;
  assert.deepEqual([name, title, command, args], ['kiro', 'Kiro', 'kiro-cli', ['acp']]);
  assert.deepEqual([settings.port, settings.origins], [8000, ['http://localhost:3000']]);
  assert.deepEqual(warnings, ['projectName has no effect.']);
});
