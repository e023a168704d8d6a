import type { ClientBase } from 'pg';
import { schemaTooNew } from './problems.js';

export interface Migration {
  readonly sql: string;
  /**
   * The oldest schema version whose gateways still work after it. Gateways of the release before
   * run during a deploy, so a migration only adds; what it replaces goes a release later.
   */
  readonly compatibleFrom: number;
}

/** Any number that no other program takes an advisory lock on. */
const LOCK = 0x6163_7065_6c65;

// Columns that end in `_key` hold hashes, since ids are any text of any length. JSON is stored as
// text, because jsonb refuses \u0000 and lone surrogates.
const FIRST_SCHEMA = `
CREATE EXTENSION IF NOT EXISTS pg_trgm;
CREATE EXTENSION IF NOT EXISTS btree_gin;

CREATE TABLE acp_elements.clock (elapsed interval NOT NULL, ticked_at timestamptz NOT NULL);
INSERT INTO acp_elements.clock VALUES ('0', now());

CREATE TABLE acp_elements.gateways (
  id uuid PRIMARY KEY,
  url text,
  room integer NOT NULL,
  expires interval NOT NULL
);
CREATE VIEW acp_elements.live_gateways AS
  SELECT id, url, room FROM acp_elements.gateways
  WHERE expires > (SELECT elapsed FROM acp_elements.clock);

CREATE TABLE acp_elements.claims (
  claim_key text PRIMARY KEY,
  owner uuid NOT NULL REFERENCES acp_elements.gateways ON DELETE CASCADE
);
CREATE INDEX ON acp_elements.claims (owner);

CREATE TABLE acp_elements.conversations (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  user_key text COLLATE "C" NOT NULL,
  agent_key text COLLATE "C" NOT NULL,
  session_key text COLLATE "C" NOT NULL,
  version integer NOT NULL,
  metadata text NOT NULL,
  cwd_key text,
  prompted boolean NOT NULL,
  marked boolean NOT NULL,
  search_title text NOT NULL,
  search_tail text NOT NULL DEFAULT '',
  seq bigint NOT NULL DEFAULT 0,
  bytes bigint NOT NULL DEFAULT 0,
  updated_at timestamptz(3) NOT NULL DEFAULT now(),
  fence integer NOT NULL DEFAULT 1,
  owner uuid,
  lease uuid,
  revision integer NOT NULL DEFAULT 0,
  UNIQUE (user_key, agent_key, session_key)
) WITH (fillfactor = 70);
CREATE INDEX ON acp_elements.conversations (user_key, agent_key, updated_at, id);
CREATE INDEX ON acp_elements.conversations (user_key, agent_key, updated_at, id) WHERE marked;
CREATE INDEX ON acp_elements.conversations (user_key, agent_key, updated_at) WHERE NOT prompted;
CREATE INDEX ON acp_elements.conversations (owner) WHERE owner IS NOT NULL;

CREATE TABLE acp_elements.records (
  conversation bigint NOT NULL REFERENCES acp_elements.conversations ON DELETE CASCADE,
  last_seq bigint NOT NULL,
  fence integer NOT NULL,
  lines text NOT NULL,
  PRIMARY KEY (conversation, last_seq)
);

CREATE TABLE acp_elements.conversation_values (
  conversation bigint NOT NULL REFERENCES acp_elements.conversations ON DELETE CASCADE,
  name_key text COLLATE "C" NOT NULL,
  name text NOT NULL,
  json text NOT NULL,
  PRIMARY KEY (conversation, name_key)
);

CREATE TABLE acp_elements.passages (
  conversation bigint NOT NULL REFERENCES acp_elements.conversations ON DELETE CASCADE,
  user_key text COLLATE "C" NOT NULL,
  passage text NOT NULL
);
CREATE INDEX ON acp_elements.passages (conversation);
CREATE INDEX passages_search ON acp_elements.passages USING gin (user_key, passage gin_trgm_ops);

CREATE TABLE acp_elements.documents (
  owner_key text NOT NULL,
  collection text NOT NULL,
  document_key text NOT NULL,
  json text NOT NULL,
  revision uuid NOT NULL,
  PRIMARY KEY (owner_key, collection, document_key)
);

CREATE TABLE acp_elements.imports (
  path text PRIMARY KEY,
  digest text NOT NULL,
  seq bigint,
  records_digest text
);`;

/** A migration's version is its place here, from 1. One that was released never changes. */
export const MIGRATIONS: readonly Migration[] = [{ sql: FIRST_SCHEMA, compatibleFrom: 1 }];

async function versionOf(client: ClientBase, known: number): Promise<number> {
  const found = await client.query(`SELECT FROM pg_tables
    WHERE schemaname = 'acp_elements' AND tablename = 'migrations'`);
  if (found.rowCount === 0) return 0;
  const { rows } = await client.query(
    'SELECT max(version) AS version, max(compatible_from) AS needed FROM acp_elements.migrations',
  );
  if (rows[0].needed > known) throw schemaTooNew(rows[0].needed, known);
  return rows[0].version;
}

/** Brings the schema up to date in one transaction. After a failure, end `client`. */
export async function migrate(client: ClientBase, migrations = MIGRATIONS): Promise<void> {
  if ((await versionOf(client, migrations.length)) >= migrations.length) return;
  // A change that waits for a table holds up every gateway behind it, so it gives up and is retried.
  await client.query(`BEGIN;
    SET LOCAL idle_in_transaction_session_timeout = '30s';
    SELECT pg_advisory_xact_lock(${LOCK});
    SET LOCAL lock_timeout = '2s'`);
  const version = await versionOf(client, migrations.length);
  if (version === 0) {
    await client.query(`CREATE SCHEMA IF NOT EXISTS acp_elements;
      CREATE TABLE acp_elements.migrations (
        version integer PRIMARY KEY,
        compatible_from integer NOT NULL,
        applied_at timestamptz NOT NULL DEFAULT now()
      )`);
  }
  for (const [index, { sql, compatibleFrom }] of migrations.entries()) {
    if (index < version) continue;
    await client.query(sql);
    const applied = [index + 1, compatibleFrom];
    await client.query('INSERT INTO acp_elements.migrations VALUES ($1, $2)', applied);
  }
  await client.query('COMMIT');
}
