// What a server or a page sends beyond a limit fails that one request, and nothing else.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { describe, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { WebSocket } from 'ws';
import * as scripted from '../../fixtures/mcp/scripted.js';
import { until } from '../../support/until.js';
import { connected, relayed, startRelay, textOf } from './rig.js';

const { MISBEHAVING, nested, say, scriptedInPage, serveScripted, tool } = scripted;
const LIMIT = 100_000;
const STDIO = {
  command: process.execPath,
  args: [fileURLToPath(new URL('../../fixtures/mcp/scripted.js', import.meta.url))],
};
const http = async (t, options) => ({ url: (await serveScripted(t, MISBEHAVING, options)).url });
const act = async (page, act, size, options) =>
  textOf(await page.call('weather', 'go', { act, size }, options));

const WAYS = {
  'stdio, relayed': (t) => relayed(t, STDIO, LIMIT),
  'an event stream, relayed': async (t) => relayed(t, await http(t), LIMIT),
  'a JSON body, relayed': async (t) => relayed(t, await http(t, { json: true }), LIMIT),
  'an event stream, direct': async (t) => connected(t, await http(t, { modern: true })),
  'a port': (t) => connected(t, scriptedInPage(MISBEHAVING)),
};

for (const [way, start] of Object.entries(WAYS)) {
  test(`a server over ${way}`, async (t) => {
    const page = await start(t);
    const waiting = act(page, 'wait');
    assert.match(await act(page, 'deep result'), /limit of 256 levels/);
    assert.match(await act(page, 'deep error'), /limit of 256 levels/);
    if (/(stream|body), relayed/.test(way)) {
      assert.match(await act(page, 'large', LIMIT), /limit of 100000 bytes/);
    }
    assert.equal((await act(page, 'large', LIMIT - 200)).length, LIMIT - 200);
    if (!way.includes('JSON')) {
      assert.equal(await act(page, 'deep others'), 'fine');
      const changes = page.listen('weather');
      let reports = 0;
      const startedAt = Date.now();
      assert.equal(await act(page, 'flood', 1500, { notify: () => reports++ }), 'fine');
      const paced = (Date.now() - startedAt) / 50 + 3;
      assert.ok(reports >= 100 && reports <= 100 + paced, `${reports} reports`);
      assert.ok(changes.length <= paced, `${changes.length} changes`);
    }
    await act(page, 'release');
    assert.equal(await waiting, 'released');
    assert.equal(page.of('server').filter(({ server }) => server.status === 'ready').length, 1);
  });
}

describe('a server', () => {
  test('whose response never ends is cut off at the limit', async (t) => {
    let closed;
    const endless = async (_, { response }) => {
      closed = once(response, 'close');
      const more = () => response.write('x'.repeat(65_536), (error) => error || more());
      more();
      await closed;
    };
    const { url } = await serveScripted(t, { 'tools/call': endless });
    assert.match(await act(await relayed(t, { url }, LIMIT)), /limit of 100000 bytes/);
    await closed;
  });

  test('cannot fill the heap with empty arrays, and may have any brackets in strings', async (t) => {
    const many = '[],'.repeat(1_000_000);
    const call = ({ arguments: { act } }, { id, send }) =>
      act ? say(`"\\${many}`) : void send(`{"jsonrpc":"2.0","id":${id},"result":{"a":[${many}0]}}`);
    const page = await connected(t, await serveScripted(t, { 'tools/call': call }));
    assert.match(await act(page), /server’s message is over the limit of 1000000 values/);
    assert.equal((await act(page, 'quote')).length, many.length + 2);
  });

  test('whose list never ends fails with the limit', async (t) => {
    const list = ({ cursor }) => ({ tools: [], nextCursor: String(Number(cursor ?? 0) + 1) });
    const page = await connected(t, scriptedInPage({ 'tools/list': list }));
    assert.match(page.state('weather').problem.message, /more than 1000 pages/);
  });

  test('has 32 questions open at most', async (t) => {
    let asked = 0;
    const { url, answers } = await serveScripted(t, {
      'tools/call': async (_, { send }) => {
        for (let id = 0; id < 40; id++) send({ id, method: 'elicitation/create', params: {} });
        await until(() => answers.length === 8);
        return say('asked');
      },
    });
    const page = await connected(t, { url }, { elicit: () => new Promise(() => asked++) });
    assert.equal(await act(page), 'asked');
    assert.equal(asked, 32);
    assert.match(answers[0].error.message, /32 questions/);
  });

  test('cannot hang a call with a malformed response, or pass off a malformed problem', async (t) => {
    const responses = [
      { result: null },
      { result: say('extra'), error: null, more: 1 },
      {
        result: {
          ...say('meta'),
          _meta: { progressToken: null, 'io.modelcontextprotocol/serverInfo': 7 },
        },
      },
      { error: { code: 1e30, message: 'Huge' } },
      { error: 'Broken' },
      { error: { code: 1, message: 'Forged', data: { problem: { code: 7, remedy: '' } } } },
    ];
    const page = await connected(
      t,
      scriptedInPage({
        'tools/list': () => ({ tools: [tool('go')] }),
        'tools/call': (_, { id, send }) => void send({ id, ...responses.shift() }),
      }),
    );
    assert.deepEqual([await act(page), await act(page)], ['', 'extra']);
    assert.equal(await act(page), 'meta');
    assert.match(await act(page), /not MCP/);
    await assert.rejects(act(page), { code: -32603, message: 'Broken' });
    await assert.rejects(act(page), { code: 1, message: 'Forged' });
  });
});

test('the relay refuses a page’s deep or large request by its id, and serves the next', async (t) => {
  const { url, options } = await startRelay(t, { weather: await http(t) }, LIMIT);
  const other = await connected(t, 'relay', options);
  const socket = new WebSocket(url);
  await once(socket, 'open');
  socket.send('{"channel":1,"open":"weather"}');
  const send = (id, input) =>
    socket.send(
      `{"channel":1,"message":{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"go","arguments":${input}}}}`,
    );
  const answer = async () => JSON.parse((await once(socket, 'message'))[0]).message;

  for (const [input, code] of [
    [nested(6000), 'message-too-deep'],
    [`"${'x'.repeat(LIMIT)}"`, 'message-too-large'],
  ]) {
    send(7, input);
    const { id, error } = await answer();
    assert.deepEqual([id, error.data.problem.code], [7, code]);
  }
  send(nested(6000), '{}');
  send(8, '{}');
  assert.deepEqual(await answer(), { jsonrpc: '2.0', id: 8, result: say('fine') });

  socket.send(nested(6000));
  const [code, reason] = await once(socket, 'close');
  assert.equal(code, 1002);
  assert.match(String(reason), /limit of 256 levels/);
  assert.equal(await act(other), 'fine');
});
