import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf } from '../../transport/problem.js';
import type { GatewaySettings } from '../config/settings.js';
import { problem } from './problems.js';

/** Resolves with the gateway's URL. */
export async function listen(
  server: Server,
  { port, host, path, log }: GatewaySettings,
): Promise<string> {
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === 'EADDRINUSE'
      ? problem('port-in-use', `Port ${port} is in use.`, 'Choose another with --port.')
      : problem('cannot-listen', `Cannot listen: ${messageOf(error)}.`, 'Check --host and --port.');
  }
  // From here on an error is one failed `accept`, and the server goes on.
  server.on('error', (error) => log.error({ err: error }, 'connection not accepted'));
  const bound = server.address() as AddressInfo;
  const everywhere = ['0.0.0.0', '::'].includes(bound.address);
  const name = everywhere ? 'localhost' : host.includes(':') ? `[${host}]` : host;
  const url = `http://${name}:${bound.port}${path}`;
  log.debug({ url }, 'listening');
  return url;
}
