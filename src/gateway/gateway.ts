import { EventEmitter, setMaxListeners } from 'node:events';
import { createServer } from 'node:http';
import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import type { ProblemError } from '../transport/problem.js';
import { localChannel } from './acp/channel.js';
import { Connections } from './acp/connections.js';
import { Endpoint } from './acp/endpoint.js';
import type { Services } from './acp/endpoint.js';
import { OpenConversations } from './acp/open-conversations.js';
import type { Settings } from './config/settings.js';
import { confine } from './confine.js';
import type { GatewayCore, RoutePlugin } from './core.js';
import { Guests } from './guests/guests.js';
import { toAddress } from './http/address.js';
import { Authenticator } from './http/authenticator.js';
import { ConnectionLimit } from './http/connection-limit.js';
import { listen } from './http/listen.js';
import { notFound } from './http/problems.js';
import { createRefusalLog } from './http/refusal-log.js';
import { createMiddleware } from './http/requests.js';
import type { Edge } from './http/requests.js';
import { refuseSocket } from './http/respond.js';
import { socketProbes, Sockets } from './http/sockets.js';
import { isolate } from './isolation/sandbox.js';
import { UserFiles } from './isolation/user-files.js';
import { AccessChecks } from './operator/access-checks.js';
import type { GatewayEvents } from './operator/events.js';
import { signedOut } from './operator/problems.js';
import { signInRoutes } from './oauth/routes.js';
import { signInsOf } from './oauth/sign-ins.js';
import { gatewayStopped } from './problems.js';
import { FileStore } from './store/files/file-store.js';

/** Its functions are bound, so they can be passed on alone. */
export interface Gateway {
  /** What clients must present. Undefined when `authenticate` decides. */
  readonly token: string | undefined;
  /** The configured and the detected agents. The first is the default. */
  readonly agents: readonly { readonly name: string; readonly title: string }[];
  /** Middleware. A request that is not the gateway's goes to `next`, or gets a 404. */
  readonly handle: (request: IncomingMessage, response: ServerResponse, next?: () => void) => void;
  /**
   * For a server's `upgrade` event. Returns false if the socket is not the gateway's, and leaves it
   * to the server's other listeners. With no other listener, it gets a 404.
   */
  readonly upgrade: (request: IncomingMessage, socket: Duplex, head: Buffer) => boolean;
  /** Starts a server of its own on `port` and `host`. Resolves with its URL, `path` included. */
  readonly listen: () => Promise<string>;
  /** Closes a user's sockets and streams, and ends their turns. Resolves once their processes have ended. */
  readonly disconnect: (userId: string) => Promise<void>;
  /** Closes every socket and ends every process. A server that it is mounted on stays up. */
  readonly close: () => Promise<void>;
}

const NO_PATH =
  'The gateway is mounted with no "path", so it answers / and /health in place of your site. ' +
  'Give createGateway a path, such as "/agent".';

export function assembleGateway(settings: Settings, plugins: readonly RoutePlugin[]): Gateway {
  const shutdown = new AbortController();
  setMaxListeners(0, shutdown.signal);
  const store = new FileStore(settings.dataDir);
  const conversations = new OpenConversations(store, settings.log);
  const events: GatewayEvents = new EventEmitter();
  const guests = settings.guests
    ? new Guests(settings, settings.guests, store, endUser)
    : undefined;
  const connections = new Connections({ settings, store, events, guests });
  const services = { settings, store, events, guests, conversations, connections };
  const authenticator = new Authenticator(settings, guests);
  const edge: Edge = {
    settings,
    authenticator,
    guests,
    access: new AccessChecks(settings, (request) => authenticator.admit(request)),
    limit: new ConnectionLimit(settings),
    logRefusal: createRefusalLog(settings.log),
    signal: shutdown.signal,
  };
  const sockets = new Sockets(services, edge);
  const core = createCore(services, shutdown.signal);
  const routes = plugins.map((plugin) => plugin(core));
  const serve = createMiddleware(
    edge,
    Object.assign({}, socketProbes, ...routes.map(({ table }) => table)),
    signInRoutes(signInsOf(services), settings, authenticator),
  );
  let server: Server | undefined;
  let closing: Promise<void> | undefined;
  let warned = false;

  const handle: Gateway['handle'] = (request, response, next) => {
    if (next && !settings.path && !warned) {
      warned = true;
      settings.log.warn(NO_PATH);
    }
    serve(request, response, next);
  };

  function upgrade(this: unknown, request: IncomingMessage, socket: Duplex, head: Buffer): boolean {
    // Node takes its own listener off an upgraded socket, so a reset would end the process.
    socket.on('error', () => socket.destroy());
    if (sockets.upgrade(request, socket, head)) return true;
    // With no other listener, nothing would ever answer or close it.
    const listeners = this instanceof EventEmitter ? this.listeners('upgrade') : [];
    if (listeners.length === 1 && listeners[0] === upgrade) refuseSocket(socket, notFound());
    return false;
  }

  /** On this gateway only. */
  function signOut(userId: string): Promise<void> {
    settings.log.info({ user: userId }, 'user disconnected');
    return endUser(userId, signedOut());
  }

  async function endUser(userId: string, reason: ProblemError): Promise<void> {
    const ended = connections.endAllOf(userId, reason);
    edge.access.end(userId, reason);
    await ended;
  }

  async function close(): Promise<void> {
    server?.close();
    const socketsClosed = sockets.close();
    shutdown.abort(gatewayStopped());
    const routesClosed = routes.map(async (one) => one.close());
    await Promise.allSettled([socketsClosed, services.connections.close(), ...routesClosed]);
    await guests?.close();
    await conversations.close();
    await store.close().catch((err: unknown) => settings.log.error({ err }, 'store not closed'));
    server?.closeAllConnections();
  }

  return {
    token: settings.token,
    agents: settings.agents.map(({ name, title }) => ({ name, title })),
    handle,
    upgrade,
    listen() {
      server ??= createServer(serve)
        .on('connection', (socket) => edge.limit.add(socket))
        .on('upgrade', upgrade);
      return listen(server, settings);
    },
    disconnect(userId) {
      events.emit('disconnect', userId);
      return signOut(userId);
    },
    close: () => (closing ??= close()),
  };
}

function createCore(services: Services, signal: AbortSignal): GatewayCore {
  const { settings, store, connections } = services;
  const { path, limits, workspace, env, log } = settings;
  return {
    store,
    path,
    limits,
    workspace,
    env,
    log,
    signal,
    confine,
    files: (user) => new UserFiles(settings, user),
    isolate: (...command) => isolate(settings, ...command),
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
