import { EventEmitter, setMaxListeners } from 'node:events';
import { createServer } from 'node:http';
import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import type { ProblemError } from '../transport/problem.js';
import { localChannel } from './acp/channel.js';
import { Connections } from './acp/connections.js';
import { AcpRouter } from './acp/acp-router.js';
import type { Services } from './acp/services.js';
import { OpenConversations } from './acp/open-conversations.js';
import { Cluster } from './cluster/cluster.js';
import { DRAIN_MS } from './config/cluster.js';
import type { GatewaySettings } from './config/settings.js';
import { confine } from './confine.js';
import type { GatewayCore, RoutePlugin } from './core.js';
import { Drain } from './drain.js';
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
import { statusRoutes } from './http/status-routes.js';
import { endLauncher } from './launcher.js';
import { isolate } from './isolation/sandbox.js';
import { UserFiles } from './isolation/user-files.js';
import { instrumentStore } from './metrics/instrument-store.js';
import { Metrics } from './metrics/metrics.js';
import { AccessChecks } from './operator/access-checks.js';
import type { GatewayEvents } from './operator/events.js';
import { signedOut } from './operator/problems.js';
import { signInRoutes } from './oauth/routes.js';
import { signInsOf } from './oauth/sign-ins.js';
import { gatewayStopped } from './problems.js';
import { RequestMemory } from './request-memory.js';
import { FileStore } from './store/files/file-store.js';
import { PostgresStore } from './store/postgres/postgres-store.js';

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
  /** Closes a user's sockets and streams, and ends their turns. On every gateway of a `database`. Resolves once their processes have ended. */
  readonly disconnect: (userId: string) => Promise<void>;
  /** Lets turns finish for `limits.drainMs`, then closes every socket and ends every process. A server that it is mounted on stays up. */
  readonly close: () => Promise<void>;
}

const NO_PATH =
  'The gateway is mounted with no "path", so it answers / and /health in place of your site. ' +
  'Give createGateway a path, such as "/agent".';

export function assembleGateway(
  settings: GatewaySettings,
  plugins: readonly RoutePlugin[],
): Gateway {
  const shutdown = new AbortController();
  setMaxListeners(0, shutdown.signal);
  const { database, limits, log } = settings;
  const shared = database
    ? new PostgresStore(database, { outageMs: limits.databaseOutageMs, log })
    : undefined;
  const draining = (): boolean => drain.started;
  const processes = (): number => connections.size;
  const metrics = new Metrics({ processes, maxProcesses: limits.maxProcesses, draining });
  const store = instrumentStore(shared ?? new FileStore(settings.dataDir), metrics);
  const memory = new RequestMemory(settings.hasUsers);
  const conversations = new OpenConversations(store, settings, memory);
  const events: GatewayEvents = new EventEmitter();
  const guests = settings.guests
    ? new Guests(settings, settings.guests, store, endUser)
    : undefined;
  const connections = new Connections({ settings, store, events, guests, memory });
  const services = { settings, store, events, guests, conversations, connections, memory };
  const authenticator = new Authenticator(settings, guests);
  const drain = new Drain(connections);
  const cluster =
    shared &&
    new Cluster({
      settings,
      store: shared,
      connections,
      signal: shutdown.signal,
      draining,
      signOut,
    });
  events.on('refused', (_, { code }) => metrics.refused(code));
  const edge: Edge = {
    drain,
    cluster,
    settings,
    authenticator,
    guests,
    access: new AccessChecks(settings, (request) => authenticator.admit(request)),
    limit: new ConnectionLimit(settings),
    logRefusal: createRefusalLog(settings.log, (code) => metrics.refusedAtEdge(code)),
    signal: shutdown.signal,
  };
  const sockets = new Sockets(services, edge);
  const core = createCore(services, edge);
  const routes = plugins.map((plugin) => plugin(core));
  /** Requests that pass through a site on which the gateway is mounted with no path. */
  const onSite = new WeakSet<IncomingMessage>();
  const status = statusRoutes({
    metrics,
    whyNotReady: async () => (drain.started ? 'draining' : cluster?.whyNotReady()),
    checkOperator: (request) => authenticator.checkOperator(request),
    isShadowed: (request) => onSite.has(request),
  });
  const serve = createMiddleware(
    edge,
    Object.assign({}, socketProbes, ...routes.map(({ table }) => table)),
    {
      ...status,
      ...cluster?.routes,
      ...signInRoutes(signInsOf(services), settings, authenticator),
    },
  );
  let server: Server | undefined;
  let closing: Promise<void> | undefined;
  let warned = false;

  const handle: Gateway['handle'] = (request, response, next) => {
    if (next && !settings.path) onSite.add(request);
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
    const { drainMs = database ? DRAIN_MS : 0 } = limits;
    drain.started = true;
    if (drainMs > 0) {
      log.info({ drainMs }, 'draining');
      if (!(await drain.run(drainMs))) log.warn('turns are cut, since limits.drainMs has passed');
    }
    server?.close();
    const socketsClosed = sockets.close();
    shutdown.abort(gatewayStopped());
    const routesClosed = routes.map(async (one) => one.close());
    await Promise.allSettled([socketsClosed, services.connections.close(), ...routesClosed]);
    await guests?.close();
    await conversations.close();
    endLauncher();
    await store.close().catch((err: unknown) => settings.log.error({ err }, 'store not closed'));
    server?.closeAllConnections();
  }

  return {
    token: settings.token,
    agents: settings.agents.map(({ name, title }) => ({ name, title })),
    handle,
    upgrade,
    async listen() {
      await cluster?.join();
      server ??= createServer(serve)
        .on('connection', (socket) => edge.limit.add(socket))
        .on('upgrade', upgrade);
      const url = await listen(server, settings);
      await cluster?.listensAt(server.address() as AddressInfo);
      return url;
    },
    async disconnect(userId) {
      events.emit('disconnect', userId);
      await Promise.all([signOut(userId), cluster?.disconnect(userId)]);
    },
    close: () => (closing ??= close()),
  };
}

function createCore(services: Services, { cluster, drain, signal }: Edge): GatewayCore {
  const { settings, store, connections, memory } = services;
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
    hold: (user, body) => memory.hold(user.id, body),
    files: (user) => new UserFiles(settings, user),
    isolate: (...command) => isolate(settings, ...command),
    async forward(exchange, resident) {
      if (cluster) return cluster.routeRequest(exchange, resident);
      if (drain.started && exchange.request.method !== 'GET' && !resident.running())
        throw gatewayStopped();
      return false;
    },
    connect(user, agent, connectionId) {
      let address = toAddress(user, agent, connectionId);
      return {
        stream() {
          const { channel, stream } = localChannel();
          new AcpRouter(
            channel,
            address,
            services,
            (local, ...client) => cluster?.attach(local, ...client) ?? local,
          );
          return stream;
        },
        server: (name) => connections.claim(address).relay.server(name),
        setUser(latest) {
          address = { ...address, user: latest };
          const connection = connections.find(address);
          if (connection) connection.enforcer.user = latest;
        },
        setSpare: (spare) => connections.setSpare(address, spare),
        end: () => connections.end(address),
      };
    },
  };
}
