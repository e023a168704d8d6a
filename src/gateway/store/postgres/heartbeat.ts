import { randomUUID } from 'node:crypto';
import type { Logger } from 'pino';
import type { ProblemError } from '../../../transport/problem.js';
import type { Database } from './database.js';

/** How many beats fit in a lease. */
const BEATS = 8;

// Leases expire by a clock in the database that only heartbeats advance, by at most two beats at a
// time. So an outage of the database costs no gateway its leases, and no machine's clock matters.
const BEAT = `
WITH due AS (
  SELECT ctid FROM acp_elements.clock
  WHERE ticked_at NOT BETWEEN now() - $5::interval / 4 AND now() + $5::interval
  FOR UPDATE SKIP LOCKED
), tick AS (
  UPDATE acp_elements.clock
  SET elapsed = elapsed + least(greatest(now() - ticked_at, '0'), 2 * $5::interval), ticked_at = now()
  WHERE ctid = (SELECT ctid FROM due)
  RETURNING elapsed
)
INSERT INTO acp_elements.gateways (id, url, room, expires)
SELECT $1, $2, $3, coalesce((SELECT elapsed FROM tick), elapsed) + $4::interval FROM acp_elements.clock
ON CONFLICT (id) DO UPDATE SET url = excluded.url, room = excluded.room, expires = excluded.expires`;

const FORGET_DEAD = `DELETE FROM acp_elements.gateways
  WHERE expires < (SELECT elapsed FROM acp_elements.clock) - interval '10 minutes'`;

/** What a gateway tells the others of itself. */
export interface Advertisement {
  readonly url?: string;
  /** How many more agent processes it would take. */
  readonly room: number;
}

/** Keeps this gateway's row alive. All of its leases and claims last as long as that row. */
export class Heartbeat {
  /** New with each start, so a restarted gateway inherits nothing. */
  readonly id = randomUUID();
  readonly leaseMs: number;
  advertisement: () => Advertisement = () => ({ room: 0 });
  readonly #database: Database;
  readonly #log: Logger | undefined;
  readonly #listeners: (() => Promise<void>)[] = [];
  #joined: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #beating: Promise<void> | undefined;
  #failing = false;
  #stopped = false;

  constructor(database: Database, leaseMs: number, log?: Logger) {
    this.#database = database;
    this.leaseMs = leaseMs;
    this.#log = log;
  }

  /** Registers the gateway, once. After a failure, the next call tries again. */
  join(): Promise<void> {
    return (this.#joined ??= this.#database
      .urgent(FORGET_DEAD)
      .then(() => this.renew())
      .then(
        () => this.#schedule(),
        (error: unknown) => {
          this.#joined = undefined;
          throw error;
        },
      ));
  }

  /** `listener` runs after each renewal. */
  onBeat(listener: () => Promise<void>): void {
    this.#listeners.push(listener);
  }

  async renew(): Promise<void> {
    if (this.#stopped) return;
    const { url, room } = this.advertisement();
    const times = [this.leaseMs, this.leaseMs / BEATS].map((ms) => `${ms} milliseconds`);
    await this.#database.urgent(BEAT, [this.id, url, room, ...times]);
  }

  /** Ends its leases and claims at once. */
  async leave(): Promise<void> {
    this.#stopped = true;
    clearTimeout(this.#timer);
    await Promise.allSettled([this.#joined, this.#beating]);
    if (!this.#joined) return;
    await this.#database.query(
      `WITH gone AS (DELETE FROM acp_elements.gateways WHERE id = $1)
      UPDATE acp_elements.conversations SET owner = NULL, lease = NULL WHERE owner = $1`,
      [this.id],
    );
  }

  #schedule(): void {
    if (this.#stopped) return;
    this.#timer = setTimeout(() => (this.#beating = this.#beat()), this.leaseMs / BEATS).unref();
  }

  async #beat(): Promise<void> {
    try {
      await this.renew();
      for (const listener of this.#listeners) await listener();
      if (this.#failing) this.#log?.info('database is back');
      this.#failing = false;
    } catch (error) {
      const { problem } = error as ProblemError;
      if (!this.#failing)
        this.#log?.error(problem ? { problem } : { err: error }, 'heartbeat failed');
      this.#failing = true;
    }
    this.#schedule();
  }
}
