import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { agent, client, ndJsonStream } from '@agentclientprotocol/sdk';
import { McpOverAcpCaller } from '@agentclientprotocol/sdk/unstable';
import { build } from 'esbuild';
import { redact } from '../../../src/gateway/relay/redact.ts';
import { appResultForAgent, resultForAgent } from '../../../src/mcp/app-metadata.ts';
import { keepAlive } from '../../../src/mcp/progress.ts';
import { CHART, makeServer } from '../../fixtures/mcp/servers.js';
import { until } from '../../support/until.js';
import { names, rawServer, rig, textOf } from './rig.js';

const APP = 'text/html;profile=mcp-app';
const TOOLS_CHANGED = 'notifications/tools/list_changed';
const text = (value) => ({ type: 'text', text: value });
const tool = (name, _meta) => ({ name, inputSchema: { type: 'object' }, _meta });
const local = (name, call = async () => ({ content: [text(`local ${name}`)] })) => ({
  definition: tool(name),
  call,
});

async function withRaw(t, answers) {
  const page = rig(t);
  const server = rawServer(answers);
  await page.sidecar.setServers({ raw: server });
  return { ...page, server };
}

describe('App metadata', () => {
  test('the nested key, the flat key or both name an App, and the nested one wins', async (t) => {
    const tools = [
      tool('nested', { ui: { resourceUri: 'ui://nested' }, kept: 1 }),
      tool('flat', { 'ui/resourceUri': 'ui://flat', 'openai/outputTemplate': 'ui://flat' }),
      tool('both', { ui: { resourceUri: 'ui://nested' }, 'ui/resourceUri': 'ui://flat' }),
    ];
    const page = await withRaw(t, { 'tools/list': { tools }, 'tools/call': { content: [] } });
    for (const { name } of tools) await page.call('raw', name);
    const uris = page.of('app-call').map(({ call }) => call.resourceUri);
    assert.deepEqual(uris, ['ui://nested', 'ui://flat', 'ui://nested']);
    const always = { 'anthropic/alwaysLoad': true };
    const shown = (await page.ask('raw', 'tools/list')).tools.map(({ _meta }) => _meta);
    assert.deepEqual(shown, [{ kept: 1, ...always }, always, always]);
  });

  test('visibility is enforced for both callers before any server hears', async (t) => {
    const heard = [];
    const visibilities = { model: ['model'], app: ['app'], none: [], both: undefined };
    const tools = Object.entries(visibilities).map(([name, visibility]) =>
      tool(name, { ui: { visibility } }),
    );
    const record = ({ name }) => (heard.push(name), { content: [] });
    const page = rig(t);
    await page.sidecar.setServers({
      raw: rawServer({ 'tools/list': { tools }, 'tools/call': record }),
      other: rawServer({ 'tools/list': { tools: [tool('foreign')] }, 'tools/call': record }),
    });
    const fromApp = (method, params) => page.sidecar.appRequest('raw', method, params);
    for (const name of ['model', 'none', 'foreign']) {
      await assert.rejects(fromApp('tools/call', { name }), { code: -32602 });
    }
    for (const name of ['app', 'none']) await assert.rejects(page.call('raw', name));
    await assert.rejects(fromApp('logging/setLevel', {}), { code: -32601 });
    assert.deepEqual(heard, []);
    assert.deepEqual(names(await fromApp('tools/list', {})), ['app', 'both']);
    assert.deepEqual(names(await page.ask('raw', 'tools/list')), ['model', 'both']);
  });

  const link = { type: 'resource_link', uri: 'ui://a', name: 'a' };
  const embedded = { type: 'resource', resource: { uri: 'x:a', mimeType: APP, text: '<p>' } };
  const data = { structuredContent: { a: 1 } };
  for (const [what, filter, given, expected] of [
    ['links', resultForAgent, { content: [link, text('a'), embedded] }, { content: [text('a')] }],
    [
      'metadata',
      resultForAgent,
      { _meta: { ui: {}, b: 1 }, ...data },
      { _meta: { b: 1 }, ...data },
    ],
    ['prompts', resultForAgent, { messages: [{ content: link }] }, { messages: [] }],
    [
      'templates',
      resultForAgent,
      { resourceTemplates: [{ uriTemplate: 'ui://{a}' }], nextCursor: '2' },
      { resourceTemplates: [], nextCursor: '2' },
    ],
    [
      'an App’s error',
      appResultForAgent,
      { content: [text('a')], isError: true, ...data },
      { content: [text('a')], isError: true },
    ],
    ['an App’s data alone', appResultForAgent, data, { content: [text('{"a":1}')], ...data }],
    ['an App alone', appResultForAgent, { content: [embedded] }, { content: [text('Done.')] }],
  ]) {
    test(`what the agent gets of ${what}`, () => assert.deepEqual(filter(given), expected));
  }
});

describe('templates', () => {
  const csp = (host) => ({ ui: { csp: { connectDomains: [host] } } });
  const page = (uri, more) => ({ uri, mimeType: APP, text: '<p>é', ...more });

  test('the read item’s CSP wins, and the list entry’s is the fallback', async (t) => {
    const read = { 'ui://read': csp('r'), 'ui://both': csp('r'), 'ui://list': { ui: { a: 1 } } };
    const listed = (uri) => ({ uri, name: uri, _meta: csp('l') });
    const { sidecar } = await withRaw(t, {
      'resources/list': ({ cursor }) =>
        cursor
          ? { resources: [listed('ui://list')] }
          : { resources: [listed('ui://both')], nextCursor: '2' },
      'resources/read': ({ uri }) => ({ contents: [page(uri, { _meta: read[uri] })] }),
    });
    const hosts = [];
    for (const uri of Object.keys(read)) {
      hosts.push(...(await sidecar.template('raw', uri)).meta.csp.connectDomains);
    }
    assert.deepEqual(hosts, ['r', 'r', 'l']);
  });

  test('one that is missing, empty, of another type or too large says so', async (t) => {
    const items = {
      'ui://good': {},
      'ui://blob': { text: undefined, blob: Buffer.from('<p>é').toString('base64') },
      'ui://plain': { mimeType: 'text/html' },
      'ui://broken': { text: undefined, blob: '!' },
    };
    const { sidecar } = await withRaw(t, {
      'resources/read': ({ uri }) => {
        if (!items[uri]) throw new Error('No such resource');
        return { contents: [page(uri, items[uri])] };
      },
    });
    const codeOf = (...wanted) => sidecar.template(...wanted).catch(({ problem }) => problem.code);
    assert.equal(await codeOf('raw', 'ui://gone'), 'app-missing');
    assert.equal(await codeOf('raw', 'ui://broken'), 'app-missing');
    assert.equal(await codeOf('raw', 'ui://plain'), 'app-wrong-type');
    assert.equal(await codeOf('raw', 'ui://good', 4), 'app-too-large');
    assert.equal(await codeOf('other', 'ui://good'), 'unknown-server');
    assert.equal((await sidecar.template('raw', 'ui://good', 5)).html, '<p>é');
    assert.equal((await sidecar.template('raw', 'ui://blob')).html, '<p>é');
  });

  test('in a browser one is fetched ahead, never delays its call, and is kept until a change', async (t) => {
    globalThis.location = new URL('http://localhost/');
    t.after(() => delete globalThis.location);
    let reads = 0;
    let release;
    const held = new Promise((resolve) => (release = resolve));
    const { sidecar, call, server, listen } = await withRaw(t, {
      'tools/list': { tools: [tool('show', { ui: { resourceUri: 'ui://a' } })] },
      'tools/call': { content: [text('Shown')] },
      'resources/read': async ({ uri }) => {
        const contents = [page(uri, { text: `Read ${++reads}` })];
        return held.then(() => ({ contents }));
      },
    });
    await until(() => reads === 1);
    assert.equal(textOf(await call('raw', 'show')), 'Shown');
    release();
    assert.equal((await sidecar.template('raw', 'ui://a')).html, 'Read 1');
    const heard = listen('raw');
    await server.sendResourceListChanged();
    await until(() => heard.includes('notifications/resources/list_changed'));
    assert.equal((await sidecar.template('raw', 'ui://a')).html, 'Read 2');
  });
});

describe('servers', () => {
  test('a paged list is joined, though it loops and has bad entries', async (t) => {
    const pages = {
      undefined: { tools: [tool('a'), null, { title: 'No name' }], nextCursor: '1' },
      1: { tools: [{ name: 'b' }, tool('a')], nextCursor: '2' },
      2: { tools: [tool('c')], nextCursor: '1' },
    };
    const { ask } = await withRaw(t, { 'tools/list': ({ cursor }) => pages[cursor] });
    const { tools } = await ask('raw', 'tools/list');
    assert.deepEqual(names({ tools }), ['a', 'b', 'c']);
    assert.deepEqual(tools[1].inputSchema, { type: 'object' });
  });

  test('one that hangs holds up setServers for 15 s, and no list at all', async (t) => {
    const page = rig(t);
    const weather = makeServer(2);
    await page.sidecar.setServers({ weather });
    t.mock.timers.enable({ apis: ['setTimeout'] });
    const setting = page.sidecar.setServers({ weather, mute: { connect() {} } });
    assert.deepEqual((await page.ask('mute', 'tools/list')).tools, []);
    t.mock.timers.tick(15_000);
    await setting;
    t.mock.timers.reset();
    assert.equal(page.state('mute').status, 'connecting');
  });

  test('an equal entry keeps its connection, and a removed one withdraws its tools', async (t) => {
    const page = rig(t);
    let made = 0;
    const weather = () => (made++, makeServer(1));
    await page.sidecar.setServers({ weather });
    await page.sidecar.setServers({ weather, other: makeServer(2) });
    assert.equal(made, 1);
    const heard = page.listen('weather');
    await page.sidecar.setServers({});
    assert.ok(heard.includes(TOOLS_CHANGED));
    assert.deepEqual((await page.ask('weather', 'tools/list')).tools, []);
    await assert.rejects(page.call('weather', 'log'), { code: -33001 });
  });

  test('a server object serves one sidecar after another, and says so if shared', async (t) => {
    const weather = makeServer(1);
    const [first, second] = [rig(t), rig(t)];
    await first.sidecar.setServers({ weather });
    await second.sidecar.setServers({ weather });
    assert.match(second.state('weather').problem.remedy, /give a function/);
    first.sidecar.close();
    await second.sidecar.reconnect('weather');
    assert.equal(second.state('weather').status, 'ready');
  });

  test('launch runs an App for the user; exchanges and traffic are kept on request', async (t) => {
    const { sidecar, of } = rig(t);
    await sidecar.setServers({ weather: makeServer(2) });
    const call = { id: 'mine', server: 'weather', tool: 'chart', arguments: { city: 'Oslo' } };
    await sidecar.launch(call);
    assert.equal(of('app-call')[0].call.id, 'mine');
    assert.deepEqual(of('app-end')[0].result.structuredContent, { city: 'Oslo' });
    await assert.rejects(sidecar.launch({ ...call, tool: 'echo' }), /Use one of: chart, refresh/);
    await sidecar.template('weather', CHART);
    assert.deepEqual(of('traffic'), []);

    sidecar.trace(true);
    const params = { name: 'refresh', arguments: {} };
    const sent = { ...params, _meta: { progressToken: 1 } };
    const result = await sidecar.appRequest('weather', 'tools/call', sent);
    const exchange = { server: 'weather', method: 'tools/call', params, result };
    assert.deepEqual(await sidecar.exchanges(), [exchange]);
    const directions = of('traffic').map(({ record }) => record.direction);
    assert.deepEqual(directions, ['out', 'in']);
  });
});

describe('local tools', () => {
  test('the page server needs no engine, Comlink or SDK', async () => {
    const { metafile } = await build({
      entryPoints: ['src/sidecar-worker/sidecar.ts'],
      external: ['./engine-client.js'],
      bundle: true,
      write: false,
      metafile: true,
    });
    const heavy = Object.keys(metafile.inputs).filter((file) => /node_modules|engine/.test(file));
    assert.deepEqual(heavy, []);
  });

  test('they come and go with a list change, fail as tool errors and can be cancelled', async (t) => {
    const { sidecar, ask, call, listen } = rig(t);
    assert.deepEqual((await ask('page', 'tools/list')).tools, []);
    const heard = listen('page');
    const tools = () => [
      local('fine'),
      local('broken', () => Promise.reject(new Error('No cart'))),
      local('deaf', () => new Promise(() => {})),
    ];
    sidecar.setLocalTools('page', tools());
    sidecar.setLocalTools('page', tools());
    assert.deepEqual(heard.slice(1), [TOOLS_CHANGED]);
    assert.equal(textOf(await call('page', 'fine')), 'local fine');
    const broken = await call('page', 'broken');
    assert.deepEqual([broken.isError, textOf(broken)], [true, 'No cart']);
    const stop = new AbortController();
    const deaf = call('page', 'deaf', {}, { signal: stop.signal });
    stop.abort();
    await assert.rejects(deaf, { code: -32800 });
    sidecar.setLocalTools('page', []);
    await assert.rejects(call('page', 'fine'), { code: -32602 });
  });

  test('an App’s are listed beside its server’s, and shadow none', async (t) => {
    const { sidecar, ask, call } = rig(t);
    await sidecar.setServers({ weather: makeServer(2) });
    sidecar.setLocalTools('weather', [local('zoom'), local('echo')]);
    assert.deepEqual(names(await ask('weather', 'tools/list')).slice(-2), ['zoom', 'app_echo']);
    assert.equal(textOf(await call('weather', 'echo', { city: 'Oslo' })), 'Oslo');
    assert.equal(textOf(await call('weather', 'app_echo')), 'local echo');
  });
});

test('the ACP SDK’s own caller can listen, list and call', async (t) => {
  const { sidecar, of, ask } = rig(t);
  await sidecar.setServers({ weather: makeServer(2) });
  const [up, down] = [new TransformStream(), new TransformStream()];
  const caller = new McpOverAcpCaller();
  const asIs = (params) => params;
  client()
    .onRequest('mcp/message', asIs, ({ params, signal, agent }) => {
      const { serverId, requestId } = params;
      const notify = (method, params) =>
        agent.notify('mcp/message', { serverId, requestId, method, params });
      return sidecar.handle(params, { signal, notify });
    })
    .connect(ndJsonStream(up.writable, down.readable));
  const connection = agent()
    .onNotification('mcp/message', asIs, caller.handleNotification)
    .connect(ndJsonStream(down.writable, up.readable));
  const request = (...rest) => caller.request(connection.client, 'weather', ...rest);

  const { result } = await request('server/discover');
  assert.deepEqual(result.supportedVersions, ['2026-07-28']);
  const heard = [];
  const listening = request(
    'subscriptions/listen',
    { notifications: { toolsListChanged: true } },
    { requestId: 'sub', onNotification: (each) => heard.push(each) },
  );
  const where = { sessionId: 's', toolCallId: 'c' };
  await request('tools/call', { name: 'chart', arguments: { city: 'Oslo' } }, where);
  const { sessionId, toolCallId } = of('app-call')[0].call;
  assert.deepEqual({ sessionId, toolCallId }, where);
  await request('tools/call', { name: 'grow', arguments: {} });
  const _meta = { 'io.modelcontextprotocol/subscriptionId': 'sub' };
  assert.deepEqual(await until(() => heard[1]), { method: TOOLS_CHANGED, params: { _meta } });
  const future = { _meta: { 'io.modelcontextprotocol/protocolVersion': '2099-01-01' } };
  await assert.rejects(ask('weather', 'tools/list', future), { code: -32022 });
  sidecar.close();
  assert.equal((await listening).result.resultType, 'complete');
});

test('progress fills each 10 s of silence, and always rises', (t) => {
  t.mock.timers.enable({ apis: ['setTimeout'] });
  const sent = [];
  const progress = keepAlive({ _meta: { progressToken: 0 } }, (_, params) => sent.push(params));
  keepAlive({}, assert.fail).report({ progress: 1 });
  t.mock.timers.tick(10_000);
  t.mock.timers.tick(9000);
  progress.report({ progress: 0, total: 4 });
  progress.report({ progress: 2, total: 4 });
  t.mock.timers.tick(9000);
  assert.equal(sent.length, 3);
  t.mock.timers.tick(1000);
  progress.stop();
  t.mock.timers.tick(60_000);
  const values = sent.map((each) => each.progress);
  assert.deepEqual(values.map(Math.round), [0, 0, 2, 2]);
  assert.ok(values.every((value, index) => index === 0 || value > values[index - 1]));
  assert.deepEqual({ ...sent[3], progress: 2 }, { progress: 2, total: 4, progressToken: 0 });
});

test('secrets are taken out of a server’s output, and paths are left in', () => {
  const config = {
    args: [
      'server.js',
      '--api-key',
      'first1',
      '--token=second2',
      '--header',
      'X-Id: Bearer third3',
    ],
    env: { DATABASE: 'fourth4', DEBUG: '1' },
  };
  const inherited = { HOME: '/home/me', GITHUB_TOKEN: 'fifth5' };
  assert.equal(
    redact(
      '/home/me/server.js:1 first1 second2 third3 fourth4 fifth5 pg://u:p@db',
      config,
      inherited,
    ),
    `/home/me/server.js:1 ${'[hidden] '.repeat(5)}pg://[hidden]@db`,
  );
});
