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
 * request, or is a WebSocket that has sent a message. Of the others, the longest idle is closed to make room.
 */
export class ConnectionLimit {
  readonly #max: number;
  readonly #maxPerUser: number;
  /** The longest idle first. */
  readonly #idle = new Map<Duplex, Evict>();
  readonly #inUseBy = new Map<string, number>();
  #inUse = 0;

  constructor({ limits, authenticate }: GatewaySettings) {
    this.#max = limits.maxConnections;
    this.#maxPerUser = authenticate ? Math.ceil(this.#max / 2) : Infinity;
  }

  /** Counts a socket as idle until it is used or closes. Called again, it replaces `evict`. */
  add(socket: Duplex, evict: Evict = (reason) => evictHttp(socket, reason)): void {
    if (socket.destroyed) return;
    if (!this.#idle.delete(socket)) socket.once('close', () => this.#idle.delete(socket));
    this.#idle.set(socket, evict);
    // One more is let in, so that it can be told of the limit in answer to its request.
    this.#makeRoom(Math.max(1, this.#max - this.#inUse));
  }

  /** Throws if `user` cannot have one more in use. */
  check({ id, guest }: User): void {
    const held = this.#inUseBy.get(id) ?? 0;
    if (guest && held >= MAX_PER_GUEST) throw tooManyGuestConnections(MAX_PER_GUEST);
    if (held >= this.#maxPerUser) throw tooManyConnections(this.#max, true);
    if (this.#inUse >= this.#max) throw tooManyConnections(this.#max);
  }

  /** Counts the socket as in use until the returned function is called. Throws as `check` does. */
  use(socket: Duplex, user: User): () => void {
    this.check(user);
    const evict = this.#idle.get(socket);
    this.#idle.delete(socket);
    this.#count(user.id, 1);
    this.#makeRoom(this.#max - this.#inUse);
    return () => {
      this.#count(user.id, -1);
      if (evict && !socket.destroyed) this.#idle.set(socket, evict);
    };
  }

  #count(id: string, change: number): void {
    const held = (this.#inUseBy.get(id) ?? 0) + change;
    this.#inUse += change;
    if (held > 0) this.#inUseBy.set(id, held);
    else this.#inUseBy.delete(id);
  }

  #makeRoom(maxIdle: number): void {
    for (const [socket, evict] of this.#idle) {
      if (this.#idle.size <= maxIdle) return;
      this.#idle.delete(socket);
      evict(tooManyConnections(this.#max));
    }
  }
}

function evictHttp(socket: Duplex, reason: ProblemError): void {
  // Once a response has begun, a refusal would be read as part of it.
  if ((socket as Socket).bytesWritten) socket.destroy();
  else refuseSocket(socket, reason);
}
