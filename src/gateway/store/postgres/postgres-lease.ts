import { ownMeta, TURN } from '../../../transport/extensions.js';
import type { RecordMeta } from '../../../transport/extensions.js';
import type { Text } from '../../heap.js';
import { readLines } from '../../lines.js';
import { TimeSlicer } from '../../time-slices.js';
import { journalFailed, leaseLost } from '../problems.js';
import { compact } from '../records.js';
import type { Metadata, JournalRecord, Lease } from '../types.js';
import { metadataColumns, keyOf, toPassages } from './columns.js';
import type { Database } from './database.js';
import type { GroupCommit, Write } from './group-commit.js';

const PAGE_ROWS = 2000;
const PAGE_BYTES = 1024 * 1024;

/** The columns of a conversation that a lease starts from. */
export const LEASE_COLUMNS = 'id, fence, lease, seq, metadata, search_tail';

export interface LeaseRow {
  readonly id: string;
  readonly fence: number;
  /** Random, and chosen by the gateway, so that it can ask again for a lease that it was granted. */
  readonly lease: string;
  readonly seq: string;
  readonly metadata: string;
  readonly search_tail: string;
}

/** The text is outside the heap while the rows before it are taken. */
type TextRow = Record<string, unknown> & { text: Buffer };

function parseRecord(bytes: Buffer): JournalRecord {
  const line = bytes.toString();
  const { method, params } = JSON.parse(line) as JournalRecord;
  return compact({ seq: ownMeta<RecordMeta>(params)!.seq, method, params, line });
}

/** A conversation's rows, while this gateway is their owner. */
export class PostgresLease implements Lease {
  readonly fence: number;
  readonly metadata: Metadata;
  readonly seq: number;
  readonly #lost = new AbortController();
  readonly lost = this.#lost.signal;
  readonly #row: LeaseRow;
  readonly #database: Database;
  readonly #commits: GroupCommit;
  readonly #onEnd: () => void;
  #stored: { seq: number; metadata: Metadata; tail: string };
  #revision = 0;
  #removing = false;

  constructor(row: LeaseRow, database: Database, commits: GroupCommit, onEnd: () => void) {
    this.#row = row;
    this.#database = database;
    this.#commits = commits;
    this.#onEnd = onEnd;
    this.fence = row.fence;
    this.metadata = JSON.parse(row.metadata) as Metadata;
    this.seq = Number(row.seq);
    this.#stored = { seq: this.seq, metadata: this.metadata, tail: row.search_tail };
  }

  async write(records: readonly JournalRecord[], changes?: Partial<Metadata>): Promise<void> {
    const before = this.#stored;
    if (records.some(({ seq }, index) => seq !== before.seq + index + 1)) {
      throw journalFailed(new Error('its records are out of order'));
    }
    const marksTurn = records.some(({ method }) => method === TURN);
    const { passages, tail } = toPassages(before.tail, records, marksTurn);
    const seq = before.seq + records.length;
    const metadata = { ...before.metadata, ...changes };
    await this.#commit({
      seq,
      touch: marksTurn,
      lines: records.map(({ line }) => line),
      tail,
      passages,
      metadata: changes && metadataColumns(metadata),
    });
    this.#stored = { seq, metadata, tail };
  }

  put(key: string, json: Text): Promise<void> {
    return this.#commit({
      seq: this.#stored.seq,
      value: [keyOf(key), JSON.stringify(key)],
      lines: [json],
    });
  }

  async *read(after = 0): AsyncGenerator<JournalRecord> {
    const slicer = new TimeSlicer();
    for await (const { text } of this.#rows('records', 'last_seq', 'lines', after)) {
      for await (const line of readLines([text])) {
        await slicer.step();
        const record = parseRecord(line);
        if (record.seq > after) yield record;
      }
    }
  }

  async *values(): AsyncGenerator<[key: string, json: Text]> {
    for await (const row of this.#rows('conversation_values', 'name_key', 'json', '')) {
      yield [JSON.parse(row.name as string) as string, row.text];
    }
  }

  async remove(): Promise<void> {
    const { id, lease } = this.#row;
    this.#removing = true;
    const [row] = await this.#database.query<{ removed: boolean }>(
      `WITH removed AS (DELETE FROM acp_elements.conversations WHERE id = $1 AND lease = $2 RETURNING id)
      SELECT EXISTS (SELECT FROM removed) AS removed FROM acp_elements.conversations WHERE id = $1`,
      [id, lease],
    );
    if (row && !row.removed) throw leaseLost();
    this.#onEnd();
  }

  async release(): Promise<void> {
    const { id, lease } = this.#row;
    this.#onEnd();
    await this.#database.query(
      'UPDATE acp_elements.conversations SET owner = NULL, lease = NULL WHERE id = $1 AND lease = $2',
      [id, lease],
    );
  }

  /** The store has found that it is no longer the owner. */
  revoke(): void {
    this.#onEnd();
    if (!this.#removing) this.#lost.abort(leaseLost());
  }

  async #commit(change: Omit<Write, 'id' | 'fence' | 'lease' | 'revision'>): Promise<void> {
    const { id, fence, lease } = this.#row;
    const revision = ++this.#revision;
    if (!(await this.#commits.add({ ...change, id, fence, lease, revision }))) throw leaseLost();
  }

  /** Its rows of `table` in the order of `key`, fetched in pages of a bounded size of `text`. */
  async *#rows(table: string, key: string, text: string, after: unknown): AsyncGenerator<TextRow> {
    const toTextRow = ({ [text]: content, ...row }: Record<string, string>): TextRow => ({
      ...row,
      text: Buffer.from(content!),
    });
    const sql = `SELECT * FROM (
      SELECT *, sum(octet_length(${text})) OVER (ORDER BY ${key}) - octet_length(${text}) AS before
      FROM acp_elements.${table} WHERE conversation = $1 AND ${key} > $2
      ORDER BY ${key} LIMIT ${PAGE_ROWS}
    ) page WHERE before < ${PAGE_BYTES} ORDER BY ${key}`;
    for (;;) {
      const rows = await this.#database
        .query<Record<string, string>>(sql, [this.#row.id, after])
        .then((found) => found.map(toTextRow));
      if (rows.length === 0) return;
      yield* rows;
      after = rows.at(-1)![key];
    }
  }
}
