import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';

const SLICE_MS = 10;

/**
 * A TCP proxy to a gateway on loopback that carries at most `bytesPerSecond` each way. It reads
 * without limit, as the buffers along a real link do, so the sender sees no progress of its own.
 */
export async function slowLink(gateway, bytesPerSecond) {
  const target = new URL(gateway.url);
  const sockets = new Set();
  const slice = Math.ceil((bytesPerSecond * SLICE_MS) / 1000);
  const carry = (from, to) => {
    let queue = Promise.resolve();
    sockets.add(from.setNoDelay().on('error', () => {}));
    from.on('close', () => (queue = queue.then(() => to.destroy())));
    from.on('data', (data) => {
      queue = queue.then(async () => {
        for (let start = 0; start < data.length && !to.destroyed; start += slice) {
          const piece = data.subarray(start, start + slice);
          if (!link.down) to.write(piece);
          await delay((SLICE_MS * piece.length) / slice);
        }
      });
    });
  };
  const server = createServer((client) => {
    const upstream = connect(target.port, target.hostname);
    link.connections++;
    carry(client, upstream);
    carry(upstream, client);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const link = {
    acpUrl: `ws://127.0.0.1:${server.address().port}/acp`,
    token: gateway.token,
    connections: 0,
    /** Set it to lose every byte, with no word to either end. */
    down: false,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
  return link;
}
