import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import type { ProblemError } from '../../transport/problem.js';
import type { GatewaySettings } from '../config/settings.js';
import type { User } from '../core.js';
import { tooManyGuestConnections } from '../guests/problems.js';
import { tooManyConnections } from './problems.js';
import { refuseSocket } from './respond.js';

const MAX_PER_GUEST = 12;

type Evict = (reason: ProblemError) => void;

/**
 * Keeps open connections within `limits.maxConnections`. One is in use while it carries a user's
 * request, or is a WebSocket that has sent a message. The others are closed to make room: the longest
 * idle of the HTTP connections or of the WebSockets, whichever are more, so that a flood of one
 * kind leaves the newcomers of the other alone.
 */
export class ConnectionLimit {
  readonly #max: number;
  readonly #maxPerUser: number;
  /** Made once, because an error's stack costs as much as the eviction that it explains. */
  readonly #full: ProblemError;
  /** Each has its longest idle first. */
  readonly #idleHttp = new Map<Duplex, Evict>();
  readonly #idleWebSockets = new Map<Duplex, Evict>();
  readonly #inUseBy = new Map<string, number>();
  #inUse = 0;

  constructor({ limits, authenticate }: GatewaySettings) {
    this.#max = limits.maxConnections;
    this.#full = tooManyConnections(this.#max);
    this.#maxPerUser = authenticate ? Math.ceil(this.#max / 2) : Infinity;
  }

  /** Counts a socket as idle until it is used or closes. `evict` makes it a WebSocket from now on. */
  add(socket: Duplex, evict?: Evict): void {
    if (socket.destroyed) return;
    if (!this.#takeIdle(socket)) socket.once('close', () => this.#takeIdle(socket));
    if (evict) this.#idleWebSockets.set(socket, evict);
    else this.#idleHttp.set(socket, (reason) => evictHttp(socket, reason));
    // One more is let in, so that it can be told of the limit in answer to its request.
    this.#makeRoom(Math.max(1, this.#max - this.#inUse));
  }

  /** Throws if `user` cannot have one more in use. */
  check({ id, guest }: User): void {
    const held = this.#inUseBy.get(id) ?? 0;
    if (guest && held >= MAX_PER_GUEST) throw tooManyGuestConnections(MAX_PER_GUEST);
    if (held >= this.#maxPerUser) throw tooManyConnections(this.#max, true);
    if (this.#inUse >= this.#max) throw this.#full;
  }

  /** Counts the socket as in use until the returned function is called. Throws as `check` does. */
  use(socket: Duplex, user: User): () => void {
    this.check(user);
    const putBack = this.#takeIdle(socket);
    this.#count(user.id, 1);
    this.#makeRoom(this.#max - this.#inUse);
    return () => {
      this.#count(user.id, -1);
      if (!socket.destroyed) putBack?.();
    };
  }

  #count(id: string, change: number): void {
    const held = (this.#inUseBy.get(id) ?? 0) + change;
    this.#inUse += change;
    if (held > 0) this.#inUseBy.set(id, held);
    else this.#inUseBy.delete(id);
  }

  /** If the socket was idle, returns the function that makes it so again. */
  #takeIdle(socket: Duplex): (() => void) | undefined {
    const idle = this.#idleHttp.has(socket) ? this.#idleHttp : this.#idleWebSockets;
    const evict = idle.get(socket);
    idle.delete(socket);
    return evict && (() => void idle.set(socket, evict));
  }

  #makeRoom(maxIdle: number): void {
    const [http, webSockets] = [this.#idleHttp, this.#idleWebSockets];
    while (http.size + webSockets.size > Math.max(0, maxIdle)) {
      const idle = http.size > webSockets.size ? http : webSockets;
      const [socket, evict] = idle.entries().next().value!;
      idle.delete(socket);
      evict(this.#full);
    }
  }
}

function evictHttp(socket: Duplex, reason: ProblemError): void {
  // Once a response has begun, a refusal would be read as part of it.
  if ((socket as Socket).bytesWritten) socket.destroy();
  else refuseSocket(socket, reason);
}
