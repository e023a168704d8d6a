import { randomUUID } from 'node:crypto';
import type { Logger } from 'pino';
import { conversationInUse, journalTooNew, sessionNotFound } from '../problems.js';
import type {
  Documents,
  Metadata,
  Lease,
  Listing,
  ListQuery,
  Scope,
  RecordStore,
} from '../types.js';
import { metadataColumns, keyOf, scopeKeys, VERSION } from './columns.js';
import { Database } from './database.js';
import { GroupCommit } from './group-commit.js';
import { Heartbeat } from './heartbeat.js';
import { list } from './listing.js';
import { PostgresDocuments } from './postgres-documents.js';
import { LEASE_COLUMNS, PostgresLease } from './postgres-lease.js';
import type { LeaseRow } from './postgres-lease.js';

const LEASE_MS = 6000;
const OUTAGE_MS = 30_000;

/** A gateway whose heartbeat has not expired. */
export interface LiveGateway {
  readonly id: string;
  readonly url: string | null;
}

interface Found {
  readonly id: string;
  readonly version: number;
  readonly fence: number;
  readonly owner: LiveGateway | null;
}

interface Options {
  readonly leaseMs?: number;
  readonly outageMs?: number;
  readonly log?: Logger;
}

/** The store of gateways that share a PostgreSQL database. docs/cluster.md describes it. */
export class PostgresStore implements RecordStore {
  readonly database: Database;
  readonly heartbeat: Heartbeat;
  readonly #commits: GroupCommit;
  readonly #documents: PostgresDocuments;
  /** By the `lease` column. One that has been asked for and not yet granted has no value. */
  readonly #leases = new Map<string, PostgresLease | undefined>();
  #closing: Promise<void> | undefined;

  constructor(url: string, { leaseMs = LEASE_MS, outageMs = OUTAGE_MS, log }: Options = {}) {
    this.database = new Database(url, outageMs);
    this.heartbeat = new Heartbeat(this.database, leaseMs, log);
    this.#commits = new GroupCommit(this.database);
    this.#documents = new PostgresDocuments(this.database);
    this.heartbeat.onBeat(() => this.#reconcile());
  }

  create(scope: Scope, metadata: Metadata): Promise<Lease | undefined> {
    return this.#grant(
      `INSERT INTO acp_elements.conversations AS c (owner, lease, user_key, agent_key, session_key,
        version, metadata, cwd_key, prompted, marked, search_title)
      VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
      ON CONFLICT (user_key, agent_key, session_key) DO UPDATE SET lease = $2 WHERE c.lease = $2`,
      [...scopeKeys(scope), keyOf(metadata.sessionId), VERSION, ...metadataColumns(metadata)],
    );
  }

  async acquire(scope: Scope, sessionId: string): Promise<Lease> {
    for (;;) {
      const found = await this.#findFree(scope, sessionId);
      if (!found) throw sessionNotFound(sessionId);
      if (found.version > VERSION) throw journalTooNew(sessionId);
      const lease = await this.#grant(
        `UPDATE acp_elements.conversations SET owner = $1, lease = $2, fence = $4 + 1, revision = 0
        WHERE id = $3 AND (fence = $4 OR lease = $2)`,
        [found.id, found.fence],
      );
      if (lease) return lease;
    }
  }

  async remove(scope: Scope, sessionId: string): Promise<void> {
    for (let found; (found = await this.#findFree(scope, sessionId));) {
      const query = 'DELETE FROM acp_elements.conversations WHERE id = $1 AND fence = $2';
      await this.database.query(query, [found.id, found.fence]);
    }
  }

  /** The gateway that holds the conversation's lease, if one does. */
  async ownerOf(scope: Scope, sessionId: string): Promise<LiveGateway | undefined> {
    return (await this.#find(scope, sessionId))?.owner ?? undefined;
  }

  list(scope: Scope, query: ListQuery): Promise<Listing> {
    return list(this.database, scope, query);
  }

  async prune(scope: Scope, before: Date): Promise<void> {
    await this.database.query(
      `DELETE FROM acp_elements.conversations
      WHERE user_key = $1 AND agent_key = $2 AND NOT prompted AND updated_at < $3
        AND (owner IS NULL OR owner NOT IN (SELECT id FROM acp_elements.live_gateways))`,
      [...scopeKeys(scope), before],
    );
  }

  async bytesOf(user: string): Promise<number> {
    const [row] = await this.database.query<{ bytes: string | null }>(
      `SELECT sum(bytes + octet_length(metadata) + (
        SELECT coalesce(sum(octet_length(json)), 0) FROM acp_elements.conversation_values
        WHERE conversation = c.id
      )) AS bytes FROM acp_elements.conversations c WHERE user_key = $1`,
      [keyOf(user)],
    );
    return Number(row?.bytes);
  }

  async removeUser(user: string): Promise<void> {
    await this.database.query(
      `WITH gone AS (DELETE FROM acp_elements.conversations WHERE user_key = $1)
      DELETE FROM acp_elements.documents WHERE owner_key = $1`,
      [keyOf(user)],
    );
  }

  documents(collection: string, owner: string): Documents {
    return this.#documents.in(collection, owner);
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#documents
      .settled()
      .then(() => this.heartbeat.leave())
      .finally(() => this.database.close()));
  }

  async #find(scope: Scope, sessionId: string): Promise<Found | undefined> {
    const [found] = await this.database.query<Found>(
      `SELECT id, version, fence,
        (SELECT to_json(g) FROM acp_elements.live_gateways g WHERE g.id = c.owner) AS owner
      FROM acp_elements.conversations c WHERE user_key = $1 AND agent_key = $2 AND session_key = $3`,
      [...scopeKeys(scope), keyOf(sessionId)],
    );
    return found;
  }

  async #findFree(scope: Scope, sessionId: string): Promise<Found | undefined> {
    const found = await this.#find(scope, sessionId);
    if (found?.owner) throw conversationInUse(found.owner.id);
    return found;
  }

  /** Runs a statement that makes `$1` the owner and `$2` the lease of at most one conversation. */
  async #grant(statement: string, values: unknown[]): Promise<Lease | undefined> {
    await this.heartbeat.join();
    const token = randomUUID();
    const forget = (): void => void this.#leases.delete(token);
    let lease: PostgresLease | undefined;
    this.#leases.set(token, undefined);
    try {
      const query = `${statement} RETURNING ${LEASE_COLUMNS}`;
      const [row] = await this.database.query<LeaseRow>(query, [
        this.heartbeat.id,
        token,
        ...values,
      ]);
      return (lease = row && new PostgresLease(row, this.database, this.#commits, forget));
    } finally {
      if (lease) this.#leases.set(token, lease);
      else forget();
    }
  }

  /** Revokes the leases that another gateway took, and frees those whose release did not arrive. */
  async #reconcile(): Promise<void> {
    const held = [...this.#leases];
    const rows = await this.database.urgent<{ lease: string }>(
      'SELECT lease FROM acp_elements.conversations WHERE owner = $1',
      [this.heartbeat.id],
    );
    const stored = new Set(rows.map(({ lease }) => lease));
    for (const [token, lease] of held) {
      if (!stored.has(token) && this.#leases.has(token)) lease?.revoke();
    }
    const unused = [...stored].filter((token) => !this.#leases.has(token));
    if (unused.length === 0) return;
    await this.database.urgent(
      `UPDATE acp_elements.conversations SET owner = NULL, lease = NULL
      WHERE owner = $1 AND lease = ANY ($2)`,
      [this.heartbeat.id, unused],
    );
  }
}
