import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { describe, it } from 'node:test';
import { WebSocket } from 'ws';
import { createGateway } from '../../../src/entries/gateway.ts';
import { createClient } from '../../../src/entries/session.ts';
import { clientAddress } from '../../../src/gateway/guests/client-address.ts';
import { fileName } from '../../../src/gateway/store/files/disk.ts';
import { hasProblem, http, isAlive, PROBLEM } from '../../fixtures/gateway/harness.js';
import { script, scriptedAgent, tempFolder, Wire } from '../../fixtures/gateway/harness.js';
import { startGateway } from '../../support/gateway.js';
import { until } from '../../support/until.js';

const origin = 'https://docs.example';

async function start(t, guests = {}, options = {}) {
  const agent = scriptedAgent();
  const agents = { scripted: agent.config };
  const gateway = await startGateway({
    agents,
    origins: [origin],
    sandbox: false,
    guests,
    ...options,
  });
  t.after(gateway.close);
  return Object.assign(gateway, { agent });
}

/** A page's socket, not yet initialized. Its `token` is the one that it gave or was given. */
async function arrive(gateway, token, headers) {
  const given = { origin, ...(token && { authorization: `Bearer ${token}` }), ...headers };
  const wire = await new Wire(gateway, { socket: { headers: given } }).opened;
  const issued = () => wire.all('_acp-elements/guest')[0]?.params.token ?? token;
  return Object.defineProperty(wire, 'token', { get: issued });
}

async function enter(...visitor) {
  const wire = await arrive(...visitor);
  return Object.assign(wire, (await wire.initialize())._meta['acp-elements']);
}

const standBy = (wire, standby) =>
  wire.request('initialize', {
    protocolVersion: 1,
    _meta: { 'acp-elements': { instance: 'i', standby } },
  });

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));

describe('guests', { concurrency: true }, () => {
  it('need a sandbox, unless the config waives it', () => {
    const options = { dataDir: tempFolder(), logLevel: 'silent' };
    assert.throws(() => createGateway({ ...options, guests: true }), /"guests" needs "sandbox"/);
    assert.throws(
      () => createGateway({ ...options, sandbox: false, guests: { agents: ['nobody'] } }),
      /guests\.agents names "nobody"/,
    );
    assert.throws(() => createGateway({ guests: { template: '/no/such' } }), /guests\.template/);
  });

  it('each get a copy of the template, and come back with their token after a restart', async (t) => {
    const [template, dataDir] = [tempFolder(), tempFolder()];
    writeFileSync(join(template, 'file'), 'fresh', { mode: 0o444 });
    symlinkSync('file', join(template, 'link'));
    const gateway = await start(t, { template }, { dataDir });
    const ann = await enter(gateway);
    writeFileSync(join(ann.cwd, 'link'), 'changed');
    await ann.create();
    await ann.prompt([['say', 'hello']]);
    const bob = await enter(gateway);
    assert.notEqual(bob.user, ann.user);
    assert.equal(readFileSync(join(bob.cwd, 'file'), 'utf8'), 'fresh');
    assert.equal(readlinkSync(join(bob.cwd, 'link')), 'file');
    await assert.rejects(bob.load(ann.sessionId), hasProblem('session-not-found'));
    await assert.rejects(bob.create({ cwd: ann.cwd }), hasProblem('outside-roots'));

    await gateway.close();
    const again = await enter(await start(t, { template }, { dataDir }), ann.token);
    assert.deepEqual([again.user, again.cwd, again.token], [ann.user, ann.cwd, ann.token]);
    await again.load(ann.sessionId);
    assert.equal(again.text, 'hello');
  });

  it('come only from an allowed page, and with no wrong or altered token', async (t) => {
    const gateway = await start(t, {}, { workspace: true });
    const get = (headers) => http(`${gateway.url}/api/files`, { headers });
    const token = (await get({ origin })).headers['acp-guest-token'];
    const again = await get({ authorization: `Bearer ${token}` });
    assert.deepEqual([again.status, again.headers['acp-guest-token']], [200, undefined]);
    const prolonged = token.replace(/\.(\d+)\./, (_, time) => `.${Number(time) + 1}.`);
    for (const wrong of [prolonged, 'acp-guest.', 'wrong']) {
      assert.equal((await get({ origin, authorization: `Bearer ${wrong}` })).code, 'bad-token');
    }
    assert.equal((await get({})).code, 'bad-token');
    assert.equal((await get({ origin: 'https://other.example' })).code, 'origin-not-allowed');
    const relay = await http(`${gateway.url}/acp/mcp`, { upgrade: true, headers: { origin } });
    assert.equal(relay.code, 'bad-token');
    assert.equal((await get({ authorization: `Bearer ${gateway.token}` })).status, 200);
  });

  it('who only read start nothing and are not counted; new ones are, by address', async (t) => {
    const gateway = await start(t, { maxPerAddress: 1, trustProxy: true });
    const from = (address) => ({ 'x-forwarded-for': `${Math.random()}, ${address}` });
    for (let reader = 0; reader < 5; reader++) {
      const wire = await arrive(gateway, undefined, from('192.0.2.1'));
      await assert.rejects(standBy(wire, 'always'), hasProblem('guest-standby'));
      await wire.closed;
    }
    assert.equal(gateway.agent.count('started'), 0);
    assert.deepEqual(readdirSync(join(gateway.dataDir, 'guests')), []);

    const get = (address) =>
      http(`${gateway.url}/v2/tasks`, { headers: { origin, ...from(address) } });
    assert.equal((await get('192.0.2.1')).status, 200);
    const refused = await get('192.0.2.1');
    assert.deepEqual([refused.status, refused.code], [429, 'address-limit']);
    assert.ok(refused.headers['retry-after'] > 3500);
    await assert.rejects(enter(gateway, undefined, from('192.0.2.1')), hasProblem('address-limit'));
    assert.equal((await get('192.0.2.2')).status, 200);
  });

  it('are counted by an address that they cannot choose', () => {
    const cases = [
      ['::ffff:192.0.2.9', '192.0.2.1', 0, '192.0.2.9'],
      ['192.0.2.9', 'forged, 192.0.2.1:4711', 1, '192.0.2.1'],
      ['192.0.2.9', '192.0.2.7, 192.0.2.1, 192.0.2.8', 2, '192.0.2.1'],
      ['192.0.2.9', 'nonsense', 1, '192.0.2.9'],
      ['192.0.2.9', undefined, 1, '192.0.2.9'],
      ['192.0.2.9', '[2001:DB8:0:1::5]:443', 1, '2001:db8:0:1::/64'],
      ['2001:db8::1:2:3:4%eth0', undefined, 0, '2001:db8:0:0::/64'],
    ];
    for (const [remoteAddress, forwarded, proxies, expected] of cases) {
      const request = { socket: { remoteAddress }, headers: { 'x-forwarded-for': forwarded } };
      assert.equal(clientAddress(request, proxies), expected);
    }
  });

  it('can fork, within their storage limit', async (t) => {
    const agents = { scripted: scriptedAgent('--store', tempFolder()).config };
    const ann = await enter(await start(t, { limits: { maxBytesPerUser: 50_000 } }, { agents }));
    const sessionId = await ann.create();
    await ann.prompt([['count', '', 1, { padding: 20_000 }]]);
    const point = { sessionId, turns: 1, cursorId: '1', cwd: '.', mcpServers: [] };
    const fork = () => ann.request('_acp-elements/fork', point);
    assert.notEqual((await fork()).sessionId, sessionId);
    await assert.rejects(fork(), hasProblem('storage-limit'));
  });

  it('share a daily cap, which does not bind the operator', async (t) => {
    const gateway = await start(t, { promptsPerDay: 2 });
    class PageSocket extends WebSocket {
      constructor(url, protocols) {
        super(url, protocols, { origin });
      }
    }
    const client = createClient({ url: gateway.acpUrl, WebSocket: PageSocket });
    t.after(() => client.close());
    const [session, bob, owner] = await Promise.all([
      client.newSession(),
      enter(gateway),
      Wire.open(gateway),
    ]);
    assert.match(client.secrets()[0], /^acp-guest\./);
    await session.prompt(script());
    await Promise.all([bob.create(), owner.create()]);
    await bob.prompt([]);
    await assert.rejects(bob.prompt([]), hasProblem('daily-limit'));
    await owner.prompt([]);
  });

  it('wait their turn on a full gateway', async (t) => {
    const gateway = await start(t, {}, { limits: { maxProcesses: 1 } });
    const first = await enter(gateway);
    async function ask(token) {
      const wire = await arrive(gateway, token);
      const place = await wire.initialize().then(
        () => 0,
        ({ data }) => data.problem.place,
      );
      return { place, token: wire.token };
    }
    const [second, third] = [await ask(), await ask()];
    assert.deepEqual([second.place, third.place], [1, 2]);
    await assert.rejects(standBy(await arrive(gateway), 'always'), hasProblem('gateway-full'));
    await first.cut();
    await until(async () => (await ask(third.token)).place === 1);
    assert.equal((await ask(second.token)).place, 0);
    assert.equal((await ask(third.token)).place, 1);
  });
});

it('a guest who does nothing makes room for the next', async (t) => {
  const gateway = await start(t, {}, { limits: { maxProcesses: 1 } });
  const first = await enter(gateway);
  const now = Date.now;
  t.mock.method(Date, 'now', () => now() + 121_000);
  await enter(gateway);
  assert.match((await first.first(PROBLEM)).params.message, /make room for another guest/);
});

it('guests are ended and deleted when their time is up', async (t) => {
  const gateway = await start(t, { lifetimeMs: 60_000 });
  const ann = await enter(gateway);
  await ann.create();
  await ann.prompt([
    ['say', 'a private word'],
    ['shell', 'echo a >file'],
  ]);
  const snapshots = join(gateway.dataDir, 'users');
  assert.equal(readdirSync(snapshots).length, 1);
  const kept = () => filesIn(gateway.dataDir).filter((file) => /conversations/.test(file));
  assert.ok(kept().some((file) => readFileSync(file, 'utf8').includes('a private word')));

  const now = Date.now;
  t.mock.method(Date, 'now', () => now() + 60_000);
  assert.equal((await ann.first(PROBLEM)).params.code, 'guest-expired');
  await until(
    () =>
      !existsSync(ann.cwd) &&
      !existsSync(join(gateway.dataDir, 'conversations', fileName(basename(dirname(ann.cwd))))),
  );
  assert.deepEqual([kept(), readdirSync(snapshots)], [[], []]);
  assert.ok(!gateway.agent.pids().some(isAlive));

  await assert.rejects(
    standBy(await arrive(gateway, ann.token), 'resume'),
    hasProblem('guest-expired'),
  );
  const again = await enter(gateway, ann.token);
  assert.equal(again.user, ann.user);
  assert.notEqual(again.cwd, ann.cwd);
  await assert.rejects(again.load(ann.sessionId), hasProblem('session-not-found'));
});
