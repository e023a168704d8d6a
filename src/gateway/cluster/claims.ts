import type { Resident } from '../core.js';
import { keyOf } from '../store/postgres/columns.js';
import type { LiveGateway, PostgresStore } from '../store/postgres/postgres-store.js';
import { UpdateQueue } from '../store/update-queue.js';

interface Claim {
  readonly resident: Resident;
  /** Its open sockets and requests. */
  uses: number;
  usedAt: number;
  granted: boolean;
}

/** How long room is kept for a socket that has not asked for its process. Some never do. */
const RESERVATION_MS = 3000;

const TAKE = `INSERT INTO acp_elements.claims AS c VALUES ($1, $2)
  ON CONFLICT (claim_key) DO UPDATE SET owner = $2
  WHERE c.owner = $2 OR (c.owner = $3 AND c.owner NOT IN (SELECT id FROM acp_elements.live_gateways))
  RETURNING 1`;

const claimKey = ({ user, name }: Resident): string => keyOf(JSON.stringify([user.id, ...name]));

/** Which gateway each connection and thread is on. A claim lasts while its gateway's heartbeat does. */
export class Claims {
  readonly #store: PostgresStore;
  readonly #own = new Map<string, Claim>();
  /** Orders the queries for one key, so that a late release cannot delete the next claim. */
  readonly #changes = new UpdateQueue();

  constructor(store: PostgresStore) {
    this.#store = store;
    store.heartbeat.onBeat(() => this.#reconcile());
  }

  /** How many have just opened a socket or a request, and have no process yet. */
  get starting(): number {
    const since = performance.now() - RESERVATION_MS;
    return [...this.#own.values()].filter(
      ({ resident, uses, usedAt }) => uses > 0 && usedAt > since && !resident.started(),
    ).length;
  }

  /** How many sockets and requests are open for it here. Undefined if this gateway has no claim. */
  usesOf(resident: Resident): number | undefined {
    return this.#own.get(claimKey(resident))?.uses;
  }

  /** The gateway whose claim it is. Its `live` is false once it has expired. */
  async find(resident: Resident): Promise<(LiveGateway & { live: boolean }) | undefined> {
    const rows = await this.#store.database.query<LiveGateway & { live: boolean }>(
      `SELECT owner AS id, url, g.id IS NOT NULL AS live
      FROM acp_elements.claims LEFT JOIN acp_elements.live_gateways g ON g.id = owner WHERE claim_key = $1`,
      [claimKey(resident)],
    );
    return rows[0];
  }

  /**
   * Claims it, from the dead gateway `from` if there is one. Resolves with the function that ends
   * this use, or with undefined if another gateway came first.
   */
  async take(resident: Resident, from?: string): Promise<(() => void) | undefined> {
    const key = claimKey(resident);
    const claim = this.#own.get(key) ?? { resident, uses: 0, usedAt: 0, granted: false };
    const done = (): void => void claim.uses--;
    // Counted before the database answers, so that a burst cannot take more room than there is.
    claim.uses++;
    claim.usedAt = performance.now();
    this.#own.set(key, claim);
    const values = [key, this.#store.heartbeat.id, from];
    if (claim.granted) return done;
    try {
      await this.#changes.add(key, async () => {
        claim.granted ||= (await this.#store.database.query(TAKE, values)).length > 0;
      });
      return claim.granted ? done : undefined;
    } finally {
      if (!claim.granted) done();
    }
  }

  /** Gives it up, so that another gateway can have it. */
  release(resident: Resident): Promise<void> {
    const key = claimKey(resident);
    this.#own.get(key)?.resident.end();
    this.#own.delete(key);
    return this.#delete(key);
  }

  #delete(key: string): Promise<void> {
    const query = 'DELETE FROM acp_elements.claims WHERE claim_key = $1 AND owner = $2';
    const values = [key, this.#store.heartbeat.id];
    return this.#changes.add(
      key,
      async () => void (await this.#store.database.query(query, values)),
    );
  }

  /** Ends what another gateway has taken, and deletes the claims that have no use any more. */
  async #reconcile(): Promise<void> {
    const granted = [...this.#own].filter(([, claim]) => claim.granted);
    const rows = await this.#store.database.urgent<{ claim_key: string }>(
      'SELECT claim_key FROM acp_elements.claims WHERE owner = $1',
      [this.#store.heartbeat.id],
    );
    const stored = new Set(rows.map((row) => row.claim_key));
    for (const [key, claim] of granted) {
      if (stored.has(key) || this.#own.get(key) !== claim) continue;
      this.#own.delete(key);
      claim.resident.end();
    }
    for (const [key, { resident, uses }] of this.#own) {
      if (uses === 0 && !resident.started() && !resident.readable()) this.#own.delete(key);
    }
    // Not awaited, so the next heartbeat is on time. That one retries any delete that fails.
    for (const key of stored) if (!this.#own.has(key)) this.#delete(key).catch(() => {});
  }
}
