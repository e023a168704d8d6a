import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { WebSocketServer } from 'ws';
import type { WebSocket } from 'ws';
import { CLOSE_PROBLEM, RELAY_PATH, SUBPROTOCOL } from '../../transport/extensions.js';
import { socketChannel } from '../acp/channel.js';
import type { Address } from '../acp/connection.js';
import { logFor } from '../acp/connections.js';
import { AcpRouter } from '../acp/acp-router.js';
import type { Interceptor } from '../acp/acp-router.js';
import type { Services } from '../acp/services.js';
import { closeSocket, keepAlive, SERVICE_RESTART } from '../acp/socket.js';
import type { UserExchange } from '../core.js';
import { badToken, gatewayStopped } from '../problems.js';
import { Quota } from '../quota.js';
import { toAddress } from './address.js';
import { acpAccess, relayAccess } from './open-access.js';
import { upgradeRequired } from './problems.js';
import type { Edge } from './requests.js';
import { publicProblem, refuseSocket } from './respond.js';
import { locate } from './router.js';
import type { RouteTable } from './router.js';

const ACP_PATH = '/acp';
const SOCKET_PATHS = [ACP_PATH, ACP_PATH + RELAY_PATH];
const LOGGED_SOCKETS_PER_MINUTE = 1000;
const MAX_CLOSE_REASON = 123;
/** About a dozen parts wait for a socket's close, and past ten Node warns of a leak. */
const MAX_LISTENERS = 20;

function probe({ user, path, query }: UserExchange): never {
  toAddress(user, query.agent, query.connection, path !== ACP_PATH);
  throw upgradeRequired();
}

/** A page cannot read why its upgrade was refused, so it asks again with a plain request. */
export const socketProbes: RouteTable<UserExchange> = Object.fromEntries(
  SOCKET_PATHS.map((path) => [path, probe]),
);

function closeWithProblem(socket: WebSocket, error: unknown): void {
  const reason = publicProblem(error).message.replace(/[^ -~]/g, '?');
  closeSocket(socket, CLOSE_PROBLEM, reason.slice(0, MAX_CLOSE_REASON));
}

/** The two WebSocket routes. */
export class Sockets {
  readonly #services: Services;
  readonly #edge: Edge;
  readonly #server: WebSocketServer;
  readonly #logQuota = new Quota(LOGGED_SOCKETS_PER_MINUTE);

  constructor(services: Services, edge: Edge) {
    this.#services = services;
    this.#edge = edge;
    this.#server = new WebSocketServer({
      noServer: true,
      // One message in each turn of the event loop, so that a flood on one socket starves no other.
      allowSynchronousEvents: false,
      // The socket's writer answers, and counts the pongs that are not read.
      autoPong: false,
      // Above the limit itself, so that most refusals can be an answer that names it.
      maxPayload: 2 * services.settings.limits.maxMessageBytes,
      handleProtocols: (offered) => offered.has(SUBPROTOCOL) && SUBPROTOCOL,
    });
  }

  upgrade(request: IncomingMessage, raw: Duplex, head: Buffer): boolean {
    const { settings, authenticator, limit, logRefusal } = this.#edge;
    const place = locate(request, settings.path);
    if (!place || !SOCKET_PATHS.includes(place.path)) return false;
    const { path, query } = place;
    const relay = path !== ACP_PATH;
    limit.add(raw);
    authenticator
      .admit(request)
      .then(async (user) => {
        const asked = toAddress(user, query.agent, query.connection, relay);
        if (relay && this.#edge.guests?.isNewcomer(user)) throw badToken(false);
        limit.check(user);
        const address = await this.#route(request, head, asked);
        if (!address) return;
        this.#server.handleUpgrade(request, raw, head, (socket) => {
          this.#serve(socket, request, address, relay);
          if (!relay && query.start === 'early') this.#services.connections.startEarly(address);
        });
      })
      .catch((error: unknown) => {
        logRefusal('socket', request, error);
        refuseSocket(raw, error);
      });
    return true;
  }

  /** Closes every socket with a code that tells its client to keep trying. */
  close(): Promise<void> {
    for (const socket of this.#server.clients) closeSocket(socket, SERVICE_RESTART);
    return new Promise((resolve) => this.#server.close(() => resolve()));
  }

  /** Resolves with undefined once the socket has been passed on to another gateway. */
  async #route(
    request: IncomingMessage,
    head: Buffer,
    address: Address,
  ): Promise<Address | undefined> {
    const { cluster, drain, limit, signal } = this.#edge;
    const { socket } = request;
    signal.throwIfAborted();
    const forwarding = (): void => void socket.once('close', limit.use(socket, address.user));
    if (cluster) return cluster.routeSocket(request, head, address, forwarding);
    if (drain.started && !this.#services.connections.find(address)?.busy) throw gatewayStopped();
    return address;
  }

  readonly #intercept: Interceptor = (handlers, address, page) => {
    const { cluster, drain } = this.#edge;
    const { memory } = this.#services;
    const local = drain.attach(handlers, address, page);
    return memory.attach(cluster?.attach(local, address, page) ?? local, address.user.id);
  };

  #serve(socket: WebSocket, request: IncomingMessage, address: Address, relay: boolean): void {
    const raw = request.socket;
    socket.setMaxListeners(MAX_LISTENERS);
    const { settings, connections } = this.#services;
    const quiet = !this.#logQuota.take();
    if (this.#logQuota.justExceeded) settings.log.warn('more sockets are not logged this minute');
    const log = quiet
      ? undefined
      : logFor(address, settings).child({ socket: relay ? 'relay' : 'acp' });
    log?.info('socket opened');
    socket.on('error', ({ message }) => log?.warn({ cause: message }, 'socket failed'));
    socket.once('close', (code) => log?.info({ code }, 'socket closed'));
    keepAlive(socket, raw, settings.limits.heartbeatMs);
    this.#count(socket, raw, address);
    const open = { socket, request, address };
    if (!relay) {
      const channel = socketChannel(socket, settings.limits);
      const { page } = new AcpRouter(channel, address, this.#services, this.#intercept);
      socket.once('close', this.#edge.access.watch(acpAccess(open, page, this.#services)));
      return;
    }
    socket.once('close', this.#edge.access.watch(relayAccess(open, this.#services)));
    try {
      connections.claim(address).attachRelay(socket);
    } catch (error) {
      closeWithProblem(socket, error);
    }
  }

  /** A socket may be closed to make room until its first message as a known user. */
  #count(socket: WebSocket, raw: Duplex, { user }: Address): void {
    const { limit } = this.#edge;
    limit.add(raw, (reason) => {
      closeWithProblem(socket, reason);
      raw.destroy();
    });
    const use = (): void => {
      if (this.#edge.guests?.isNewcomer(user)) return;
      socket.off('message', use);
      try {
        socket.once('close', limit.use(raw, user));
      } catch (error) {
        closeWithProblem(socket, error);
      }
    };
    socket.on('message', use);
  }
}
