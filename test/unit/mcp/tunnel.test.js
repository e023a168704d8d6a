import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { createTunnel } from '../../../src/gateway/tunnel/tunnel.ts';
import { nested } from '../../fixtures/mcp/scripted.js';
import { makeServer, QUESTION } from '../../fixtures/mcp/servers.js';
import { until } from '../../support/until.js';
import { connectAgent, headersOf, log, names, rig, textOf } from './rig.js';

/** The first message of each kind that each real agent sent, with the call pointed at `chart`. */
const AGENTS = JSON.parse(readFileSync(new URL('../../fixtures/mcp/agents.json', import.meta.url)));
const WEATHER = { name: 'weather', serverId: 'weather' };

/** A tunnel to a page that can be reloaded. As in the gateway, requests wait while it is away. */
async function start(t, via = 'http') {
  const serverLog = [];
  const requests = [];
  const load = async () => {
    const loaded = rig(t);
    await loaded.sidecar.setServers({ weather: () => makeServer(2, serverLog) });
    return loaded;
  };
  let page = load();
  const send = async (request, context) => {
    requests.push(request);
    return (await page).sidecar.handle(JSON.parse(JSON.stringify(request)), context);
  };
  const tunnel = createTunnel({ send, maxMessageBytes: 4096, log });
  t.after(() => tunnel.close());
  const declared = await tunnel.declare(WEATHER, via);
  const post = (message, headers, signal) =>
    fetch(declared.url, {
      method: 'POST',
      headers: { ...headersOf(declared), 'content-type': 'application/json', ...headers },
      body: typeof message === 'string' ? message : JSON.stringify(message),
      signal,
    });
  async function reload(back) {
    const old = await page;
    page = Promise.resolve(back).then(load);
    old.sidecar.close();
  }
  return { tunnel, declared, post, reload, requests, serverLog, page: await page };
}

for (const [generation, via] of [
  [1, 'http'],
  [2, 'http'],
  [1, 'stdio'],
  [2, 'stdio'],
]) {
  test(`a client of SDK ${generation} over ${via}`, async (t) => {
    const { declared, reload, requests, serverLog } = await start(t, via);
    const transport =
      via === 'stdio'
        ? new StdioClientTransport({
            command: declared.command,
            args: ['--import=tsx', declared.args[0].replace(/js$/, 'ts')],
            env: headersOf({ headers: declared.env }),
          })
        : undefined;
    let answer = ({ message }) => ({ action: 'accept', content: { city: message } });
    const agent = await connectAgent(t, generation, declared, {
      transport,
      answer: (params) => answer(params),
    });
    const { client, call } = agent;
    assert.equal(client.getInstructions(), 'Ask about the weather.');
    assert.equal(client.getServerVersion().name, 'weather');
    assert.ok(names(await client.listTools()).includes('chart'));
    assert.equal(textOf(await call('chart', { city: 'Oslo' })), 'Chart of Oslo');
    assert.match(requests.at(-1).requestId, /:\d+$/);
    await assert.rejects(call('refresh'), { code: -32602 });
    await assert.rejects(call('echo', { city: JSON.parse(nested(300)) }), /256 levels/);
    await assert.rejects(call('echo', { city: 'x'.repeat(5000) }), /4096 bytes/);
    assert.equal(textOf(await call('ask')), `accept ${QUESTION.message}`);

    const stop = new AbortController();
    const heard = [];
    const onprogress = ({ message }) => stop.abort(heard.push(message));
    await assert.rejects(call('hang', {}, { signal: stop.signal, onprogress }));
    assert.deepEqual(heard, ['Half']);
    await until(() => serverLog.includes('cancelled'));

    if (generation === 1) {
      const leave = new AbortController();
      answer = () => new Promise(() => leave.abort());
      await assert.rejects(call('ask', {}, { signal: leave.signal }));
      await until(() => serverLog.includes('cancel'), 'the open question to be withdrawn');
    }

    assert.equal(agent.changed(), false);
    await reload();
    await until(agent.changed, 'the list change after a reload');
    agent.forget();
    await call('grow');
    await until(agent.changed, 'the server’s own list change');
    assert.ok(names(await client.listTools()).includes('grown'));
  });
}

for (const [name, toolCallId] of [
  ['opencode', undefined],
  ['gemini', undefined],
  ['claude', 'toolu_15906x4'],
  ['codex', 'call_9547x3'],
]) {
  test(`the messages of ${name}`, async (t) => {
    const { post, page } = await start(t);
    const session = {};
    for (const message of AGENTS[name]) {
      const response = await post(message, session);
      const id = response.headers.get('mcp-session-id');
      if (id) session['mcp-session-id'] = id;
      if (message.id === undefined) assert.equal(response.status, 202);
      else if (message.method === 'subscriptions/listen') {
        const { value } = await response.body.getReader().read();
        assert.match(Buffer.from(value).toString(), /acknowledged.*subscriptionId":"listen:0"/);
      } else {
        const { result, ...envelope } = await response.json();
        assert.deepEqual(envelope, { jsonrpc: '2.0', id: message.id });
        assert.equal(result.protocolVersion, message.params?.protocolVersion);
        assert.doesNotMatch(JSON.stringify(result), /ui:\/\//);
      }
    }
    const [{ call }] = page.of('app-call');
    const sent = AGENTS[name].find(({ method }) => method === 'tools/call');
    assert.ok(call.requestId.endsWith(`:${sent.id}`));
    assert.equal(call.toolCallId, toolCallId);
    assert.equal(textOf(page.of('app-end')[0].result), 'Chart of Oslo');
  });
}

test('Codex’s own MCP-over-ACP needs no tunnel', async (t) => {
  const { sidecar, of } = rig(t);
  await sidecar.setServers({ weather: makeServer(1) });
  for (const request of AGENTS['codex-native']) {
    const context = { signal: new AbortController().signal, notify() {} };
    assert.equal((await sidecar.handle(request, context)).result.resultType, 'complete');
  }
  assert.equal(of('app-call')[0].call.toolCallId, 'call_12835x3');
});

test('a call gets progress while the page is away, and its answer afterwards', async (t) => {
  const { post, reload, requests } = await start(t);
  let comeBack;
  await reload(new Promise((resolve) => (comeBack = resolve)));
  // Only the tunnel's timer is taken: faking them all would stop the HTTP client too.
  const real = setTimeout;
  t.mock.method(globalThis, 'setTimeout', (run, ms, ...rest) =>
    real(run, ms === 10_000 && run.toString().includes('report') ? 5 : ms, ...rest),
  );
  const response = await post(AGENTS.gemini.find(({ method }) => method === 'tools/call'));
  assert.equal(requests.at(-1).method, 'tools/call');
  comeBack();
  assert.match(await response.text(), /notifications\/progress[^]*"Chart of Oslo"/);
});

test('a dropped request cancels its call in the older protocol too', async (t) => {
  const { post, serverLog } = await start(t);
  const drop = new AbortController();
  const params = { name: 'hang', arguments: {}, _meta: { progressToken: 1 } };
  await post({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }, {}, drop.signal);
  drop.abort();
  await until(() => serverLog.includes('cancelled'));
});

test('it serves only its own agent, and refuses bad input by name', async (t) => {
  const { tunnel, declared, post, requests } = await start(t);
  assert.match(declared.url, /^http:\/\/127\.0\.0\.1:/);
  assert.deepEqual(await tunnel.declare(WEATHER, 'http'), declared);
  const sibling = await tunnel.declare({ name: '..', serverId: '..' }, 'http');
  assert.notEqual(sibling.url, declared.url);

  const list = { jsonrpc: '2.0', id: 1, method: 'tools/list' };
  const other = headersOf((await start(t)).declared);
  for (const [message, headers, status, why] of [
    [list, { Authorization: '' }, 403, /agent alone/],
    [list, other, 403, /agent alone/],
    [list, { origin: 'http://localhost' }, 403, /agent alone/],
    [list, { 'mcp-session-id': 'gone' }, 404, /no such session/],
    ['{', {}, 400, /not JSON/],
    [[list], {}, 400, /one message/],
    [{ ...list, method: 7 }, {}, 400, /not a JSON-RPC request/],
    [{ ...list, params: { pad: 'x'.repeat(5000) } }, {}, 413, /4096 bytes/],
    [`{"jsonrpc":"2.0","method":"tools/list","id":${nested(2000)}}`, {}, 400, /256 levels/],
  ]) {
    const response = await post(message, headers);
    assert.equal(response.status, status);
    assert.match((await response.json()).error.message, why);
  }
  assert.deepEqual(requests, []);
  await tunnel.close();
  await assert.rejects(tunnel.declare(WEATHER, 'http'));
});

test('it refuses requests while those that are open hold too much, and takes a cancellation', async (t) => {
  const { post } = await start(t);
  const hello = await post({ jsonrpc: '2.0', id: 0, method: 'initialize', params: {} });
  const session = { 'mcp-session-id': hello.headers.get('mcp-session-id') };
  const params = {
    name: 'hang',
    arguments: {},
    _meta: { progressToken: 1, pad: 'x'.repeat(3000) },
  };
  const hang = (id) => post({ jsonrpc: '2.0', id, method: 'tools/call', params }, session);
  const open = [await hang(1), await hang(2), await hang(3)];
  const refused = await hang(4);
  assert.equal(refused.status, 429);
  assert.match((await refused.json()).error.message, /256 open MCP requests, or of 8192 bytes/);
  await post(
    { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } },
    session,
  );
  await open[0].text();
  await until(async () => (await hang(5)).status === 200);
});

test('a page that answers in the wrong shape fails that request alone', async (t) => {
  const outcomes = [{ error: null }, { error: { code: {}, message: [] } }, null];
  const send = async ({ method }) => (method === 'tools/call' ? outcomes.shift() : { error: null });
  const tunnel = createTunnel({ send, maxMessageBytes: 4096, log });
  t.after(() => tunnel.close());
  const declared = await tunnel.declare(WEATHER, 'http');
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call' });
  for (const expected of [
    { result: {} },
    { error: { code: -32603, message: 'Error' } },
    { result: {} },
  ]) {
    const response = await fetch(declared.url, {
      method: 'POST',
      headers: headersOf(declared),
      body,
    });
    assert.deepEqual(await response.json(), { jsonrpc: '2.0', id: 1, ...expected });
  }
});
