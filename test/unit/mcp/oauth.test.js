// Sign-ins without a browser, for the gateway's servers and for the page's.
import assert from 'node:assert/strict';
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import pino from 'pino';
import { WebSocket } from 'ws';
import { fileName } from '../../../src/gateway/store/files/disk.ts';
import { revoke } from '../../../src/mcp/oauth/flow.ts';
import { script, scriptedAgent, tempFolder, Wire } from '../../fixtures/gateway/harness.js';
import { serveHttp } from '../../fixtures/mcp/http.js';
import { followSignIn, logInAs, serveCrm } from '../../fixtures/mcp/oauth.js';
import { startGateway } from '../../support/gateway.js';
import { until } from '../../support/until.js';
import { names, rig, textOf } from './rig.js';

async function gatewayFor(t, config, options) {
  const authenticate = (_, id) => ({ id });
  const gateway = await startGateway({ mcpServers: { crm: config }, authenticate, ...options });
  t.after(gateway.close);
  return gateway;
}

async function open(t, source, options, redirectUri, finish) {
  const page = rig(t, options);
  await page.sidecar.setServers({ crm: source });
  const run = (action, more) => page.sidecar.signIn('crm', { action, ...more });
  const begin = async (account) =>
    followSignIn((await run('begin', { redirectUri })).url, logInAs(account));
  return {
    ...page,
    run,
    begin,
    finish: (returned) => finish(returned, run),
    signIn: async (account) => finish(await begin(account), run),
    is: (field) => until(() => page.state('crm').signIn?.[field]),
    use: async (name = 'whoami', how) => textOf(await page.call('crm', name, {}, how)),
  };
}

function pageOf(t, { url, acpUrl }, user) {
  const protocols = ['acp', `bearer.${Buffer.from(user).toString('base64url')}`];
  const options = { WebSocket, relay: async () => ({ url: `${acpUrl}/mcp`, protocols }) };
  return open(t, 'relay', options, `${url}/oauth/callback`, ({ callback, cookie }) =>
    fetch(callback, { headers: { cookie } }),
  );
}

const WAYS = {
  'of the gateway': async (t, config) => pageOf(t, await gatewayFor(t, config), 'ada'),
  'of the page': (t, config) =>
    open(t, config, {}, 'http://localhost/back', ({ callback }, run) =>
      run('finish', { query: callback.search }).catch(() => undefined),
    ),
};

describe('a server', { concurrency: true }, () => {
  for (const [way, start] of Object.entries(WAYS)) {
    test(`${way}: a call waits for the sign-in, for more scopes, and not after a sign-out`, async (t) => {
      const crm = await serveCrm(t);
      const page = await start(t, { url: crm.url });
      await page.is('required');
      const first = page.use();
      await page.is('waiting');
      await page.signIn('ada');
      assert.equal(await first, 'whoami: the deals of ada');
      assert.deepEqual(names(await page.ask('crm', 'tools/list')), ['whoami', 'save']);

      const saving = page.use('save');
      await page.is('waiting');
      assert.equal(await page.use(), 'whoami: the deals of ada');
      const more = await page.begin('ada');
      assert.equal(more.url.searchParams.get('scope'), 'read write');
      await page.finish(more);
      assert.equal(await saving, 'save: the deals of ada');
      assert.deepEqual(crm.calls, ['whoami', 'whoami', 'save']);

      await page.run('sign-out');
      assert.equal(crm.tokens.has(crm.secrets.at(-2)), false);
      assert.equal(crm.grants.has(crm.secrets.at(-1)), false);
      const { signedIn, required } = page.state('crm').signIn;
      assert.deepEqual([signedIn, required], [false, false]);
      const refused = page.use();
      await page.is('waiting');
      await page.run('dismiss');
      assert.match(await refused, /^The MCP server “crm” needs the user to sign in\. Sign in/);
    });

    test(`${way}: one refresh serves all calls, an outage keeps the tokens, a refusal asks again`, async (t) => {
      const crm = await serveCrm(t, { open: true });
      const page = await start(t, { url: crm.url });
      const stop = new AbortController();
      const cancelled = page.use('whoami', { signal: stop.signal });
      await page.is('waiting');
      stop.abort();
      await assert.rejects(cancelled);
      await until(() => !page.state('crm').signIn.waiting);
      await page.signIn('ada');
      await page.is('signedIn');

      crm.tokens.clear();
      const answers = await Promise.all([page.use(), page.use(), page.use(), page.use()]);
      assert.deepEqual([...new Set(answers)], ['whoami: the deals of ada']);
      assert.deepEqual(crm.grantTypes, ['authorization_code', 'refresh_token']);

      crm.tokens.clear();
      crm.down = true;
      assert.match(await page.use(), /authorization server cannot be reached\. Check/);
      crm.down = false;
      assert.equal(await page.use(), 'whoami: the deals of ada');

      crm.tokens.clear();
      crm.grants.clear();
      const denied = page.use();
      await page.is('waiting');
      const returned = await page.begin('bob');
      returned.callback.searchParams.delete('code');
      returned.callback.searchParams.set('error', 'access_denied');
      await page.finish(returned);
      assert.match(await denied, /needs the user to sign in/);
      assert.equal((await page.is('problem')).code, 'sign-in-denied');
    });

    test(`${way}: one that registers no clients says so, and takes a configured one`, async (t) => {
      const { url } = await serveCrm(t, { registers: false });
      await assert.rejects((await start(t, { url })).begin('ada'), /`oauth\.clientId`/);
      const page = await start(t, { url, oauth: { clientId: 'ours', scope: 'write' } });
      const returned = await page.begin('ada');
      assert.equal(returned.url.searchParams.get('client_id'), 'ours');
      await page.finish(returned);
      assert.equal(await page.use('save'), 'save: the deals of ada');
    });

    test(`${way}: a 401 is no sign-in without OAuth, or with it turned off`, async (t) => {
      const plain = await serveHttp(1, { token: 'secret' });
      t.after(plain.close);
      const { url } = await serveCrm(t);
      const headers = { authorization: 'Bearer stale' };
      for (const config of [{ url: plain.url }, { url, oauth: false }, { url, headers }]) {
        const { problem, signIn } = (await start(t, config)).state('crm');
        assert.deepEqual([problem.code, signIn], ['server-unauthorized', undefined]);
      }
    });
  }

  test('of the gateway is called with the user’s token in a turn with no page', async (t) => {
    const crm = await serveCrm(t);
    const agents = { scripted: scriptedAgent().config };
    const gateway = await gatewayFor(t, { url: crm.url }, { agents });
    const page = await pageOf(t, gateway, 'ada');
    await page.signIn('ada');
    page.sidecar.close();

    const wire = await Wire.open(gateway, { token: 'ada' });
    const mcpServers = [{ type: 'acp', name: 'crm', serverId: 'crm' }];
    const { sessionId } = await wire.request('session/new', { cwd: gateway.cwd, mcpServers });
    const gone = join(tempFolder(), 'gone');
    const text = script(['say', 'begun'], ['await', gone], ['call', 'whoami']);
    void wire.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] });
    await until(() => JSON.stringify(wire.messages).includes('agent_message_chunk'));
    wire.socket.close();
    await wire.closed;
    writeFileSync(gone, '');
    await until(() => crm.calls.includes('whoami'));
  });

  test('of the gateway gets no token that was stored for another user or URL', async (t) => {
    const crm = await serveCrm(t);
    const dataDir = tempFolder();
    const gateway = await gatewayFor(t, { url: crm.url }, { dataDir });
    const [ada, bob] = [await pageOf(t, gateway, 'ada'), await pageOf(t, gateway, 'bob')];
    await ada.signIn('ada');
    const grantOf = async (page) => (await page.run('status')).status?.grantId;
    assert.ok(await grantOf(ada));

    const fileOf = (user) =>
      join(dataDir, 'mcp-sign-ins', fileName(user), `${fileName('crm')}.json`);
    copyFileSync(fileOf('ada'), fileOf('bob'));
    assert.equal(await grantOf(bob), undefined);

    const moved = await serveCrm(t, { tokens: crm.tokens });
    const later = await gatewayFor(t, { url: moved.url }, { dataDir });
    assert.equal((await pageOf(t, later, 'ada')).state('crm').signIn.signedIn, false);
  });

  test('on https cannot have its tokens sent over http', async (t) => {
    const { url } = await serveCrm(t);
    const grant = {
      discovery: { authorizationServerMetadata: { revocation_endpoint: url } },
      client: { client_id: 'ours' },
      tokens: { access_token: 'secret' },
    };
    const server = { name: 'crm', url: url.replace('http', 'https') };
    await assert.rejects(revoke(server, grant), /not https/);
  });

  test('of gateways on one store: any takes the callback, once, from the browser that began', async (t) => {
    const crm = await serveCrm(t);
    const lines = [];
    const log = pino({ level: 'trace' }, { write: (line) => lines.push(line) });
    const shared = { dataDir: tempFolder(), log };
    const config = { url: crm.url, oauth: { clientId: 'ours', clientSecret: 'client-secret' } };
    const [one, two] = [await gatewayFor(t, config, shared), await gatewayFor(t, config, shared)];
    const [ada, bob] = [await pageOf(t, one, 'ada'), await pageOf(t, one, 'bob')];
    ada.sidecar.trace(true);

    const elsewhere = { redirectUri: 'https://elsewhere.example/oauth/callback' };
    await assert.rejects(ada.run('begin', elsewhere), /does not know elsewhere\.example/);
    await assert.rejects(ada.run('finish', { query: '' }), /not a sign-in command/);
    const returned = await ada.begin('ada');
    returned.callback.port = new URL(two.url).port;
    assert.match(await (await fetch(returned.callback)).text(), /not started in this browser/);
    assert.equal((await ada.finish(returned)).status, 200);
    assert.match(await (await ada.finish(returned)).text(), /has expired/);
    assert.equal((await fetch(`${two.url}/oauth/callback?state=<b>&code=1`)).status, 400);
    assert.equal(await ada.use(), 'whoami: the deals of ada');
    assert.equal((await bob.run('status')).status.grantId, undefined);

    const other = await pageOf(t, two, 'ada');
    crm.tokens.clear();
    await Promise.all([ada.use(), other.use()]);
    assert.deepEqual(crm.grantTypes, ['authorization_code', 'refresh_token']);

    const files = readdirSync(shared.dataDir, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8'));
    assert.ok(files.some((file) => file.includes('"data"')));
    const seen = JSON.stringify([files, lines, ada.events]);
    for (const secret of [...crm.secrets, 'client-secret']) assert.ok(!seen.includes(secret));

    const rekeyed = await gatewayFor(t, config, { ...shared, encryptionKey: 'k'.repeat(32) });
    assert.equal((await pageOf(t, rekeyed, 'ada')).state('crm').signIn.signedIn, false);
  });
});
