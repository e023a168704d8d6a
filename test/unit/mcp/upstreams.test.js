// The whole proxy, against each kind of server over each way of reaching one.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { describe, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { McpServer } from '@modelcontextprotocol/server';
import { WebSocket } from 'ws';
import { z } from 'zod';
import { serveHttp } from '../../fixtures/mcp/http.js';
import { CHART, HTML, makeServer, QUESTION } from '../../fixtures/mcp/servers.js';
import { until } from '../../support/until.js';
import { connected, names, relayed, rig, startRelay, textOf } from './rig.js';

const STDIO = fileURLToPath(new URL('../../fixtures/mcp/stdio.js', import.meta.url));
const TOOLS_CHANGED = 'notifications/tools/list_changed';
const stdio = (kind) => ({ command: process.execPath, args: [STDIO, kind] });
const script = (code, more) => ({ command: process.execPath, args: ['-e', code], ...more });

async function http(t, generation, options) {
  const server = await serveHttp(generation, options);
  t.after(server.close);
  return server;
}

const logOf = async (page) => JSON.parse(textOf(await page.call('weather', 'log')));
const alive = (pid) => {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
};

const headers = { Authorization: 'Bearer secret' };
const overHttp = (generation, viaRelay) => async (t) => {
  const { url, notify } = await http(t, generation, { token: 'secret' });
  const source = { url, headers };
  return viaRelay ? { config: source, notify } : { source, notify };
};
const WAYS = {
  'SDK 1 in the page': () => ({ source: makeServer(1) }),
  'SDK 2 in the page': () => ({ source: () => makeServer(2) }),
  'SDK 1 over HTTP': overHttp(1),
  'SDK 2 over HTTP': overHttp(2),
  'SDK 1 over HTTP, relayed': overHttp(1, true),
  'SDK 2 over HTTP, relayed': overHttp(2, true),
  'SDK 1 over stdio': () => ({ config: stdio('1') }),
  'SDK 2 over stdio, in the newer protocol alone': () => ({ config: stdio('modern-only') }),
};

for (const [title, way] of Object.entries(WAYS)) {
  test(title, async (t) => {
    const { source = 'relay', config, notify } = await way(t);
    const relay = config && (await startRelay(t, { weather: config }));
    const elicit = async (server) => ({ action: 'accept', content: { city: `${server} town` } });
    const page = await connected(t, source, { ...relay?.options, elicit });
    const { sidecar, ask, call } = page;
    assert.equal(page.state('weather').problem, undefined);

    await t.test('the agent learns nothing of Apps', async () => {
      const [found, tools, resources, chart] = await Promise.all([
        ask('weather', 'server/discover'),
        ask('weather', 'tools/list'),
        ask('weather', 'resources/list'),
        call('weather', 'chart', { city: 'Oslo' }),
      ]);
      assert.equal(found.instructions, 'Ask about the weather.');
      assert.deepEqual(names(tools), ['chart', 'echo', 'log', 'hang', 'ask', 'grow']);
      assert.deepEqual(tools.tools[0]._meta, { 'anthropic/alwaysLoad': true });
      assert.equal(tools.tools[0].outputSchema, undefined);
      assert.equal(resources.resources.length, 1);
      const content = [{ type: 'text', text: 'Chart of Oslo' }];
      assert.deepEqual(chart, { resultType: 'complete', content });
      assert.doesNotMatch(JSON.stringify([found, tools, resources]), /ui:\/\/|mcp-app|"ui"/);
      await assert.rejects(ask('weather', 'resources/read', { uri: CHART }), { code: -32602 });
      await assert.rejects(call('weather', 'refresh'), /Unknown tool: refresh/);
    });

    await t.test('the App gets the input, the whole result and its template', async () => {
      const [{ call: started }] = page.of('app-call');
      assert.deepEqual([started.resourceUri, started.arguments], [CHART, { city: 'Oslo' }]);
      const content = [{ type: 'text', text: 'Chart of Oslo' }];
      const result = { content, structuredContent: { city: 'Oslo' }, _meta: { n: 1 } };
      assert.deepEqual(page.of('app-end'), [{ type: 'app-end', id: started.id, result }]);
      assert.equal((await sidecar.template('weather', CHART)).html, HTML);
      const refresh = await sidecar.appRequest('weather', 'tools/call', {
        name: 'refresh',
        arguments: {},
      });
      assert.equal(textOf(refresh), 'New');
      // MCP 2026-07-28 says `ttlMs: 0` by default: the App is read on connecting, then on each use.
      const { log } = await logOf(page);
      const reads = log.filter((entry) => entry === 'read').length;
      assert.ok(/SDK 2 over/.test(title) ? reads <= 3 : reads === 1, `${reads} reads`);
      assert.deepEqual(log.filter((entry) => entry !== 'read').sort(), ['chart', 'log', 'refresh']);
    });

    await t.test('other tools, resources and prompts pass through', async () => {
      const echoed = await call('weather', 'echo', { city: 'Rome' });
      assert.deepEqual(echoed.structuredContent, { city: 'Rome' });
      const read = await ask('weather', 'resources/read', { uri: 'file:///notes.txt' });
      assert.equal(read.contents[0].text, 'Rain');
      const prompt = await ask('weather', 'prompts/get', { name: 'forecast' });
      assert.equal(prompt.messages[0].content.text, 'Forecast?');
      await assert.rejects(ask('weather', 'prompts/get', { name: 'none' }), { code: -32602 });
    });

    await t.test('progress reaches the agent, and its cancellation the server', async () => {
      const stop = new AbortController();
      const heard = [];
      const notify = (_, params) => stop.abort(heard.push(params));
      const hanging = call('weather', 'hang', {}, { signal: stop.signal, notify });
      await assert.rejects(hanging, { code: -32800 });
      assert.deepEqual(heard, [{ progress: 1, total: 2, message: 'Half', progressToken: 7 }]);
      await until(async () => (await logOf(page)).log.includes('cancelled'));
      assert.match(page.of('app-end').at(-1).cancelled, /cancelled/);
    });

    await t.test('a question goes to an agent that can ask it, else to the page', async () => {
      const able = { capabilities: { elicitation: {} } };
      const { inputRequests, requestState } = await call('weather', 'ask', {}, able);
      const [[key, { params }]] = Object.entries(inputRequests);
      assert.equal(params.message, QUESTION.message);
      const inputResponses = { [key]: { action: 'accept', content: { city: 'Bern' } } };
      const retry = { name: 'ask', arguments: {}, requestState, inputResponses };
      assert.equal(textOf(await ask('weather', 'tools/call', retry, able)), 'accept Bern');
      // A server of MCP 2026-07-28 has asked in its own name, and keeps no call waiting.
      if (requestState)
        assert.match(
          textOf(await ask('weather', 'tools/call', retry, able)),
          /outcome .* was lost/,
        );
      assert.equal(textOf(await call('weather', 'ask')), 'accept weather town');
    });

    await t.test('a list change is passed on once the new list is known', async () => {
      const heard = page.listen('weather');
      await call('weather', 'grow');
      await until(() => (notify?.toolsChanged(), heard.includes(TOOLS_CHANGED)));
      assert.ok(names(await ask('weather', 'tools/list')).includes('grown'));
    });
  });
}

describe('an HTTP server', { concurrency: true }, () => {
  for (const generation of [1, 2]) {
    test(`of SDK ${generation} that goes in mid-call is reported, and found again`, async (t) => {
      const server = await http(t, generation);
      const page = await connected(t, { url: server.url });
      const heard = page.listen('weather');
      const lost = await page.call('weather', 'hang', {}, { notify: server.stop });
      assert.match(textOf(lost), /outcome of this call was lost/);
      const { problem } = await until(() => page.state('weather').problem && page.state('weather'));
      assert.equal(problem.code, 'server-unreachable');
      const refused = await page.call('weather', 'echo', { city: 'Oslo' });
      assert.match(textOf(refused), /“weather” cannot be reached/);
      assert.doesNotMatch(textOf(refused), /lost/);

      server.start();
      await until(() => heard.includes(TOOLS_CHANGED));
      assert.equal(page.state('weather').status, 'ready');
      assert.equal(server.log.filter((entry) => entry === 'hang').length, 1);
    });
  }

  test('that has forgotten the session runs each of six parallel calls once', async (t) => {
    const server = await http(t, 1);
    const page = await connected(t, { url: server.url });
    server.sessions.clear();
    const cities = [...'abcdef'];
    const results = await Promise.all(cities.map((city) => page.call('weather', 'echo', { city })));
    assert.deepEqual(results.map(textOf), cities);
    assert.equal(server.log.filter((entry) => entry === 'echo').length, 6);
    assert.equal(server.sessions.size, 1);
    page.sidecar.close();
    await until(() => server.sessions.size === 0);
  });

  test('that is dead from the start has no tools until it comes, and stops no other', async (t) => {
    const server = await http(t, 2);
    server.stop();
    const page = rig(t);
    await page.sidecar.setServers({ dead: { url: server.url }, weather: makeServer(2) });
    assert.equal(page.state('dead').status, 'failed');
    assert.ok((await page.ask('dead', 'server/discover')).capabilities.tools.listChanged);
    assert.deepEqual((await page.ask('dead', 'tools/list')).tools, []);
    assert.deepEqual((await page.ask('dead', 'prompts/list')).prompts, []);
    assert.equal(textOf(await page.call('weather', 'echo', { city: 'Oslo' })), 'Oslo');
    const heard = page.listen('dead');
    server.start();
    await page.sidecar.reconnect('dead');
    await until(() => heard.includes(TOOLS_CHANGED));
    assert.ok(names(await page.ask('dead', 'tools/list')).includes('chart'));
  });

  test('gets the arguments that its schema wants repeated in headers', async (t) => {
    const make = () => {
      const server = new McpServer({ name: 'regions', version: '1' });
      const inputSchema = z.object({ region: z.string().meta({ 'x-mcp-header': 'Region' }) });
      server.registerTool('go', { inputSchema }, ({ region: text }) => ({
        content: [{ type: 'text', text }],
      }));
      return server;
    };
    const page = await connected(t, { url: (await http(t, 2, { make })).url });
    for (const region of ['north', ' Tromsø\r\nX: y']) {
      assert.equal(textOf(await page.call('weather', 'go', { region })), region);
    }
  });
});

describe('the relay', () => {
  test('keeps a process through a cut socket and a reload, and restarts one that died', async (t) => {
    const { relay, options, cut } = await startRelay(t, { weather: stdio('2') });
    const first = await connected(t, 'relay', options);
    const { pid } = await logOf(first);

    // This call never ends by itself. It outlives the cut, and is not started again.
    await new Promise((notify) => first.call('weather', 'hang', {}, { notify }).catch(() => {}));
    cut();
    assert.equal((await logOf(first)).pid, pid);

    const second = await connected(t, 'relay', options);
    const seen = await logOf(second);
    assert.equal(seen.pid, pid);
    assert.equal(seen.log.filter((entry) => entry === 'hang').length, 1);
    assert.ok(!seen.log.includes('cancelled'));
    assert.equal((await logOf(first)).pid, pid, 'a duplicated tab displaces no one');
    for (let tabs = 2; tabs < 5; tabs++) await connected(t, 'relay', options);
    assert.equal((await until(() => first.state('weather').problem)).code, 'relay-refused');

    const kill = () => process.kill(pid, 'SIGKILL');
    const lost = await second.call('weather', 'hang', {}, { notify: kill });
    assert.match(textOf(lost), /exited on SIGKILL\. The outcome of this call was lost/);
    assert.equal(second.state('weather').problem.code, 'server-exited');
    const restarted = await logOf(second);
    assert.ok(restarted.pid !== pid && !restarted.log.includes('hang'));
    assert.equal(second.state('weather').status, 'ready');

    await first.sidecar.setServers({ weather: 'relay' });
    assert.equal(first.state('weather').status, 'ready');
    await relay.close();
    assert.equal(alive(restarted.pid), false);
  });

  test('names the cause and the remedy of each failure, and no secret', async (t) => {
    const [guarded, dead] = [await http(t, 1, { token: 'right' }), await http(t, 1)];
    dead.stop();
    const crash =
      'console.error("Bad key", process.env.KEY, process.env.SOME_API_KEY); process.exit(3)';
    const cases = {
      missing: [{ command: 'no-such-server --key a-secret' }, 'server-not-found', /no-such-server/],
      nowhere: [script('', { cwd: 'no-such-folder' }), 'server-not-started', /cwd/],
      crashing: [script(crash, { env: { KEY: 'own-secret' } }), 'server-exited', /code 3/],
      huge: [script('console.log("x".repeat(5000))'), 'message-too-large', /4096 bytes/],
      guarded: [{ url: guarded.url, headers }, 'server-unauthorized', /HTTP 401/],
      dead: [{ url: `${dead.url}?key=secret` }, 'server-unreachable', /cannot be reached/],
    };
    const configs = Object.entries(cases).map(([name, [config]]) => [name, config]);
    const page = rig(t, (await startRelay(t, Object.fromEntries(configs), 4096)).options);
    cases.constructor = [undefined, 'unknown-server', /no MCP server named “constructor”/];
    await page.sidecar.setServers(Object.fromEntries(Object.keys(cases).map((n) => [n, 'relay'])));
    for (const [name, [, code, cause]] of Object.entries(cases)) {
      const problem = await until(() => page.state(name).problem);
      assert.equal(problem.code, code);
      assert.match(problem.message, cause);
      assert.ok(problem.remedy);
    }
    assert.equal(page.state('crashing').problem.detail, 'Bad key [hidden] [hidden]');
    assert.doesNotMatch(JSON.stringify(page.events), /secret/);
  });

  test('holds a result from an HTTP server to the limit on a message', async (t) => {
    const page = await relayed(t, { url: (await http(t, 1)).url }, 4096);
    assert.match(textOf(await page.call('weather', 'echo', { city: 'x'.repeat(3000) })), /4096/);
    assert.equal(textOf(await page.call('weather', 'echo', { city: 'Oslo' })), 'Oslo');
  });

  test('serves a sidecar in its own process, and closes a socket that sends nonsense', async (t) => {
    const { relay, url } = await startRelay(t, { weather: { url: (await http(t, 2)).url } });
    const page = await connected(t, relay.server('weather'));
    const socket = new WebSocket(url);
    await once(socket, 'open');
    for (const frame of ['{"channel":1,"open":"weather"}', '{"channel":1,"message":7}', '{}']) {
      socket.send(frame);
    }
    assert.equal(String((await once(socket, 'message'))[0]), '{}');
    socket.send('[not JSON');
    assert.equal((await once(socket, 'close'))[0], 1002);
    assert.equal(textOf(await page.call('weather', 'echo', { city: 'Oslo' })), 'Oslo');
  });
});
