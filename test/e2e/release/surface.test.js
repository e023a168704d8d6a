// A program written against 0.1.0 keeps working: every name of that release is still there.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { createGateway, loadConfig } from 'acp-elements/gateway';
import { tempFolder } from '../../fixtures/gateway/harness.js';
import { readRelease } from '../../fixtures/release/harness.js';
import { surfaceOf } from '../../fixtures/release/surface.js';

const { routes, ...release } = readRelease('surface.json');

/** Every name in a surface, with the keys that lead to it. */
const flatten = (surface, path = '') =>
  Array.isArray(surface)
    ? surface.map((name) => `${path}${name}`)
    : Object.entries(surface).flatMap(([key, inner]) => flatten(inner, `${path}${key} > `));

test('exports, types, string keys and the elements’ documented names', async () => {
  const today = new Set(flatten(await surfaceOf(process.cwd())));
  assert.deepEqual(
    flatten(release).filter((name) => !today.has(name)),
    [],
  );
});

test('the element classes observe those attributes and have those members', async () => {
  const { AcpSession, McpAppView, AcpDevtools } = await import('acp-elements/elements');
  const classes = {
    'acp-session': AcpSession,
    'mcp-app-view': McpAppView,
    'acp-devtools': AcpDevtools,
  };
  for (const [tag, { attributes, properties, methods }] of Object.entries(release.elements)) {
    const { observedAttributes, prototype } = classes[tag];
    // `status` is written by the element, and never read.
    const unobserved = attributes.filter(
      (name) => ![...observedAttributes, 'status'].includes(name),
    );
    const absent = [...properties, ...methods].filter((name) => !(name in prototype));
    assert.deepEqual([tag, unobserved, absent], [tag, [], []]);
  }
});

test('the files that the package exports exist', () => {
  const { exports } = JSON.parse(readFileSync('package.json', 'utf8'));
  const files = release.package.exports.map((name) => {
    const target = exports[name];
    return target.default ?? target.types ?? target;
  });
  assert.deepEqual(
    files.filter((file) => !existsSync(file)),
    [],
  );
});

test('flags and commands', async () => {
  const folder = tempFolder();
  const flags = `--config a.json --agent opencode --port 0 --host 127.0.0.1 --token t --origin http://localhost:1 --cwd ${folder} --static ${folder} -h --help -v --version`;
  const cli = (line) =>
    promisify(execFile)(process.execPath, ['dist/lib/cli.js', ...line.split(' ')]);
  const [version, help] = await Promise.all([cli(`serve ${flags} -- agent`), cli('--help')]);
  assert.match(version.stdout, /\d+\.\d+\.\d+/);
  for (const command of ['serve', 'doctor', 'demo']) {
    assert.ok(help.stdout.includes(`acp-elements ${command}`), command);
  }
});

test('config keys and routes', async (t) => {
  const folder = tempFolder();
  const program = { command: 'unused', args: ['a'], env: { A: 'b' }, cwd: folder };
  const http = 'http://127.0.0.1:1/mcp';
  const config = {
    agents: { a: { ...program, title: 'A' }, b: 'opencode', c: { preset: 'opencode' } },
    detectAgents: false,
    mcpServers: {
      a: program,
      b: { url: http, headers: { A: 'b' } },
      c: { httpUrl: http },
      d: { serverUrl: http },
      e: { disabled: true },
    },
    token: 'secret',
    origins: ['http://localhost:5173'],
    hosts: ['agents.example'],
    cwd: folder,
    roots: [folder],
    allowFromClients: ['stdio', 'http', 'meta'],
    workspace: true,
    path: '/agent',
    static: folder,
    dataDir: join(folder, 'data'),
    limits: Object.fromEntries(release.types.members.Limits.map((name) => [name, 60_000])),
    logLevel: 'silent',
    port: 0,
    host: '127.0.0.1',
  };
  assert.deepEqual(Object.keys(config).sort(), release.types.members.GatewayConfig);
  const file = join(folder, 'config.json');
  writeFileSync(file, JSON.stringify(config));
  const gateway = createGateway(await loadConfig(file));
  t.after(gateway.close);
  const url = await gateway.listen();

  // No request has what its route needs, so each is refused by the route itself and starts nothing.
  const answer = async (route) => {
    const [method, path] = route.split(' ');
    const headers = { authorization: 'Bearer secret', 'content-type': 'application/json' };
    const body = method === 'GET' ? undefined : '{}';
    const response = await fetch(url + path.replace(':id', 'none'), { method, headers, body });
    return { status: response.status, text: await response.text() };
  };
  const unknown = await answer('GET /no/such/route');
  assert.equal(unknown.status, 404);
  for (const route of routes) {
    const { status, text } = await answer(route);
    const aboutTask = route.includes(':id') && text.includes('taskId');
    const aboutFile = route.includes('/api/') && text !== unknown.text && !text.includes('route');
    const served = status === 404 ? aboutTask || aboutFile : status !== 405 && status < 500;
    assert.ok(served, `${route}: ${status} ${text.slice(0, 200)}`);
  }
});
