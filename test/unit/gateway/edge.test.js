// What reaches the gateway before any protocol does: connections, upgrades, bodies and users.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { describe, it } from 'node:test';
import express from 'express';
import { pino } from 'pino';
import { createGateway } from '../../../src/entries/gateway.ts';
import { findRoute } from '../../../src/gateway/http/router.ts';
import { EventStream } from '../../../src/gateway/http/sse.ts';
import { http, scriptedAgent, tempFolder, Wire } from '../../fixtures/gateway/harness.js';
import { startGateway } from '../../support/gateway.js';
import { until } from '../../support/until.js';

const agents = { a: scriptedAgent().config };
const as = (token) => ({ headers: { authorization: `Bearer ${token}` } });
const upgradeTo = (path) =>
  `GET ${path} HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n`;

function recordedLog() {
  const lines = [];
  return { lines, log: pino({}, { write: (line) => lines.push(JSON.parse(line)) }) };
}

async function start(t, options) {
  const gateway = await startGateway({ agents, ...options });
  t.after(gateway.close);
  return gateway;
}

async function listening(t, server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}

async function mount(t, options, app = express()) {
  const gateway = createGateway({ dataDir: tempFolder(), logLevel: 'silent', ...options });
  t.after(gateway.close);
  app.use(gateway.handle).use((_, response) => response.send('the host'));
  return { gateway, ...(await listening(t, createServer(app).on('upgrade', gateway.upgrade))) };
}

/** A TCP connection, with what it has received in `text`. */
async function open({ url }) {
  const socket = connect(new URL(url).port, '127.0.0.1').on('error', () => {});
  socket.text = '';
  socket.on('data', (data) => (socket.text += data));
  await once(socket, 'connect');
  return socket;
}

describe('a mounted gateway', () => {
  it('answers an upgrade that no one else would with 404', async (t) => {
    const host = await mount(t, { path: '/agent' });
    assert.equal((await http(`${host.url}/other`, { upgrade: true })).code, 'not-found');
  });

  it('leaves an upgrade to other listeners, and outlives its reset', async (t) => {
    const host = await mount(t, { path: '/agent' });
    const client = await open(host);
    client.write(upgradeTo('/other'));
    const [, socket] = await once(host.server, 'upgrade');
    socket.resume();
    client.resetAndDestroy();
    await until(() => socket.destroyed);
    assert.equal(socket.bytesWritten, 0);
    assert.equal((await http(host.url)).text, 'the host');
  });

  it('warns once if it has no path, and still serves its routes', async (t) => {
    for (const [path, warnings] of [
      [undefined, 1],
      ['/agent', 0],
    ]) {
      const { lines, log } = recordedLog();
      const { url } = await mount(t, { path, log });
      await http(url);
      assert.equal((await http(`${url}${path ?? ''}/health`)).text, '{"status":"ok"}');
      assert.equal(lines.filter(({ msg }) => /no "path"/.test(msg)).length, warnings);
    }
  });

  it('limits the depth of a body that the host has parsed', async (t) => {
    const { url, gateway } = await mount(t, { agents }, express().use(express.json()));
    const headers = { ...as(gateway.token).headers, 'content-type': 'application/json' };
    const body = `{"state":${'['.repeat(6000)}${']'.repeat(6000)}}`;
    const response = await fetch(`${url}/ag-ui`, { method: 'POST', headers, body });
    assert.equal((await response.json()).error.code, 'message-too-deep');
  });
});

describe('what authenticate returns', () => {
  for (const [user, field] of [
    [{ id: 7 }, 'id: expected string'],
    [true, 'expected object'],
    [{}, 'id: expected string'],
    [{ id: '' }, 'id: must not be empty'],
    [{ id: 'ann', roots: '/' }, 'roots: expected array'],
  ]) {
    it(`${JSON.stringify(user)} is refused, and the log names the field`, async (t) => {
      const { lines, log } = recordedLog();
      const { url } = await start(t, { authenticate: () => user, log });
      for (const [path, upgrade] of [['/acp', true], ['/acp'], ['/v2/tasks']]) {
        const { status, code } = await http(url + path, { upgrade });
        assert.deepEqual([status, code], [403, 'bad-user']);
        assert.ok(lines.pop().cause.includes(field));
      }
    });
  }
});

describe('connections', () => {
  it('the longest idle make room, and are told the limit', async (t) => {
    const gateway = await start(t, { limits: { maxConnections: 5 } });
    const wire = await Wire.open(gateway);
    const idle = [];
    while (idle.length < 30) idle.push(await open(gateway));
    await until(() => idle.slice(0, 26).every(({ destroyed }) => destroyed));
    assert.match(idle[0].text, /^HTTP\/1.1 429.*limits\.maxConnections/s);
    assert.equal((await http(`${gateway.url}/v2/tasks`, as(gateway.token))).status, 200);
    assert.ok(await wire.create());
  });

  it('silent WebSockets make room too', async (t) => {
    const gateway = await start(t, { limits: { maxConnections: 3 } });
    const silent = [];
    while (silent.length < 3) silent.push(await new Wire(gateway).opened);
    const closed = once(silent[0].socket, 'close');
    assert.ok((await Wire.open(gateway)).hello);
    assert.match(String((await closed)[1]), /limits\.maxConnections/);
  });

  it('a flood of idle ones leaves a new WebSocket time to speak', async (t) => {
    const gateway = await start(t, { limits: { maxConnections: 5 } });
    const wire = await new Wire(gateway).opened;
    const idle = [];
    while (idle.length < 30) idle.push(await open(gateway));
    await until(() => idle.slice(0, 26).every(({ destroyed }) => destroyed));
    assert.equal(await Promise.race([wire.closed, wire.initialize().then(() => 'open')]), 'open');
  });

  it('one user holds at most half, and gets them back', async (t) => {
    const authenticate = (_, id) => ({ id });
    const gateway = await start(t, { authenticate, limits: { maxConnections: 4 } });
    const tasks = (user) => http(`${gateway.url}/v2/tasks`, as(user));
    const head = 'POST /v2/tasks HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ann\r\n';
    const held = [await open(gateway), await open(gateway)];
    for (const socket of held) socket.write(`${head}Content-Length: 9\r\n\r\n{`);
    await until(async () => (await tasks('ann')).code === 'too-many-connections');
    assert.equal((await http(`${gateway.url}/acp`, { ...as('ann'), upgrade: true })).status, 429);
    assert.equal((await tasks('bob')).status, 200);
    for (const socket of held) socket.resetAndDestroy();
    await until(async () => (await tasks('ann')).status === 200);
  });

  it('a flood of refusals is logged within a bound, and hides no other kind', async (t) => {
    const { lines, log } = recordedLog();
    const gateway = await start(t, { log });
    const client = await open(gateway);
    client.write('GET /v2/tasks HTTP/1.1\r\nHost: localhost\r\n\r\n'.repeat(300));
    await until(() => client.text.split('HTTP/1.1 401').length > 300);
    await http(`${gateway.url}/acp`, { headers: { origin: 'https://other.example' } });
    assert.equal(lines.filter(({ code }) => code === 'bad-token').length, 101);
    assert.equal(lines.at(-1).code, 'origin-not-allowed');
  });
});

describe('an event stream', () => {
  const data = 'x'.repeat(1 << 18);

  async function unread(t, limits, requests = 1) {
    const streams = [];
    const all = { heartbeatMs: 60_000, maxBufferedBytes: 1, maxMessageBytes: 1 << 20, ...limits };
    const server = createServer((_, response) => streams.push(new EventStream(response, all)));
    const client = (await open(await listening(t, server))).pause();
    client.write('GET / HTTP/1.1\r\nHost: localhost\r\n\r\n'.repeat(requests));
    await until(() => streams.length === requests);
    return { client, stream: streams.at(-1) };
  }

  it('drops a reader that is too far behind', async (t) => {
    const { stream } = await unread(t);
    for (let i = 0; i < 256; i++) stream.send(data);
    await until(() => stream.signal.aborted);
  });

  it('holds back a writer that waits, until its stalled reader is dropped', async (t) => {
    const { stream } = await unread(t, { heartbeatMs: 25 });
    let sent = 0;
    for (; sent < 1000 && !stream.signal.aborted; sent++) {
      stream.send(data);
      await stream.drained();
    }
    assert.ok(sent < 1000);
  });

  it('ends with its socket, though it waited behind another request', async (t) => {
    const { client, stream } = await unread(t, {}, 2);
    client.destroy();
    await until(() => stream.signal.aborted);
  });
});

it('a route matches whole segments, in the order of its table', () => {
  const table = { '/a/new': 'new', '/a/:id': 'one', '/files/*': 'file', '': 'bare', '/*': 'rest' };
  for (const [path, route, id = ''] of [
    ['/a/new', 'new'],
    ['/a/x%2Fy', 'one', 'x/y'],
    ['/a/%', 'one', '%'],
    ['/a/', 'rest'],
    ['/a/b/c', 'rest'],
    ['/files/b/c', 'file'],
    ['/files', 'rest'],
    ['', 'bare'],
  ]) {
    assert.deepEqual(findRoute(table, path), { route, id });
  }
});
