// Copies a file store into PostgreSQL. The table `imports` remembers what was copied, so a second
// run brings only what has changed in the files, and undoes nothing that was done in the database.
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import type { ClientBase } from 'pg';
import { CONVERSATION_FILE, ConversationFiles } from '../files/conversation-files.js';
import { VERSION as FILES_VERSION } from '../files/conversation-files.js';
import { namesIn, readText, statOf } from '../files/disk.js';
import type { Metadata, JournalRecord } from '../types.js';
import { metadataColumns, keyOf, toPassages, VERSION } from './columns.js';

const KEY = /^[0-9a-f]{32}$/;
const DOCUMENT_FILE = /^([0-9a-f]{32})\.json$/;
const ROW_LENGTH = 256 * 1024;

/** `conflict`: the database has another version, which is kept. */
export type Outcome = 'copied' | 'unchanged' | 'conflict' | 'unreadable';

export interface Imported {
  readonly kind: 'conversation' | 'document';
  /** Below `dataDir`. */
  readonly path: string;
  readonly outcome: Outcome;
}

interface Earlier {
  readonly digest: string;
  readonly seq: string | null;
  readonly records_digest: string | null;
}

/** Short enough to serve as a `uuid`. */
const digestOf = (text: string): string => keyOf(text);

const foldersIn = (folder: string): string[] =>
  namesIn(folder).filter((name) => statOf(join(folder, name))?.isDirectory());

const keyedFoldersIn = (folder: string): string[] =>
  foldersIn(folder).filter((name) => KEY.test(name));

/** Copies each conversation and document in a transaction of its own. */
export async function* importFiles(dataDir: string, client: ClientBase): AsyncGenerator<Imported> {
  async function once(
    path: string,
    copy: (earlier?: Earlier) => Promise<Outcome>,
  ): Promise<Outcome> {
    await client.query('BEGIN');
    await client.query('SELECT pg_advisory_xact_lock(hashtext($1))', [path]);
    const { rows } = await client.query('SELECT * FROM acp_elements.imports WHERE path = $1', [
      path,
    ]);
    const outcome = await copy(rows[0]);
    await client.query(outcome === 'copied' ? 'COMMIT' : 'ROLLBACK');
    return outcome;
  }

  for (const collection of foldersIn(dataDir)) {
    for (const owner of keyedFoldersIn(join(dataDir, collection))) {
      const folder = join(dataDir, collection, owner);
      for (const agent of collection === 'conversations' ? keyedFoldersIn(folder) : []) {
        const names = namesIn(join(folder, agent)).flatMap(
          (file) => CONVERSATION_FILE.exec(file)?.[1] ?? [],
        );
        for (const name of new Set(names)) {
          const path = [collection, owner, agent, name].join('/');
          const files = new ConversationFiles(join(folder, agent), name);
          const outcome = await once(path, (earlier) =>
            copyConversation(client, path, files, earlier),
          );
          yield { kind: 'conversation', path, outcome };
        }
      }
      for (const id of namesIn(folder).flatMap((file) => DOCUMENT_FILE.exec(file)?.[1] ?? [])) {
        const path = [collection, owner, id].join('/');
        const text = readText(join(folder, `${id}.json`)) ?? '';
        const outcome = await once(path, (earlier) => copyDocument(client, path, text, earlier));
        yield { kind: 'document', path, outcome };
      }
    }
  }
}

async function remember(
  client: ClientBase,
  ...row: [string, string, number?, string?]
): Promise<Outcome> {
  await client.query(
    `INSERT INTO acp_elements.imports VALUES ($1, $2, $3, $4)
    ON CONFLICT (path) DO UPDATE SET digest = $2, seq = $3, records_digest = $4`,
    [row[0], row[1], row[2], row[3]],
  );
  return 'copied';
}

async function copyDocument(
  client: ClientBase,
  path: string,
  text: string,
  earlier?: Earlier,
): Promise<Outcome> {
  let json: string;
  try {
    json = JSON.stringify(JSON.parse(text.trim()));
  } catch {
    return 'unreadable';
  }
  const digest = digestOf(json);
  if (digest === earlier?.digest) return 'unchanged';
  const { rowCount } = await client.query(
    `INSERT INTO acp_elements.documents AS d (collection, owner_key, document_key, json, revision)
    VALUES ($1, $2, $3, $4, $5)
    ON CONFLICT (owner_key, collection, document_key) DO UPDATE SET json = $4, revision = $5
    WHERE d.revision = $6 OR d.json = $4`,
    [...path.split('/'), json, digest, earlier?.digest],
  );
  return rowCount ? remember(client, path, digest) : 'conflict';
}

/** The digests of all of a conversation, of its records, and of its records up to number `seq`. */
async function digestsOf(
  files: ConversationFiles,
  metadata: Metadata,
  seq: number,
): Promise<{ all: string; records: string; prefix: string; last: number }> {
  const hash = createHash('sha256');
  const soFar = (): string => hash.copy().digest('hex');
  let [prefix, last] = [soFar(), 0];
  for await (const record of files.records(metadata.sessionId)) {
    hash.update(record.line);
    if ((last = record.seq) === seq) prefix = soFar();
  }
  const records = soFar();
  const values: string[] = [];
  for await (const value of files.values.read()) {
    values.push(digestOf(JSON.stringify(value.map(String))));
  }
  return {
    all: digestOf(JSON.stringify([metadata, records, values.sort()])),
    records,
    prefix,
    last,
  };
}

async function copyConversation(
  client: ClientBase,
  path: string,
  files: ConversationFiles,
  earlier?: Earlier,
): Promise<Outcome> {
  const stored = await files.readMetadata();
  if (!stored || stored.version > FILES_VERSION) return 'unreadable';
  const { metadata } = stored;
  const digests = await digestsOf(files, metadata, Number(earlier?.seq));
  if (digests.all === earlier?.digest) return 'unchanged';
  const keys = path.split('/').slice(1);
  if (earlier) {
    // Fence 0 means that no gateway has opened the copy. Another dataDir may hold the same id.
    const { rowCount } = await client.query(
      `DELETE FROM acp_elements.conversations
      WHERE user_key = $1 AND agent_key = $2 AND session_key = $3 AND fence = 0`,
      keys,
    );
    if (!rowCount || digests.prefix !== earlier.records_digest) return 'conflict';
  }
  const { rows } = await client.query<{ id: string }>(
    `INSERT INTO acp_elements.conversations (user_key, agent_key, session_key, version, updated_at,
      seq, metadata, cwd_key, prompted, marked, search_title, fence)
    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, 0) ON CONFLICT DO NOTHING RETURNING id`,
    [
      ...keys,
      VERSION,
      new Date(files.updatedAt ?? Date.now()),
      digests.last,
      ...metadataColumns(metadata),
    ],
  );
  const id = rows[0]?.id;
  if (id === undefined) return 'conflict';

  let tail = '';
  for await (const records of inRows(files.records(metadata.sessionId), digests.last)) {
    const search = toPassages(tail, records, true);
    tail = search.tail;
    await client.query(
      `WITH records AS (INSERT INTO acp_elements.records VALUES ($1, $2, 0, $3)),
      passages AS (INSERT INTO acp_elements.passages SELECT $1, $4, unnest($5::text[]))
      UPDATE acp_elements.conversations SET bytes = bytes + octet_length($3), search_tail = $6
      WHERE id = $1`,
      [
        id,
        records.at(-1)!.seq,
        records.map(({ line }) => line).join('\n'),
        keys[0],
        search.passages,
        tail,
      ],
    );
  }
  for await (const [name, json] of files.values.read()) {
    const value = [id, keyOf(name), JSON.stringify(name), String(json).replaceAll('\0', '\ufffd')];
    await client.query(
      'INSERT INTO acp_elements.conversation_values VALUES ($1, $2, $3, $4)',
      value,
    );
  }
  return remember(client, path, digests.all, digests.last, digests.records);
}

/** Groups the records up to number `last`. A gateway that still runs may have added others. */
async function* inRows(
  records: AsyncIterable<JournalRecord>,
  last: number,
): AsyncGenerator<JournalRecord[]> {
  let [row, length]: [JournalRecord[], number] = [[], 0];
  for await (const record of records) {
    if (record.seq > last) break;
    row.push(record);
    if ((length += record.line.length) < ROW_LENGTH) continue;
    yield row;
    [row, length] = [[], 0];
  }
  if (row.length > 0) yield row;
}
