import assert from 'node:assert/strict';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { pino } from 'pino';
import { confine } from '../../../src/gateway/confine.ts';
import {
  hasProblem,
  http,
  PERMISSION,
  scriptedAgent,
  tempFolder,
  Wire,
} from '../../fixtures/gateway/harness.js';
import { startGateway } from '../../support/gateway.js';

const TOKEN = 'the-gateway-token';
const LISTED = 'http://docs.example:5173';
const bearer = { authorization: `Bearer ${TOKEN}` };
const subprotocol = (token) => ({
  'sec-websocket-protocol': `acp, bearer.${Buffer.from(token).toString('base64url')}`,
});

describe('one token', () => {
  const agent = scriptedAgent();
  const site = tempFolder();
  const logged = [];
  let gateway;

  before(async () => {
    Object.assign(process.env, { COPY: TOKEN, SCRIPT: `serve --token=${TOKEN}`, KEPT: 'yes' });
    for (const name of ['page.html', '.env']) writeFileSync(join(site, name), name);
    gateway = await startGateway({
      agents: { a: { ...agent.config, env: { OWN: 'yes' } } },
      token: TOKEN,
      origins: [`${LISTED}/`],
      hosts: ['agents.example'],
      static: site,
      log: pino({ level: 'debug' }, { write: (line) => logged.push(JSON.parse(line)) }),
    });
  });
  after(() => gateway.close());

  for (const [what, headers, status, code, query = ''] of [
    ['no token', {}, 401, 'bad-token'],
    ['a wrong token', { authorization: `Bearer ${TOKEN}x` }, 401, 'bad-token'],
    ['a wrong subprotocol', subprotocol('wrong'), 401, 'bad-token'],
    ['a token in the query', {}, 401, 'bad-token', `?token=${TOKEN}`],
    ['an unlisted origin', { ...bearer, origin: 'http://evil.example' }, 403, 'origin-not-allowed'],
    ['that with a wrong token', { origin: 'http://evil.example' }, 403, 'origin-not-allowed'],
    ['another port', { ...bearer, origin: 'http://docs.example:5174' }, 403, 'origin-not-allowed'],
    ['a sandboxed frame', { ...bearer, origin: 'null' }, 403, 'origin-not-allowed'],
    [
      'a rebound name',
      { ...bearer, host: 'evil.example', origin: 'http://evil.example' },
      403,
      'host-not-allowed',
    ],
    [
      'the http twin of an https host',
      {
        ...bearer,
        host: 'agents.example',
        origin: 'http://agents.example',
        'x-forwarded-proto': 'https',
      },
      403,
      'origin-not-allowed',
    ],
    ['an unknown agent', bearer, 404, 'unknown-agent', '?agent=constructor'],
  ]) {
    it(`refuses ${what} before anything is spawned, and says why over HTTP`, async () => {
      for (const path of ['/acp', '/acp/mcp']) {
        for (const upgrade of [true, false]) {
          const answer = await http(gateway.url + path + query, { headers, upgrade });
          assert.deepEqual([answer.status, answer.code], [status, code]);
          if (!upgrade) assert.ok(answer.headers['access-control-allow-origin']);
        }
      }
      assert.equal(agent.count('started'), 0);
    });
  }

  it('lets in a header, a listed origin and its own origin', async () => {
    for (const headers of [
      bearer,
      { ...subprotocol(TOKEN), origin: LISTED },
      { ...subprotocol(TOKEN), origin: gateway.url },
      { ...bearer, host: 'agents.example', origin: 'https://agents.example' },
    ]) {
      const answer = await http(`${gateway.url}/acp`, { headers, upgrade: true });
      assert.equal(answer.status, 101);
      assert.equal(
        answer.headers['sec-websocket-protocol'],
        headers.authorization ? undefined : 'acp',
      );
    }
    assert.equal((await http(`${gateway.url}/acp`, { headers: bearer })).status, 426);
  });

  it('answers any preflight, with credentials for allowed origins alone', async () => {
    const preflight = async (origin) =>
      (await http(`${gateway.url}/acp`, { method: 'OPTIONS', headers: { origin } })).headers;
    const [listed, other] = [await preflight(LISTED), await preflight('http://evil.example')];
    assert.equal(listed['access-control-allow-origin'], LISTED);
    assert.equal(listed['access-control-allow-credentials'], 'true');
    assert.equal(other['access-control-allow-origin'], '*');
    assert.equal(other['access-control-allow-credentials'], undefined);
  });

  it('serves the open routes, with no token and no hidden file in them', async () => {
    assert.deepEqual(await (await fetch(`${gateway.url}/health`)).json(), { status: 'ok' });
    const ready = await http(gateway.url);
    assert.match(ready.text, /The gateway is ready/);
    assert.ok(!ready.text.includes(TOKEN));
    assert.equal((await http(`${gateway.url}/page.html`)).text, 'page.html');
    assert.equal(
      (await http(`${gateway.url}/page.html`, { headers: { host: 'evil.example' } })).status,
      403,
    );
    for (const path of [
      '/.env',
      '/%2Eenv',
      '/acp-elements/../../package.json',
      '/acp-elements/..%2f..%2fpackage.json',
      '/%',
      '/%00',
      '//',
    ]) {
      assert.equal((await http(gateway.url, { path })).status, 404, path);
    }
  });

  it('refuses commands, URLs and folders of the client', async () => {
    const wire = await Wire.open(gateway, { id: 'tab' });
    const outside = tempFolder();
    symlinkSync(outside, join(gateway.cwd, 'link'));
    for (const [params, code] of [
      [{ mcpServers: [{ name: 'x', command: 'true', args: [], env: [] }] }, 'server-not-allowed'],
      [{ mcpServers: [{ type: 'http', name: 'x', url: gateway.url }] }, 'server-not-allowed'],
      [{ mcpServers: [{ type: 'sse', name: 'x', url: gateway.url }] }, 'server-not-allowed'],
      [{ mcpServers: [{ type: 'other', name: 'x' }] }, 'bad-request'],
      [{ cwd: outside }, 'outside-roots'],
      [{ cwd: '..' }, 'outside-roots'],
      [{ cwd: 'link' }, 'outside-roots'],
      [{ additionalDirectories: [outside] }, 'outside-roots'],
      [{ cwd: 'missing' }, 'no-folder'],
      [{ cwd: 7 }, 'bad-request'],
    ]) {
      await assert.rejects(wire.create(params), hasProblem(code), JSON.stringify(params));
    }
    for (const method of ['providers/set', 'session/fork']) {
      await assert.rejects(wire.request(method), hasProblem('method-not-allowed'));
    }
    assert.equal(agent.count('session/new'), 0);
  });

  it('passes on only the fields of a setup that it knows', async () => {
    const wire = await Wire.open(gateway, { id: 'tab' });
    mkdirSync(join(gateway.cwd, '..sub'));
    const server = { type: 'acp', name: 'x', serverId: 'x' };
    const _meta = { claudeCode: { options: { env: { A: 'b' } } } };
    await wire.create({
      cwd: '..sub',
      mcpServers: [{ ...server, command: 'true' }],
      _meta,
      env: {},
    });
    const cwd = join(gateway.cwd, '..sub');
    assert.deepEqual(await wire.value(['report', 'setup']), { cwd, mcpServers: [server] });
    assert.deepEqual(await wire.request('_test/echo', { a: 1, _meta }), { a: 1 });
  });

  it('keeps the token from agents and from the log', async () => {
    const wire = await Wire.open(gateway, { id: 'tab' });
    await wire.create();
    const env = await wire.value(['report', 'env']);
    assert.deepEqual([env.KEPT, env.OWN], ['yes', 'yes']);
    assert.ok(logged.some(({ msg, user, agent }) => msg === 'agent started' && user && agent));
    const everything = JSON.stringify([env, logged]);
    assert.ok(!everything.includes(TOKEN));
    assert.ok(!everything.includes(Buffer.from(TOKEN).toString('base64url')));
  });
});

it('passes the servers and the meta of a client when the config allows them', async (t) => {
  const agents = { a: scriptedAgent().config };
  const gateway = await startGateway({ agents, allowFromClients: ['stdio', 'meta'] });
  t.after(gateway.close);
  const wire = await Wire.open(gateway);
  const setup = {
    mcpServers: [{ name: 'x', command: 'true', args: [], env: [] }],
    _meta: { a: 1 },
  };
  await wire.create(setup);
  assert.deepEqual(await wire.value(['report', 'setup']), { cwd: gateway.cwd, ...setup });
  const mcpServers = [{ type: 'http', name: 'x', url: gateway.url }];
  await assert.rejects(wire.create({ mcpServers }), hasProblem('server-not-allowed'));
});

it('keeps users apart', async (t) => {
  const agent = scriptedAgent('--store', tempFolder());
  const users = {
    first: { id: 'first', roots: [tempFolder()] },
    second: { id: '../first', agents: ['a'], cwd: tempFolder() },
    third: { id: 'third', agents: { own: agent.config } },
  };
  const gateway = await startGateway({
    agents: { a: agent.config, b: agent.config },
    async authenticate(request, token) {
      if (token === 'broken') throw new Error('The directory is down');
      return users[token];
    },
  });
  t.after(gateway.close);
  const status = async (token, agent) => {
    const headers = { authorization: `Bearer ${token}` };
    return (await http(`${gateway.url}/acp?agent=${agent}`, { headers, upgrade: true })).status;
  };
  const tries = [
    ['nobody', 'a'],
    ['broken', 'a'],
    ['second', 'b'],
    ['third', 'a'],
    ['third', 'own'],
  ];
  assert.deepEqual(
    await Promise.all(tries.map((pair) => status(...pair))),
    [401, 401, 404, 404, 101],
  );

  const first = await Wire.open(gateway, { token: 'first', id: 'same' });
  const sessionId = await first.create();
  const turn = first.prompt([['ask'], ['call', 'draw']]);
  const asked = await first.first(PERMISSION);

  const second = await Wire.open(gateway, { token: 'second', id: 'same' });
  const { agents, cwd } = second.hello._meta['acp-elements'];
  assert.deepEqual([agents, cwd], [[{ name: 'a', title: 'a' }], users.second.cwd]);
  second.allow(asked, 'yes');
  second.send({ method: 'session/cancel', params: { sessionId } });
  assert.deepEqual((await second.request('session/list')).sessions, []);
  await assert.rejects(second.load(sessionId), hasProblem('session-not-found'));
  await assert.rejects(second.prompt([]), hasProblem('session-not-open'));
  await assert.rejects(second.request('_test/echo', { sessionId }), hasProblem('session-not-open'));
  await assert.rejects(second.create({ cwd: users.first.roots[0] }), hasProblem('outside-roots'));
  await second.request('session/delete', { sessionId });
  assert.equal(agent.count('session/load') + agent.count('session/delete'), 0);

  first.allow(asked, 'no');
  first.send({ id: (await first.first('mcp/message')).id, result: { result: { content: [] } } });
  assert.equal((await turn).stopReason, 'end_turn');
  assert.equal(first.text, 'no {"content":[]}');
  assert.deepEqual(
    second.messages.filter(({ method }) => method),
    [],
  );
});

it('confines paths that do not exist yet, through links', async () => {
  const [root, outside] = [tempFolder(), tempFolder()];
  const user = { cwd: root, roots: [root] };
  symlinkSync(join(outside, 'new'), join(root, 'dangling'));
  symlinkSync('loop', join(root, 'loop'));
  symlinkSync('later', join(root, 'inner'));
  assert.equal(await confine(user, 'a/b.txt'), join(root, 'a/b.txt'));
  assert.equal(await confine(user, 'inner/x'), join(root, 'later/x'));
  for (const path of ['dangling', 'dangling/x', 'loop', `${root}-twin`, 'a/../..', 'a\0']) {
    await assert.rejects(confine(user, path), /outside the folders/, path);
  }
});
