import { createHmac, randomUUID, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Logger } from 'pino';
import { z } from 'zod';
import { messageOf } from '../../transport/problem.js';
import { Quota } from '../quota.js';
import type { LiveGateway, PostgresStore } from '../store/postgres/postgres-store.js';
import { peerRefused } from './problems.js';

export const PEER_HEADER = 'acp-elements-peer';
export const PEER_PATH = '/acp-elements-peer';

const SIGNATURE_MS = 5 * 60_000;
const ANSWER_MS = 3000;
/** How many of the gateways with the most room are asked whether they still have it. */
const CANDIDATES = 4;
const WARNINGS_A_MINUTE = 10;

/** The payload of `PEER_HEADER`. Its signature covers the request's target and the receiving gateway. */
const Payload = z.object({
  at: z.number(),
  /** How many gateways have forwarded it. */
  hops: z.int().default(0),
  /** A socket for one conversation that runs here, which starts no process. */
  visit: z.boolean().optional(),
  nonce: z.string().optional(),
  user: z.string().optional(),
});
export type PeerPayload = z.output<typeof Payload>;
type Given = Partial<Omit<PeerPayload, 'at'>>;

/** A gateway that has an address, and has just proved that it is there. */
export interface Reachable {
  readonly id: string;
  readonly url: string;
}

export const targetOf = (request: IncomingMessage & { originalUrl?: string }): string =>
  request.originalUrl ?? request.url ?? '';

/** The other gateways on the database: finding them, and authenticating both ways. */
export class Peers {
  /** From the database, which only gateways can read. */
  secret = '';
  readonly #store: PostgresStore;
  readonly #path: string;
  readonly #log: Logger;
  readonly #warnings = new Quota(WARNINGS_A_MINUTE);
  readonly #watches = new Map<() => void, string>();

  constructor(store: PostgresStore, path: string, log: Logger) {
    this.#store = store;
    this.#path = path;
    this.#log = log;
    store.heartbeat.onBeat(() => this.#reportDead());
  }

  /** The header for a request to `peer`. `target` is its path and query. */
  sign(peer: { id: string }, target: string, given: Given): Record<string, string> {
    const payload = Buffer.from(JSON.stringify({ ...given, at: Date.now() })).toString('base64url');
    return { [PEER_HEADER]: `${payload}.${this.#mac('request', peer.id, target, payload)}` };
  }

  /** The payload of a request from another gateway, or undefined for a client's. Throws `peer-refused`. */
  verify(request: IncomingMessage): PeerPayload | undefined {
    const header = request.headers[PEER_HEADER];
    if (header === undefined) return undefined;
    const [payload = '', mac] = String(header).split('.');
    const expected = this.#mac('request', this.#store.heartbeat.id, targetOf(request), payload);
    if (!isSame(mac, expected)) throw peerRefused();
    const signed = Payload.parse(JSON.parse(Buffer.from(payload, 'base64url').toString()));
    if (Math.abs(Date.now() - signed.at) > SIGNATURE_MS) throw peerRefused();
    return signed;
  }

  /** The answer to a {@link call}, with the proof that it is this gateway's. */
  answer({ nonce = '' }: PeerPayload, value: number): object {
    return { value, proof: this.#mac('answer', this.#store.heartbeat.id, nonce, String(value)) };
  }

  /** Resolves with undefined, and logs why, if the gateway at that address does not answer as `peer`. */
  async call(peer: LiveGateway, name: string, given: Given = {}): Promise<number | undefined> {
    const [target, nonce] = [`${this.#path}${PEER_PATH}/${name}`, randomUUID()];
    try {
      if (!peer.url) throw new Error('it has no "advertise"');
      const response = await fetch(peer.url + target, {
        method: 'POST',
        headers: this.sign(peer, target, { ...given, nonce }),
        redirect: 'error',
        signal: AbortSignal.timeout(ANSWER_MS),
      });
      const { value, proof, error } = Object(await response.json());
      if (isSame(proof, this.#mac('answer', peer.id, nonce, String(value)))) return value as number;
      throw new Error(error?.message ?? 'something else answers at its address');
    } catch (error) {
      const cause = messageOf((error as Error).cause ?? error);
      if (this.#warnings.take()) this.#log.warn({ url: peer.url, cause }, 'gateway not reached');
      return undefined;
    }
  }

  /** Authenticates the peer before each forwarding, so that no token goes to a reassigned address. */
  async reach(peer: LiveGateway): Promise<Reachable | undefined> {
    return (await this.call(peer, 'room')) === undefined ? undefined : (peer as Reachable);
  }

  async withRoom(): Promise<Reachable | undefined> {
    const candidates = await this.others(
      `room > 0 ORDER BY room * (1 + random()) DESC LIMIT ${CANDIDATES}`,
    );
    const asked = candidates.map(async (peer) =>
      (await this.call(peer, 'room')) ? (peer as Reachable) : Promise.reject(),
    );
    return Promise.any(asked).catch(() => undefined);
  }

  /** The other live gateways for which the SQL `condition` holds. */
  others(condition = 'true'): Promise<LiveGateway[]> {
    return this.#store.database.query(
      `SELECT id, url FROM acp_elements.live_gateways WHERE id <> $1 AND ${condition}`,
      [this.#store.heartbeat.id],
    );
  }

  /**
   * Calls `dead` once the heartbeat of `peer` has expired: a paused gateway closes no socket.
   * Returns the function that ends the watch.
   */
  watch(peer: Reachable, dead: () => void): () => void {
    this.#watches.set(dead, peer.id);
    return () => void this.#watches.delete(dead);
  }

  async #reportDead(): Promise<void> {
    const watches = [...this.#watches];
    if (watches.length === 0) return;
    const live = await this.#store.database.urgent<LiveGateway>(
      'SELECT id FROM acp_elements.live_gateways WHERE id = ANY ($1)',
      [[...new Set(this.#watches.values())]],
    );
    const ids = new Set(live.map(({ id }) => id));
    for (const [dead, id] of watches) if (!ids.has(id) && this.#watches.delete(dead)) dead();
  }

  #mac(...parts: string[]): string {
    return createHmac('sha256', this.secret).update(JSON.stringify(parts)).digest('base64url');
  }
}

function isSame(given: unknown, expected: string): boolean {
  const [a, b] = [Buffer.from(String(given)), Buffer.from(expected)];
  return a.length === b.length && timingSafeEqual(a, b);
}
