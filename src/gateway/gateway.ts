import { once, setMaxListeners } from 'node:events';
import { createServer } from 'node:http';
import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import { messageOf, ProblemError } from '../transport/problem.js';
import { localChannel } from './acp/channel.js';
import { Connections } from './acp/connections.js';
import { Endpoint } from './acp/endpoint.js';
import type { Services } from './acp/endpoint.js';
import { Library } from './acp/library.js';
import type { Settings } from './config/settings.js';
import { confine } from './confine.js';
import type { GatewayCore, RoutePlugin } from './core.js';
import { toAddress } from './http/address.js';
import { Door } from './http/door.js';
import { refuse, refuseUpgrade } from './http/respond.js';
import { createRouter, notFound } from './http/router.js';
import { Sockets } from './http/sockets.js';
import { gatewayStopped } from './problems.js';

/** Its functions are bound, so they can be passed on alone. */
export interface Gateway {
  /** What clients must present. Undefined when `authenticate` decides. */
  readonly token: string | undefined;
  /** The configured and the detected agents. The first is the default. */
  readonly agents: readonly { readonly name: string; readonly title: string }[];
  /** Middleware. A request that is not the gateway's goes to `next`, or gets a 404. */
  readonly handle: (request: IncomingMessage, response: ServerResponse, next?: () => void) => void;
  /** For a server's `upgrade` event. Returns false, and leaves the socket alone, if it is not the gateway's. */
  readonly upgrade: (request: IncomingMessage, socket: Duplex, head: Buffer) => boolean;
  /** Starts a server of its own on `port` and `host`. Resolves with its URL, `path` included. */
  readonly listen: () => Promise<string>;
  /** Closes every socket and ends every process. A server that it is mounted on stays up. */
  readonly close: () => Promise<void>;
}

export function assembleGateway(settings: Settings, plugins: readonly RoutePlugin[]): Gateway {
  const shutdown = new AbortController();
  setMaxListeners(0, shutdown.signal);
  const services = { settings, connections: new Connections(settings), library: new Library() };
  const door = new Door(settings);
  const sockets = new Sockets(services, door);
  const core = createCore(services, door, shutdown.signal);
  const routes = plugins.map((plugin) => plugin(core));
  const route = createRouter(settings, door, core, routes);
  let server: Server | undefined;
  let closing: Promise<void> | undefined;

  const handle: Gateway['handle'] = (request, response, next) => {
    route(request, response).then(
      (handled) => handled || (next ? next() : refuse(response, notFound())),
      (error: unknown) => {
        if (!(error instanceof ProblemError)) settings.log.error({ err: error }, 'request failed');
        refuse(response, error);
      },
    );
  };
  const upgrade: Gateway['upgrade'] = (request, socket, head) =>
    sockets.upgrade(request, socket, head);

  async function close(): Promise<void> {
    server?.close();
    const socketsClosed = sockets.close();
    shutdown.abort(gatewayStopped());
    const routesClosed = routes.map(async (one) => one.close());
    await Promise.allSettled([socketsClosed, services.connections.close(), ...routesClosed]);
    server?.closeAllConnections();
  }

  return {
    token: settings.token,
    agents: settings.agents.map(({ name, title }) => ({ name, title })),
    handle,
    upgrade,
    listen() {
      server ??= createServer(handle).on('upgrade', (request, socket, head) => {
        if (!upgrade(request, socket, head))
          refuseUpgrade(
            socket.on('error', () => {}),
            notFound(),
          );
      });
      return listen(server, settings);
    },
    close: () => (closing ??= close()),
  };
}

async function listen(server: Server, { port, host, path, log }: Settings): Promise<string> {
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    const taken = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
    throw new ProblemError({
      code: taken ? 'port-in-use' : 'cannot-listen',
      message: taken ? `Port ${port} is in use.` : `Cannot listen: ${messageOf(error)}.`,
      remedy: taken ? 'Choose another with --port.' : 'Check --host and --port.',
    });
  }
  const bound = server.address() as AddressInfo;
  const everywhere = ['0.0.0.0', '::'].includes(bound.address);
  const name = everywhere ? 'localhost' : host.includes(':') ? `[${host}]` : host;
  const url = `http://${name}:${bound.port}${path}`;
  log.debug({ url }, 'listening');
  return url;
}

function createCore(services: Services, door: Door, signal: AbortSignal): GatewayCore {
  const { settings, connections } = services;
  const { dataDir, limits, workspace, env, log } = settings;
  return {
    dataDir,
    limits,
    workspace,
    servers: Object.keys(settings.mcpServers),
    env,
    log,
    signal,
    confine,
    async authorize(request, response) {
      if (door.cors(request, response)) return undefined;
      try {
        signal.throwIfAborted();
        return await door.admit(request);
      } catch (error) {
        log.warn(
          { cause: messageOf(error), from: request.socket.remoteAddress },
          'request refused',
        );
        refuse(response, error);
        return undefined;
      }
    },
    connect(user, agent, connectionId) {
      const address = toAddress(user, agent, connectionId);
      return {
        stream() {
          const { channel, stream } = localChannel();
          new Endpoint(channel, address, services);
          return stream;
        },
        server: (name) => connections.claim(address).relay.server(name),
        setSpare: (spare) => connections.setSpare(address, spare),
        end: () => connections.end(address),
      };
    },
  };
}
