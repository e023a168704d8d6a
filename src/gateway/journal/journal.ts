import { rmSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import type { SessionConfigOption, SessionModeState } from '@agentclientprotocol/sdk';
import { META, ownMeta } from '../../transport/extensions.js';
import type { RecordMeta } from '../../transport/extensions.js';
import { LogFile } from './log-file.js';

export const JOURNAL_VERSION = 1;
export const FACTS_ENDING = '.facts.jsonl';

/** What is known of a conversation without reading its records. */
export interface Facts {
  version: number;
  sessionId: string;
  /** It differs when the agent gave an id that was taken, or had to open the session anew. */
  agentSessionId: string;
  cwd: string;
  prompted?: boolean;
  title?: string;
  modes?: SessionModeState | null;
  configOptions?: SessionConfigOption[] | null;
}

/** A numbered notification, as clients get it. */
export interface JournalRecord {
  seq: number;
  method: string;
  params: Record<string, unknown>;
  line: string;
}

type Notification = Pick<JournalRecord, 'method' | 'params'> & { jsonrpc: '2.0' };

/** One conversation on disk: a file of records, and a short one of changes to its facts. */
export class Journal {
  facts = {} as Facts;
  /** The number of the last record that was written or read. */
  seq = 0;
  readonly #facts: LogFile<Partial<Facts>>;
  readonly #records: LogFile<Notification>;

  /** `stem` is the path of both files, without their endings. */
  constructor(stem: string) {
    this.#facts = new LogFile(stem + FACTS_ENDING);
    this.#records = new LogFile(`${stem}.jsonl`);
  }

  async readFacts(): Promise<Partial<Facts>> {
    for await (const { entry } of this.#facts.read()) Object.assign(this.facts, entry);
    return this.facts;
  }

  note(changes: Partial<Facts>): void {
    const changed = Object.entries(changes).filter(
      ([key, value]) => JSON.stringify(value) !== JSON.stringify(this.facts[key as keyof Facts]),
    );
    if (changed.length === 0) return;
    this.#facts.append(Object.fromEntries(changed));
    this.#facts.close();
    Object.assign(this.facts, changes);
  }

  append(method: string, given: object): JournalRecord {
    const seq = this.seq + 1;
    const { _meta } = given as { _meta?: object };
    const params = { ...given, _meta: { ..._meta, [META]: { seq } satisfies RecordMeta } };
    const line = this.#records.append({ jsonrpc: '2.0', method, params });
    this.seq = seq;
    return { seq, method, params, line };
  }

  async *read(): AsyncGenerator<JournalRecord> {
    for await (const { entry, line } of this.#records.read()) {
      const seq = ownMeta<RecordMeta>(entry.params)?.seq;
      if (seq === undefined) continue;
      this.seq = Math.max(this.seq, seq);
      yield { seq, method: entry.method, params: entry.params, line };
    }
  }

  async updatedAt(): Promise<Date> {
    const stats = await stat(this.#records.path).catch(() => stat(this.#facts.path));
    return stats.mtime;
  }

  /** Frees the open file until the next record. */
  rest(): void {
    this.#records.close();
  }

  remove(): void {
    this.rest();
    for (const { path } of [this.#records, this.#facts]) rmSync(path, { force: true });
  }
}
