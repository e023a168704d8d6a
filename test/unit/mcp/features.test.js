// What servers do beyond plain calls, each from the page and through the gateway's relay.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, test } from 'node:test';
import { InMemoryTaskStore } from '@modelcontextprotocol/sdk/experimental/tasks';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { ListToolsResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { RootsListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { serveHttp } from '../../fixtures/mcp/http.js';
import { say, scriptedInPage, serveScripted, tool } from '../../fixtures/mcp/scripted.js';
import { CHART, HTML, makeServer } from '../../fixtures/mcp/servers.js';
import { until } from '../../support/until.js';
import { connected, names, startRelay, textOf } from './rig.js';

const APP = 'text/html;profile=mcp-app';
const go = async (page, input, options) => textOf(await page.call('weather', 'go', input, options));
const toolsOf = (page) => page.ask('weather', 'tools/list');

async function serveSse(t) {
  const streams = new Map();
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://localhost');
    const known = streams.get(searchParams.get('sessionId'));
    if (known) return known.handlePostMessage(request, response);
    if (request.method !== 'GET' || pathname !== '/sse') return response.writeHead(404).end();
    const transport = new SSEServerTransport('/messages', response);
    streams.set(transport.sessionId, transport);
    await makeServer(1).connect(transport);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => (server.close(), server.closeAllConnections()));
  return { url: `http://127.0.0.1:${server.address().port}/sse`, server };
}

async function serveSdk(t, make) {
  const { url, close } = await serveHttp(1, { make });
  t.after(close);
  return { url };
}

const WAYS = {
  'from the page': (t, { url, type }, options) => connected(t, { url, type }, options),
  async relayed(t, { url, type }, { roots, log, ...options } = {}) {
    const more = { roots, ...(log && { log }) };
    const relay = await startRelay(t, { weather: { url, type } }, undefined, more);
    return connected(t, 'relay', { ...relay.options, ...options, roots: () => ['/'] });
  },
};

describe('a server', { concurrency: true }, () => {
  for (const [way, start] of Object.entries(WAYS)) {
    for (const type of ['sse', undefined]) {
      test(`with only HTTP+SSE works ${type ? 'with' : 'without'} a type, ${way}`, async (t) => {
        const { url, server } = await serveSse(t);
        const page = await start(t, { url, type });
        assert.equal(
          textOf(await page.call('weather', 'chart', { city: 'Oslo' })),
          'Chart of Oslo',
        );
        assert.equal((await page.sidecar.template('weather', CHART)).html, HTML);
        const notify = () => server.closeAllConnections();
        assert.match(textOf(await page.call('weather', 'hang', {}, { notify })), /was lost/);
        assert.equal(textOf(await page.call('weather', 'echo', { city: 'Rome' })), 'Rome');
      });
    }

    test(`gets its roots, and their change before the next call, ${way}`, async (t) => {
      const make = () => {
        const server = new McpServer({ name: 'files', version: '1' });
        let roots;
        const read = () => void (roots = server.server.listRoots());
        server.server.setNotificationHandler(RootsListChangedNotificationSchema, read);
        server.registerTool('go', {}, async ({ requestId: relatedRequestId }) => {
          roots ??= server.server.listRoots(undefined, { relatedRequestId });
          return say(JSON.stringify((await roots).roots));
        });
        return server;
      };
      let folders = ['/home/me/my #1 app', '/home/me/my #1 app'];
      const page = await start(t, await serveSdk(t, make), { roots: () => folders });
      const first = { uri: 'file:///home/me/my%20%231%20app', name: 'my #1 app' };
      assert.deepEqual(JSON.parse(await go(page)), [first]);
      folders = ['C:\\work\\b'];
      assert.deepEqual(JSON.parse(await go(page)), [{ uri: 'file:///C:/work/b', name: 'b' }]);
    });

    test(`of MCP 2026-07-28 gets its roots as input, ${way}`, async (t) => {
      const call = ({ inputResponses }) =>
        inputResponses
          ? say(inputResponses.r.roots[0].uri)
          : { resultType: 'input_required', inputRequests: { r: { method: 'roots/list' } } };
      const server = await serveScripted(t, { 'tools/call': call }, { modern: true });
      assert.equal(await go(await start(t, server, { roots: () => ['/a'] })), 'file:///a');
    });

    test(`that answers 429 is asked again when it says, and other calls live, ${way}`, async (t) => {
      const times = [];
      let release;
      const held = new Promise((resolve) => (release = resolve));
      const call = async ({ arguments: { after } }, { response }) => {
        if (!after) return held;
        if (times.push(performance.now()) === 2) return say('in time');
        response.writeHead(429, { 'retry-after': after });
      };
      const ping = (_, { response }) => void response.writeHead(429, { 'retry-after': 3600 });
      const page = await start(t, await serveScripted(t, { 'tools/call': call, ping }));
      const other = go(page);
      assert.equal(await go(page, { after: 1 }), 'in time');
      assert.ok(times[1] - times[0] >= 990);
      const tomorrow = new Date(Date.now() + 86_400_000).toUTCString();
      assert.match(
        await go(page, { after: tomorrow }),
        /limiting requests.* Wait, and try again\.$/,
      );
      assert.equal(times.length, 3);
      release(say('alive'));
      assert.equal(await other, 'alive');
    });

    for (const ttlMs of [0, 60_000]) {
      test(`that changes unannounced after ttlMs: ${ttlMs}, ${way}`, async (t) => {
        let version = 1;
        const app = () => tool(`v${version}`, { _meta: { ui: { resourceUri: 'ui://a' } } });
        const read = ({ uri }) => ({
          ttlMs,
          contents: [{ uri, mimeType: APP, text: `v${version}` }],
        });
        const handlers = {
          'tools/list': () => ({ ttlMs, tools: [app()] }),
          'tools/call': ({ name }) => say(name),
          'resources/read': read,
        };
        const page = await start(t, await serveScripted(t, handlers, { modern: true }));
        const html = async () => (await page.sidecar.template('weather', 'ui://a')).html;
        assert.equal(await html(), 'v1');
        version = 2;
        const expected = ttlMs === 0 ? 'v2' : 'v1';
        assert.deepEqual([await html(), ...names(await toolsOf(page))], [expected, expected]);
        version = 3;
        if (ttlMs === 0) assert.equal(textOf(await page.call('weather', 'v3')), 'v3');
      });
    }

    test(`that wants a link visited shows it once, and is asked until it runs, ${way}`, async (t) => {
      let [attempts, action] = [0, 'decline'];
      const shown = [];
      const call = () => {
        if (++attempts === 4) return say('paid');
        const link = {
          mode: 'url',
          message: 'Pay',
          url: 'https://pay.example/',
          elicitationId: 'e',
        };
        throw { code: -32042, message: 'Payment needed', data: { elicitations: [link] } };
      };
      const elicit = async (server, { mode, url }) => (shown.push([mode, url]), { action });
      const page = await start(t, await serveScripted(t, { 'tools/call': call }), { elicit });
      await assert.rejects(go(page), /Payment needed \(the user did not open the link\)/);
      action = 'accept';
      assert.equal(await go(page), 'paid');
      assert.deepEqual(shown, Array(2).fill(['url', 'https://pay.example/']));
    });

    test(`that refuses a version gets one that it offers, also after an upgrade, ${way}`, async (t) => {
      let supported = ['2025-03-26'];
      const check = (requested) => {
        const data = { supported, requested };
        if (!supported.includes(requested)) throw { code: -32022, message: 'Unsupported', data };
      };
      const version = ({ req }) => req.headers['mcp-protocol-version'];
      const capabilities = { tools: {} };
      const server = await serveScripted(t, {
        initialize: ({ protocolVersion }) => (
          check(protocolVersion),
          { protocolVersion, capabilities }
        ),
        'server/discover': (_, { response }) => {
          check(version(response));
          return { resultType: 'complete', supportedVersions: supported, capabilities };
        },
        'tools/call': (_, { response }) => (check(version(response)), say(version(response))),
      });
      const page = await start(t, server);
      assert.equal(await go(page), '2025-03-26');
      supported = ['2026-07-28'];
      assert.equal(await go(page), '2026-07-28');
    });

    test(`with a tool that must be a task is called plainly, ${way}`, async (t) => {
      const taskStore = new InMemoryTaskStore();
      t.after(() => taskStore.cleanup());
      const make = () => {
        const capabilities = { tasks: { cancel: {}, requests: { tools: { call: {} } } } };
        const server = new McpServer({ name: 'slow', version: '1' }, { capabilities, taskStore });
        server.experimental.tasks.registerToolTask(
          'go',
          { execution: { taskSupport: 'required' } },
          {
            createTask: async (extra) => ({
              task: await extra.taskStore.createTask({ pollInterval: 1 }),
            }),
            getTask: (extra) => extra.taskStore.getTask(extra.taskId),
            getTaskResult: (extra) => extra.taskStore.getTaskResult(extra.taskId),
          },
        );
        return server;
      };
      const page = await start(t, await serveSdk(t, make));
      assert.equal((await toolsOf(page)).tools[0].execution, undefined);
      const working = () => taskStore.getAllTasks().find(({ status }) => status === 'working');
      const done = go(page);
      await taskStore.storeTaskResult(
        (await until(working)).taskId,
        'completed',
        say('researched'),
      );
      assert.equal(await done, 'researched');

      const stop = new AbortController();
      const cancelled = go(page, {}, { signal: stop.signal, notify: () => stop.abort() });
      const { taskId } = await until(working);
      await taskStore.updateTaskStatus(taskId, 'working', 'Reading');
      await assert.rejects(cancelled, { code: -32800 });
      await until(async () => (await taskStore.getTask(taskId)).status === 'cancelled');
    });
  }
});

for (const modern of [false, true]) {
  test(`invalid tools are repaired or left out, ${modern ? 'in' : 'before'} MCP 2026-07-28`, async (t) => {
    const schema = (more) => ({ inputSchema: { type: 'object', ...more } });
    const header = (name, type = 'string') => ({ type, 'x-mcp-header': name });
    const kept = [
      tool('nulls', { description: null, title: null, annotations: { title: null }, _meta: null }),
      tool('required', schema({ required: null, properties: { a: { default: null }, b: true } })),
      tool('wrong', { description: 7, icons: 'none', title: 'Kept' }),
      tool('header', schema({ properties: { a: header('A'), description: { type: 'string' } } })),
    ];
    const badHeaders = [
      tool('space', schema({ properties: { a: header('A b') } })),
      tool('twice', schema({ properties: { a: header('A'), b: header('a') } })),
      tool('object', schema({ properties: { a: header('A', 'object') } })),
      tool('item', schema({ properties: { a: { items: header('A') } } })),
    ];
    const list = () => ({ tools: [...kept, ...badHeaders, null], nextCursor: null });
    const warnings = [];
    const log = { info() {}, warn: ({ warning }) => warnings.push(warning) };
    const server = await serveScripted(t, { 'tools/list': list }, { modern });
    const { tools } = ListToolsResultSchema.parse(
      await toolsOf(await WAYS.relayed(t, server, { log })),
    );

    assert.deepEqual(names({ tools }), names({ tools: modern ? kept : [...kept, ...badHeaders] }));
    assert.deepEqual(tools[1].inputSchema.properties, { a: { default: null }, b: {} });
    assert.deepEqual(tools[2], tool('wrong', { title: 'Kept' }));
    assert.deepEqual(tools[3], kept[3]);
    assert.doesNotMatch(JSON.stringify(tools.slice(4)), /x-mcp-header/);
    for (const name of ['required', 'wrong', ...names({ tools: badHeaders })]) {
      assert.ok(
        warnings.some((warning) => warning.includes(`“${name}”`)),
        name,
      );
    }
  });
}

test('an empty cursor is followed, and ends the list if it repeats or is refused', async (t) => {
  const refuse = () => Promise.reject({ code: -32602, message: 'Invalid cursor' });
  for (const [second, expected] of [
    [() => ({ tools: [tool('b')], nextCursor: 'c' }), ['a', 'b', 'c']],
    [() => ({ tools: [tool('b')], nextCursor: '' }), ['a', 'b']],
    [refuse, ['a']],
  ]) {
    const first = { tools: [tool('a')], nextCursor: '' };
    const list = ({ cursor }) =>
      cursor === '' ? second() : cursor ? { tools: [tool('c')] } : first;
    const page = await connected(t, scriptedInPage({ 'tools/list': list }));
    assert.deepEqual(names(await toolsOf(page)), expected);
  }
});

test('of 200 tools, only those with an App and the local ones are always loaded', async (t) => {
  const tools = Array.from({ length: 199 }, (_, index) => tool(`plain${index}`));
  tools.push(tool('app', { _meta: { ui: { resourceUri: 'ui://a' } } }));
  const page = await connected(t, scriptedInPage({ 'tools/list': () => ({ tools }) }));
  page.sidecar.setLocalTools('weather', [{ definition: tool('local') }]);
  const listed = (await toolsOf(page)).tools;
  assert.equal(listed.length, 201);
  const always = listed.filter(({ _meta }) => _meta?.['anthropic/alwaysLoad']);
  assert.deepEqual(names({ tools: always }), ['app', 'local']);
});
