import assert from 'node:assert/strict';
import { once } from 'node:events';
import { describe, it } from 'node:test';
import { WebSocket, WebSocketServer } from 'ws';
import { writerOf } from '../../../src/gateway/acp/socket-writer.ts';
import { closeSocket } from '../../../src/gateway/acp/socket.ts';
import { until } from '../../support/until.js';

const LONG = 'é😀x'.repeat(300_000);

async function pair(t) {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  await once(server, 'listening');
  const client = new WebSocket(`ws://127.0.0.1:${server.address().port}`);
  const received = [];
  client.on('message', (data) => received.push(String(data)));
  const [[socket]] = await Promise.all([once(server, 'connection'), once(client, 'open')]);
  t.after(() => (client.terminate(), server.close()));
  return { socket, writer: writerOf(socket), client, received };
}

describe('a long message', () => {
  it('waits its turn, counts as unsent, and keeps its place', async (t) => {
    const { socket, writer, received } = await pair(t);
    const messages = ['first', LONG, 'between', LONG, 'last'];
    for (const text of messages) writer.send(text);
    assert.equal(socket.bufferedAmount, 0);
    assert.ok(writer.unsent > 2 * LONG.length);
    await until(() => received.length === messages.length);
    assert.ok(messages.every((text, index) => received[index] === text));
    await until(() => writer.unsent === 0);
  });

  it('goes out ahead of a close', async (t) => {
    const { socket, writer, client, received } = await pair(t);
    writer.send(LONG);
    writer.send('why');
    closeSocket(socket, 4000);
    assert.equal((await once(client, 'close'))[0], 4000);
    assert.deepEqual([received[0] === LONG, received[1]], [true, 'why']);
  });
});
