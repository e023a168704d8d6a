import { joinLines, toBytes, type Text } from '../../heap.js';
import type { Database } from './database.js';

/** The least time between the starts of two commits, which bounds their rate. */
const SPACING_MS = 2;
/** More than one, so that a large write does not hold up the small ones. */
const MAX_COMMITS = 3;
const MAX_GROUP_LENGTH = 4 * 1024 * 1024;

/** One change to one conversation. */
export interface Write {
  readonly id: string;
  readonly fence: number;
  readonly lease: string;
  /** Rises with each write of a lease, so that one sent twice is applied once. */
  readonly revision: number;
  readonly seq: number;
  /** Whether the conversation moves to the top of the list even if it did a moment ago. */
  readonly touch?: boolean;
  /** The records, or the JSON of the value, that it stores. */
  readonly lines: readonly Text[];
  readonly tail?: string;
  readonly passages?: readonly string[];
  /** As `metadataColumns` gives them. */
  readonly metadata?: readonly unknown[];
  /** Set if it stores a value. */
  readonly value?: readonly [key: string, name: string];
}

interface Waiting {
  readonly write: Write;
  resolve(applied: boolean): void;
  reject(error: unknown): void;
}

// `updated_at` is indexed. Changing it at most once a second keeps most updates heap-only.
const COMMIT = `
WITH applied AS (
  UPDATE acp_elements.conversations c SET
    revision = w.revision,
    seq = w.seq,
    bytes = c.bytes + w.lines_size,
    updated_at = CASE WHEN w.touch OR (w.lines_size > 0 AND c.updated_at < now() - interval '1s')
      THEN now() ELSE c.updated_at END,
    search_tail = coalesce(w.tail, c.search_tail),
    metadata = coalesce(w.metadata, c.metadata),
    cwd_key = coalesce(w.cwd_key, c.cwd_key),
    prompted = coalesce(w.prompted, c.prompted),
    marked = coalesce(w.marked, c.marked),
    search_title = coalesce(w.title, c.search_title)
  FROM (
    SELECT *, CASE WHEN name_key IS NULL THEN size ELSE 0 END AS lines_size
    FROM unnest($1::bigint[], $2::integer[], $3::uuid[], $4::integer[], $5::bigint[], $6::boolean[],
      $7::text[], $8::text[], $9::text[], $10::boolean[], $11::boolean[], $12::text[], $13::text[],
      $14::text[], $15::integer[], $16::integer[])
      AS w (id, fence, lease, revision, seq, touch, tail, metadata, cwd_key, prompted, marked, title,
        name_key, name, start, size)
  ) w
  WHERE c.id = w.id AND c.fence = w.fence AND c.lease = w.lease AND c.revision < w.revision
  RETURNING c.user_key, w.id, w.fence, w.lease, w.seq, w.lines_size, w.name_key, w.name,
    convert_from(substring($19::bytea, w.start, w.size), 'UTF8') AS text
), records AS (
  INSERT INTO acp_elements.records (conversation, last_seq, fence, lines)
  SELECT id, seq, fence, text FROM applied WHERE lines_size > 0
), vals AS (
  INSERT INTO acp_elements.conversation_values (conversation, name_key, name, json)
  SELECT id, name_key, name, text FROM applied WHERE name_key IS NOT NULL
  ON CONFLICT (conversation, name_key) DO UPDATE SET json = excluded.json
), passages AS (
  INSERT INTO acp_elements.passages (conversation, user_key, passage)
  SELECT id, user_key, passage
  FROM applied JOIN unnest($17::uuid[], $18::text[]) AS p (lease, passage) USING (lease)
)
SELECT lease FROM applied`;

/** All lines go as one binary parameter, which the driver neither escapes nor copies to the heap. */
function parametersOf(writes: readonly Write[]): unknown[] {
  const texts = writes.map(({ lines }) => toBytes(joinLines(lines)).subarray(0, -1));
  let end = 0;
  const rows = writes.map(({ metadata = Array(5), value = Array(2), ...write }, index) => {
    const { id, fence, lease, revision, seq, touch, tail } = write;
    const [start, size] = [end + 1, texts[index]!.length];
    end += size;
    return [id, fence, lease, revision, seq, touch, tail, ...metadata, ...value, start, size];
  });
  return [
    ...rows[0]!.map((_, column) => rows.map((row) => row[column] ?? null)),
    writes.flatMap(({ lease, passages = [] }) => passages.map(() => lease)),
    writes.flatMap(({ passages = [] }) => passages),
    Buffer.concat(texts),
  ];
}

const lengthOf = ({ lines }: Write): number => lines.reduce((sum, { length }) => sum + length, 0);

/** Commits the writes of all of a gateway's conversations together, each fenced by its lease. */
export class GroupCommit {
  readonly #database: Database;
  readonly #waiting: Waiting[] = [];
  #commits = 0;
  #startedAt = -Infinity;
  #scheduled = false;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Resolves with false if the lease has passed on. A lease has one write here at a time. */
  add(write: Write): Promise<boolean> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ write, resolve, reject });
      this.#schedule();
    });
  }

  #schedule(): void {
    if (this.#scheduled || this.#commits >= MAX_COMMITS || this.#waiting.length === 0) return;
    this.#scheduled = true;
    const waitMs = this.#startedAt + SPACING_MS - performance.now();
    if (waitMs > 0) setTimeout(() => void this.#commitNext(), waitMs);
    else setImmediate(() => void this.#commitNext());
  }

  async #commitNext(): Promise<void> {
    let length = 0;
    const last = this.#waiting.findIndex(
      ({ write }) => (length += lengthOf(write)) > MAX_GROUP_LENGTH,
    );
    const group = this.#waiting.splice(0, last < 0 ? Infinity : Math.max(last, 1));
    this.#scheduled = false;
    this.#startedAt = performance.now();
    this.#commits++;
    this.#schedule();
    try {
      const applied = await this.#commit(group.map(({ write }) => write));
      for (const { write, resolve } of group) resolve(applied.has(write.lease));
    } catch (error) {
      for (const { reject } of group) reject(error);
    }
    this.#commits--;
    this.#schedule();
  }

  /** Resolves with the leases whose writes are stored. */
  async #commit(writes: readonly Write[]): Promise<Set<string>> {
    const statement = { name: 'acp-elements-commit', text: COMMIT };
    const rows = await this.#database.query<{ lease: string }>(statement, parametersOf(writes));
    if (rows.length < writes.length) {
      // An earlier attempt may have been committed, and its answer lost with the connection.
      const stored = await this.#database.query<{ lease: string }>(
        `SELECT lease FROM acp_elements.conversations
        JOIN unnest($1::bigint[], $2::uuid[], $3::integer[]) AS w (id, lease, revision)
        USING (id, lease, revision)`,
        (['id', 'lease', 'revision'] as const).map((key) => writes.map((write) => write[key])),
      );
      rows.push(...stored);
    }
    return new Set(rows.map(({ lease }) => lease));
  }
}
