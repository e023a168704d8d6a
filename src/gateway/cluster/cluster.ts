import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { hostname } from 'node:os';
import type { ProblemError } from '../../transport/problem.js';
import type { Address } from '../acp/connection.js';
import type { Connections } from '../acp/connections.js';
import type { OpenConversation } from '../acp/conversation.js';
import type { Page, PageHandlers } from '../acp/page.js';
import type { GatewaySettings } from '../config/settings.js';
import type { Resident, User, UserExchange } from '../core.js';
import { byMethod } from '../http/router.js';
import type { Handler, RouteTable } from '../http/router.js';
import { leaseLost } from '../store/problems.js';
import type { PostgresStore } from '../store/postgres/postgres-store.js';
import { sharedKey, shareUserKey } from '../user-key.js';
import { Claims } from './claims.js';
import { PEER_PATH, Peers } from './peers.js';
import type { PeerPayload, Reachable } from './peers.js';
import { place } from './placement.js';
import type { Placer } from './placement.js';
import { peerRefused } from './problems.js';
import { proxyRequest, proxySocket } from './proxy.js';
import type { Hop } from './proxy.js';
import { RemoteConversations } from './remote-conversations.js';
import { serveVisitor } from './visitor.js';

export interface ClusterHost {
  readonly settings: GatewaySettings;
  readonly store: PostgresStore;
  readonly connections: Connections;
  /** Aborts when this gateway closes. */
  readonly signal: AbortSignal;
  draining(): boolean;
  /** On this gateway only. */
  signOut(userId: string): Promise<void>;
}

/** Makes the gateways on one database a single service. docs/cluster.md describes how. */
export class Cluster {
  /** Where the others reach this gateway. */
  #url: string | undefined;
  readonly #host: ClusterHost;
  readonly #peers: Peers;
  readonly #placer: Placer;
  /** A visit presents these credentials to the owner. */
  readonly #admittedBy = new WeakMap<User, IncomingMessage>();
  #joined: Promise<void> | undefined;

  constructor(host: ClusterHost) {
    const { settings, store, connections, signal, draining } = host;
    const claims = new Claims(store);
    const room = (): number => (draining() ? 0 : Math.max(0, connections.room - claims.starting));
    this.#url = settings.advertise;
    this.#host = host;
    this.#peers = new Peers(store, settings.path, settings.log);
    this.#placer = { id: store.heartbeat.id, claims, peers: this.#peers, signal, draining, room };
    store.heartbeat.advertisement = () => ({ url: this.#url, room: room() });
    this.join().catch((error: ProblemError) =>
      settings.log.error({ problem: error.problem }, 'database not opened'),
    );
  }

  /** What other gateways call. */
  get routes(): RouteTable {
    const forPeers = (work: (payload: PeerPayload) => number | Promise<number>): Handler =>
      byMethod({
        POST: async ({ request }) => {
          await this.join();
          const payload = this.#peers.verify(request);
          if (!payload) throw peerRefused();
          return this.#peers.answer(payload, await work(payload));
        },
      });
    return {
      [`${PEER_PATH}/room`]: forPeers(this.#placer.room),
      [`${PEER_PATH}/disconnect`]: forPeers(({ user = '' }) =>
        this.#host.signOut(user).then(() => 0),
      ),
    };
  }

  /** Reads the shared keys and registers this gateway, once. After a failure, the next call tries again. */
  join(): Promise<void> {
    const { settings, store } = this.#host;
    return (this.#joined ??= (async () => {
      await store.heartbeat.join();
      await shareUserKey(settings, store);
      this.#peers.secret = await sharedKey(store, 'peer-key');
    })().catch((error: unknown) => {
      this.#joined = undefined;
      throw error;
    }));
  }

  /** With no `advertise`, the others are sent to where this gateway listens. */
  async listensAt({ address, port }: AddressInfo): Promise<void> {
    const host = ['0.0.0.0', '::'].includes(address) ? hostname() : address;
    this.#url ??= `http://${host.includes(':') ? `[${host}]` : host}:${port}`;
    await this.#host.store.heartbeat.renew();
  }

  /** Resolves with a problem's code if `/ready` should fail. It does not during a short outage. */
  whyNotReady(): Promise<string | undefined> {
    if (this.#host.store.database.isDown) {
      this.join().catch(() => {});
      return Promise.resolve('database-unavailable');
    }
    return this.join().then(
      () => undefined,
      (error: ProblemError) => error.problem.code,
    );
  }

  /** Resolves with the address at which to serve the socket here, or with undefined once it is forwarded. */
  async routeSocket(
    request: IncomingMessage,
    head: Buffer,
    address: Address,
    forwarding: () => void,
  ): Promise<Address | undefined> {
    const { connections } = this.#host;
    const { socket } = request;
    const payload = await this.#admit(request, address.user);
    if (payload?.visit) return { ...address, id: randomUUID(), visitor: true };
    const resident: Resident = {
      user: address.user,
      name: ['connection', address.agent?.name, address.id],
      started: () => connections.find(address) !== undefined,
      running: () => connections.find(address)?.busy === true,
      readable: () => false,
      end: () => void connections.end(address, leaseLost()),
    };
    const found = await place(this.#placer, resident, payload?.hops ?? 0);
    if ('done' in found) {
      if (socket.destroyed) found.done();
      else socket.once('close', found.done);
      return address;
    }
    if (socket.destroyed) return undefined;
    forwarding();
    await proxySocket(this.#hop(found.peer, payload), request, socket as Socket, head);
    return undefined;
  }

  /** Resolves with true once another gateway has answered the request. */
  async routeRequest(
    { request, response, signal }: UserExchange,
    resident: Resident,
  ): Promise<boolean> {
    const payload = await this.#admit(request, resident.user);
    const found = await place(this.#placer, resident, payload?.hops ?? 0, request.method === 'GET');
    if ('peer' in found) {
      if (!signal.aborted)
        await proxyRequest(this.#hop(found.peer, payload), request, response, signal);
      return true;
    }
    if (signal.aborted) found.done();
    else signal.addEventListener('abort', found.done);
    return false;
  }

  /** The handlers of a page, with those of its conversations that run on other gateways. */
  attach(local: PageHandlers, address: Address, page: () => Page<OpenConversation>): PageHandlers {
    if (address.visitor) return serveVisitor(local, page);
    const { store, settings, signal } = this.#host;
    const request = this.#admittedBy.get(address.user);
    const services = { store, peers: this.#peers, path: settings.path, signal };
    return request ? new RemoteConversations(services, local, { address, request, page }) : local;
  }

  /** Has every other gateway sign the user out. One that cannot be reached is logged. */
  async disconnect(user: string): Promise<void> {
    await this.join();
    const others = await this.#peers.others();
    await Promise.all(others.map((peer) => this.#peers.call(peer, 'disconnect', { user })));
  }

  async #admit(request: IncomingMessage, user: User): Promise<PeerPayload | undefined> {
    await this.join();
    this.#admittedBy.set(user, request);
    return this.#peers.verify(request);
  }

  #hop(peer: Reachable, payload: PeerPayload | undefined): Hop {
    return { peers: this.#peers, peer, hops: (payload?.hops ?? 0) + 1, signal: this.#host.signal };
  }
}
