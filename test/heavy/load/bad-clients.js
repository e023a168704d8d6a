// The hostile half of hostile.js, which forks it and tells it the loopback ports of its gateways.
// It is a process of its own so that its work is not counted in the honest users' pings.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { http, script, Wire } from '../../fixtures/gateway/harness.js';
import { slowLink } from '../../support/slow-link.js';
import { until } from '../../support/until.js';

const HOST = '127.0.0.1';
const DEEP = '['.repeat(6000) + ']'.repeat(6000);
/** Only to find a case that hangs. Bulk work is slow beside the honest users, by design. */
const PATIENCE_MS = 300_000;

process.on('disconnect', () => process.exit());
const [{ port, sitePort, secondPort, honest }] = await once(process, 'message');

const as = (token, at = port) => ({
  token,
  url: `http://${HOST}:${at}`,
  acpUrl: `ws://${HOST}:${at}/acp`,
  headers: { authorization: `Bearer ${token}` },
});
const times = (total, act) => Promise.all(Array.from({ length: total }, (_, i) => act(i)));

async function tcp(at) {
  const socket = connect(at, HOST).on('error', () => {});
  await new Promise((resolve) => socket.once('connect', resolve).once('close', resolve));
  return socket.resume();
}

/** With no connection id, its process ends with its socket. */
async function withWire(gateway, use, options) {
  const wire = await Wire.open(gateway, { id: null, ...options });
  return use(wire).finally(() => wire.cut());
}

/** Tries twice, since the gateway closes idle connections for the flood, also as one is used again. */
async function post(user, path, body) {
  const { url, headers } = as(user);
  const send = () => fetch(url + path, { method: 'POST', headers, body });
  return (await send().catch(send)).text();
}

/** Resolves with the events of one run on a new thread. */
async function agUi(user, steps, fields) {
  const threadId = randomUUID();
  const messages = [{ id: 'm', role: 'user', content: script(...steps) }];
  const body = JSON.stringify({ threadId, runId: 'r', messages, ...fields });
  const text = await post(user, '/ag-ui', body);
  await post(user, `/v2/tasks/${threadId}/stop`);
  const events = text.match(/(?<=^data: ).*/gm)?.map((json) => JSON.parse(json));
  assert.equal(events?.at(-1).type, 'RUN_FINISHED', text.slice(-400));
  return events;
}

const CASES = {
  async 'an upgrade to another path of the site, and a reset'() {
    for (let i = 0; i < 20; i++) {
      const socket = await tcp(sitePort);
      socket.write('GET /other HTTP/1.1\r\nHost: x\r\nConnection: Upgrade\r\nUpgrade: x\r\n\r\n');
      await delay(i);
      socket.resetAndDestroy();
    }
    assert.equal((await http(`${as('', sitePort).url}/health`)).status, 200);
  },

  'deep messages from a client and from its agent': () =>
    withWire(as('deep'), async (wire) => {
      await wire.create();
      wire.socket.send(`{"jsonrpc":"2.0","method":"_test/echo","id":${DEEP}}`);
      await until(() => wire.messages.some(({ error }) => /deeper/.test(error?.message)));
      const line = `{"jsonrpc":"2.0","method":"_deep","params":{"a":${DEEP}}}\n`;
      await wire.prompt([['print', line]]).catch(({ message }) => assert.match(message, /deeper/));
    }),

  async 'a deep AG-UI body, and a deep result from an MCP server'() {
    assert.match(await post('deep', '/ag-ui', `{"state":${DEEP}}`), /message-too-deep/);
    const request = { serverId: 'deep', method: 'tools/call', params: { name: 'deep' } };
    const events = await agUi('deep', [], { forwardedProps: { __proxiedMCPRequest: request } });
    assert.match(JSON.stringify(events.at(-1).result), /deeper/);
  },

  async 'a 2 MB AG-UI reply in chunks of 24 characters'() {
    const total = 85_000;
    const events = await agUi('long', [['count', '', total, { padding: 18 }]]);
    const text = events.map(({ type, delta }) => (type === 'TEXT_MESSAGE_CONTENT' ? delta : ''));
    const expected = Array.from({ length: total }, (_, i) => `${i} ${'.'.repeat(18)}`);
    assert.ok(text.join('') === expected.join(''), 'The reply is not whole.');
  },

  async '5,000 entries and deep Markdown over AG-UI'() {
    const markdown = `${'> - '.repeat(500)}a\nlazy`;
    const events = await agUi('long', [
      ['calls', 5000],
      ['say', markdown],
    ]);
    assert.equal(events.filter(({ type }) => type === 'TOOL_CALL_RESULT').length, 5000);
  },

  'an agent that prints short lines without end': () =>
    withWire(as('noisy'), async (wire) => {
      await wire.create();
      await assert.rejects(wire.prompt([['flood', 'x\n']]), ({ data }) => Boolean(data.problem));
    }),

  'an agent that ignores a cancel': () =>
    withWire(as('stuck'), async (wire) => {
      const sessionId = await wire.create();
      wire.prompt([['say', 'a'], ['freeze']]).catch(() => {});
      await until(() => wire.text === 'a');
      wire.send({ method: 'session/cancel', params: { sessionId } });
      wire.send({ id: 'end', method: '_acp-elements/end_agent', params: { sessionId } });
      await wire.turnEnd();
    }),

  'a second gateway on the same dataDir': () =>
    withWire(as(honest.user, secondPort), (wire) =>
      assert.rejects(wire.load(honest.sessionId), /another gateway/i),
    ),

  'pages of 5,000 stored conversations, and damaged ones': () =>
    withWire(as('hoarder'), async (wire) => {
      let cursor;
      for (let page = 0; page < 10; page++) {
        cursor = (await wire.request('session/list', { cursor })).nextCursor;
        assert.ok(cursor);
      }
      for (const sessionId of ['damaged-middle', 'damaged-metadata']) await wire.load(sessionId);
      assert.equal(wire.text, 'first last'.repeat(2));
    }),

  async '300 git requests at once'() {
    const { url, headers } = as('git');
    const answers = await times(300, () =>
      http(`${url}/api/git/status`, { headers }).catch(() => {}),
    );
    assert.ok(answers.some((answer) => answer?.status === 200));
    assert.ok(answers.some((answer) => /limits\.max/.test(answer?.text)));
  },

  '30 requests at once to view a file of 1 MiB': () =>
    withWire(as('viewer'), async (wire) => {
      const params = { sessionId: await wire.create(), path: 'node_modules/large.txt' };
      const view = async () => {
        const { text } = await wire.request('_acp-elements/read_file', params);
        assert.equal(text.length, 2 ** 20);
        wire.messages.length = 0;
      };

      await times(30, view);
    }),

  async '3,000 idle connections'() {
    const sockets = [];
    for (let batch = 0; batch < 60; batch++) sockets.push(...(await times(50, () => tcp(port))));
    await until(() => sockets.filter(({ destroyed }) => !destroyed).length <= 512);
    for (const socket of sockets) socket.destroy();
  },

  async 'silent relay sockets for every place that is left'() {
    const { acpUrl, headers } = as('silent');
    const sockets = await times(50, async (i) => {
      const socket = new WebSocket(`${acpUrl}/mcp?connection=${i}`, { headers });
      await once(socket, 'open');
      return socket.on('error', () => {});
    });
    await withWire(as('newcomer'), (wire) => wire.create());
    for (const socket of sockets) socket.terminate();
  },

  async 'users that authenticate gets wrong, and no token'() {
    for (let i = 0; i < 200; i++) {
      const { url, headers } = as(['number', 'true', 'empty', ''][i % 4]);
      const { code } = await http(`${url}/acp`, { headers, upgrade: i % 3 === 0 });
      assert.equal(code, i % 4 === 3 ? 'bad-token' : 'bad-user');
    }
  },
};

/** These take longer than a round, so they run once, beside all of them. */
const SLOW_CASES = {
  async '3 MB each way on a 512 kbit/s link'() {
    const [link, length] = [await slowLink(as('slow'), 64_000), 3_000_000];
    await Promise.all([
      withWire(link, async (wire) => {
        assert.deepEqual(await wire.request('_test/length', { text: '.'.repeat(length) }), {
          length,
        });
      }),
      withWire(link, async (wire) => {
        await wire.create();
        await wire.prompt([['count', '', 1, { padding: length - 2 }]]);
        assert.equal(wire.text.length, length);
      }),
    ]).finally(link.close);
  },

  'an agent that never answers session/new': () =>
    withWire(as('stuck'), (wire) => assert.rejects(wire.create(), /limits\.startMs/), {
      agent: 'mute',
    }),
};

async function attempt([name, run]) {
  const late = delay(PATIENCE_MS).then(() => Promise.reject(new Error('It did not end.')));
  return Promise.race([run(), late]).then(
    () => [],
    (error) => `${name}: ${error.message}`,
  );
}

const only = (cases) =>
  Object.entries(cases).filter(([name]) => name.includes(process.env.LOAD_CASE ?? ''));
const slow = Promise.all(only(SLOW_CASES).map(attempt));
process.on('message', async (order) => {
  const faults = await (order === 'round' ? Promise.all(only(CASES).map(attempt)) : slow);
  process.send(faults.flat());
});
process.send([]);
