import { setTimeout as delay } from 'node:timers/promises';
import type { ClientBase, Pool, QueryConfig } from 'pg';
import { Backoff } from '../../../transport/backoff.js';
import { ProblemError } from '../../../transport/problem.js';
import { migrate } from './migrations.js';
import { databaseFailed, databaseUnavailable, driverMissing } from './problems.js';

const POOL_SIZE = 8;
const CONNECT_MS = 5000;
const QUERY_MS = 20_000;
const URGENT_QUERY_MS = 4000;
/** SQLSTATEs of a server that restarts, fails over or is full, and of a lost race for a lock. */
const TRANSIENT = /^(08|57P0[1-3]|53300|25006|40001|40P01|55P03)/;

interface Pools {
  readonly main: Pool;
  /** One connection apart, so that a heartbeat never waits behind other queries. */
  readonly urgent: Pool;
  connect(): Promise<ClientBase & { end(): Promise<void> }>;
}

function isTransient(error: unknown): boolean {
  if (error instanceof ProblemError) return false;
  const { severity, code = '' } = error as { severity?: string; code?: string };
  // Only an answer of the server has a severity. The rest is the network.
  return severity === undefined || TRANSIENT.test(code);
}

function reported(error: unknown): ProblemError {
  if (error instanceof ProblemError) return error;
  return isTransient(error) ? databaseUnavailable(error) : databaseFailed(error);
}

async function createPools(connectionString: string): Promise<Pools> {
  const { default: pg } = await import('pg').catch((error: unknown) => {
    throw driverMissing(error);
  });
  const options = {
    connectionString,
    fallback_application_name: 'acp-elements',
    connectionTimeoutMillis: CONNECT_MS,
    keepAlive: true,
  };
  // A connection that breaks while idle is dropped, and the next query reports any outage.
  const ignore = (): void => {};
  const pool = (max: number, query_timeout: number): Pool =>
    new pg.Pool({ ...options, max, query_timeout, allowExitOnIdle: true }).on('error', ignore);
  return {
    main: pool(POOL_SIZE, QUERY_MS),
    urgent: pool(1, URGENT_QUERY_MS),
    async connect() {
      const client = new pg.Client(options).on('error', ignore);
      await client.connect();
      return client;
    },
  };
}

/** Connections to PostgreSQL, with its schema up to date. Every failure is a `ProblemError`. */
export class Database {
  readonly #url: string;
  readonly #outageMs: number;
  #pools: Promise<Pools> | undefined;
  #migrated: Promise<Pools> | undefined;
  #failingSince = Infinity;
  #closed = false;

  /** `outageMs` is how long queries wait for a server that is away. */
  constructor(url: string, outageMs: number) {
    this.#url = url;
    this.#outageMs = outageMs;
  }

  /** Whether the server has been away for longer than queries wait. */
  get isDown(): boolean {
    return performance.now() - this.#failingSince > this.#outageMs;
  }

  /** Sends the query again while the server is away, so it must be idempotent. */
  async query<Row>(query: string | QueryConfig, values: unknown[] = []): Promise<Row[]> {
    const started = performance.now();
    const backoff = new Backoff(50, 500);
    for (;;) {
      try {
        return await this.#send<Row>('main', query, values);
      } catch (error) {
        const waitedMs = performance.now() - Math.min(started, this.#failingSince);
        if (!isTransient(error) || this.#closed || waitedMs >= this.#outageMs)
          throw reported(error);
        await delay(backoff.next());
      }
    }
  }

  /** One attempt, with a short timeout. */
  urgent<Row>(query: string, values: unknown[] = []): Promise<Row[]> {
    return this.#send<Row>('urgent', query, values).catch((error: unknown) => {
      throw reported(error);
    });
  }

  /** Runs `work` on a connection of its own, with no timeout and no second attempt. */
  async withClient<Result>(work: (client: ClientBase) => Promise<Result>): Promise<Result> {
    try {
      const client = await (await this.#open()).connect();
      return await work(client).finally(() => client.end());
    } catch (error) {
      throw reported(error);
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    const pools = await this.#pools?.catch(() => undefined);
    await Promise.allSettled([pools?.main.end(), pools?.urgent.end()]);
  }

  async #send<Row>(
    pool: 'main' | 'urgent',
    query: string | QueryConfig,
    values: unknown[],
  ): Promise<Row[]> {
    const started = performance.now();
    try {
      const { rows } = await (await this.#open())[pool].query(query, values);
      this.#failingSince = Infinity;
      return rows as Row[];
    } catch (error) {
      if (isTransient(error)) this.#failingSince = Math.min(this.#failingSince, started);
      throw error;
    }
  }

  #open(): Promise<Pools> {
    return (this.#migrated ??= (this.#pools ??= createPools(this.#url))
      .then(async (pools) => {
        const client = await pools.connect();
        await migrate(client).finally(() => client.end());
        return pools;
      })
      .catch((error: unknown) => {
        this.#migrated = undefined;
        throw error;
      }));
  }
}
