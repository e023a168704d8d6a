import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ProblemError } from '../../transport/problem.js';
import { offHeap, type Text } from '../heap.js';
import { journalFailed, sessionNotFound } from './problems.js';
import { toRecord } from './records.js';
import type { Metadata, JournalRecord, Lease } from './types.js';

/** Above this many unwritten characters, the agent is not read until the store has caught up. */
const MAX_PENDING = 1024 * 1024;

export interface JournalListener {
  /** Called before `metadata` takes these changes. It refuses them by throwing. */
  changing(changes: Partial<Metadata>): void;
  /** Called for each record in order, once the store has it, with how long its batch has waited. */
  stored(record: JournalRecord, waitedMs: number): void;
  /** Called once. Nothing is written afterwards. */
  failed(reason: ProblemError): void;
}

interface Batch {
  readonly openedAt: number;
  readonly records: JournalRecord[];
  readonly values: Map<string, Text>;
  changes?: Partial<Metadata>;
  characters: number;
}

/** Writes one conversation through its lease: takes changes at once, and stores them in batches. */
export class Journal {
  /** With the changes that are not stored yet. */
  readonly metadata: Metadata;
  /** The number of the last record that is stored. */
  seq: number;
  failure: ProblemError | undefined;
  readonly #lease: Lease;
  readonly #listener: JournalListener;
  #lastNumber: number;
  /** The batch that still takes changes. */
  #batch: Batch | undefined;
  #writing: Promise<void> | undefined;
  #ended: Promise<void> | undefined;

  constructor(lease: Lease, listener: JournalListener) {
    this.#lease = lease;
    this.#listener = listener;
    this.metadata = { ...lease.metadata };
    this.seq = this.#lastNumber = lease.seq;
    lease.lost.addEventListener('abort', () => this.#fail(lease.lost.reason));
  }

  append(method: string, params: object): void {
    const record = toRecord(this.#lastNumber + 1, method, params);
    const batch = this.#openBatch();
    if (!batch) return;
    this.#lastNumber++;
    batch.records.push(record);
    batch.characters += record.line.length;
  }

  note(changes: Partial<Metadata>): void {
    const changed = Object.entries(changes).filter(
      ([key, value]) =>
        JSON.stringify(value) !== JSON.stringify(this.metadata[key as keyof Metadata]),
    );
    if (changed.length === 0 || this.failure || this.#ended) return;
    this.#listener.changing(changes);
    const batch = this.#openBatch()!;
    batch.changes = { ...batch.changes, ...Object.fromEntries(changed) };
    Object.assign(this.metadata, changes);
  }

  /** Sets a value. Of several for one key in a batch, only the last is written. */
  put(key: string, json: string): void {
    const batch = this.#openBatch();
    if (!batch) return;
    const text = offHeap(json);
    batch.characters += text.length - (batch.values.get(key)?.length ?? 0);
    batch.values.set(key, text);
  }

  values(): AsyncIterable<[key: string, json: Text]> {
    return this.#lease.values();
  }

  /** While changes wait: resolves when those made so far are stored, or have failed. */
  pending(): Promise<void> | undefined {
    return this.#writing;
  }

  /** Resolves when the changes made so far are stored, and rejects if they cannot be. */
  async flush(): Promise<void> {
    await this.#writing;
    if (this.failure) throw this.failure;
  }

  /** As {@link pending}, but only while the store is far behind. */
  congestion(): Promise<void> | undefined {
    return this.#batch && this.#batch.characters > MAX_PENDING ? this.#writing : undefined;
  }

  read(after?: number): AsyncIterable<JournalRecord> {
    return this.#lease.read(after);
  }

  /** Stores what waits, and gives up the lease. */
  close(): Promise<void> {
    return this.#end(() => this.#lease.release());
  }

  async remove(): Promise<void> {
    await this.#end(() => this.#lease.remove().finally(() => this.#lease.release()));
    this.failure ??= sessionNotFound(this.metadata.sessionId);
  }

  #end(last: () => Promise<void>): Promise<void> {
    return (this.#ended ??= Promise.resolve(this.#writing).then(last));
  }

  #openBatch(): Batch | undefined {
    if (this.failure || this.#ended) return undefined;
    if (this.#batch) return this.#batch;
    const openedAt = performance.now();
    const batch: Batch = (this.#batch = {
      openedAt,
      records: [],
      values: new Map(),
      characters: 0,
    });
    // Waiting for the event loop joins all the messages of one read from the agent.
    const writing = (this.#writing ?? nextTurn()).then(async () => {
      await this.#write(batch).catch((error: unknown) => this.#fail(error));
      if (this.#writing === writing) this.#writing = undefined;
    });
    this.#writing = writing;
    return batch;
  }

  async #write({ openedAt, records, values, changes }: Batch): Promise<void> {
    this.#batch = undefined;
    if (this.failure) return;
    for (const [key, json] of values) await this.#lease.put(key, json);
    if (records.length > 0 || changes) await this.#lease.write(records, changes);
    const waitedMs = performance.now() - openedAt;
    for (const record of records) {
      this.seq = record.seq;
      this.#listener.stored(record, waitedMs);
    }
  }

  #fail(error: unknown): void {
    if (this.failure) return;
    this.failure = journalFailed(error);
    this.#listener.failed(this.failure);
  }
}
