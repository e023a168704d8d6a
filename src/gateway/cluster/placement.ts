import { setTimeout as delay } from 'node:timers/promises';
import type { Resident } from '../core.js';
import { gatewayStopped } from '../problems.js';
import type { Claims } from './claims.js';
import type { Peers, Reachable } from './peers.js';
import { ownerUnreachable } from './problems.js';

/** A request may go to a gateway with room, to another if that has filled, and then to its owner. */
const MAX_HOPS_FOR_ROOM = 2;
const MAX_HOPS = 4;
const RETRY_MS = 200;
/** Outlasts a lease, so that a request for what a dead gateway had waits for the takeover. */
const TAKEOVER_MS = 15_000;

export interface Placer {
  readonly id: string;
  readonly claims: Claims;
  readonly peers: Peers;
  /** Aborts when this gateway closes. */
  readonly signal: AbortSignal;
  draining(): boolean;
  /** How many more agent processes this gateway would take. */
  room(): number;
}

/** Another gateway, or this one until `done` is called. */
export type Place = { readonly peer: Reachable } | { readonly done: () => void };

/** Repeats `attempt` until it gives something, for as long as a takeover may take. */
export async function untilTakeover<Result>(
  signal: AbortSignal,
  attempt: () => Promise<Result | undefined>,
): Promise<Result> {
  const deadline = performance.now() + TAKEOVER_MS;
  for (;;) {
    const result = await attempt();
    if (result !== undefined) return result;
    if (performance.now() > deadline) throw ownerUnreachable();
    await delay(RETRY_MS);
    signal.throwIfAborted();
  }
}

/** Decides which gateway serves a request. One that `onlyReads` needs no agent process. */
export function place(
  placer: Placer,
  resident: Resident,
  hops: number,
  onlyReads = false,
): Promise<Place> {
  const { id, claims, peers } = placer;
  const here = async (from?: string): Promise<Place | undefined> => {
    const done = await claims.take(resident, from);
    return done && { done };
  };
  const stays = (): boolean => {
    const uses = claims.usesOf(resident);
    if (uses === undefined) return false;
    if (resident.running() || (onlyReads && resident.readable())) return true;
    return !placer.draining() && (uses > 0 || resident.started() || placer.room() > 0);
  };

  return untilTakeover(placer.signal, async () => {
    if (stays()) return here();
    const owner = await claims.find(resident);
    if (owner?.live && owner.id !== id) {
      const peer = hops < MAX_HOPS ? await peers.reach(owner) : undefined;
      return peer && { peer };
    }
    const isFull = placer.draining() || (!onlyReads && placer.room() <= 0);
    const peer = isFull && hops < MAX_HOPS_FOR_ROOM ? await peers.withRoom() : undefined;
    if (stays()) return here();
    if (peer && owner?.id === id) await claims.release(resident);
    if (peer) return { peer };
    if (placer.draining()) throw gatewayStopped();
    // If every gateway is full, this one says so in the usual way.
    return here(owner?.id);
  });
}
