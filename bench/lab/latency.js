import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** A TCP proxy on loopback that adds `roundTripMs`. It slows WebSockets as it does requests. */
export async function withLatency(url, roundTripMs) {
  const { hostname, port } = new URL(url);
  const sockets = new Set();
  const later = (action) => (data) => setTimeout(action, roundTripMs / 2, data);
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ host: hostname, port, noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on(
        'data',
        later((data) => to.write(data)),
      );
      from.on(
        'close',
        later(() => to.end()),
      );
      from.on('error', () => to.destroy());
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
