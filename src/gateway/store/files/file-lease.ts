import type { Text } from '../../heap.js';
import { journalFailed, journalTooNew, sessionNotFound } from '../problems.js';
import type { Metadata, JournalRecord, Lease } from '../types.js';
import { VERSION } from './conversation-files.js';
import type { ConversationFiles } from './conversation-files.js';
import type { Lock } from './locks.js';
import { damageNotice } from './records-file.js';

const METADATA_DAMAGED =
  'The file with its title, folder and settings was damaged, so check those before you go on.';

/** A conversation's files, while their lock is held. */
export class FileLease implements Lease {
  readonly fence: number;
  readonly metadata: Metadata;
  readonly seq: number;
  readonly lost: AbortSignal;
  readonly #files: ConversationFiles;
  readonly #lock: Lock;
  #last: number;

  private constructor(
    files: ConversationFiles,
    lock: Lock,
    { metadata, fence, seq }: Pick<Lease, 'metadata' | 'fence' | 'seq'>,
  ) {
    this.#files = files;
    this.#lock = lock;
    this.lost = lock.lost;
    this.metadata = metadata;
    this.fence = fence;
    this.seq = this.#last = seq;
  }

  static create(files: ConversationFiles, lock: Lock, metadata: Metadata): FileLease {
    files.appendMetadata({ version: VERSION, ...metadata, fence: 1 });
    return new FileLease(files, lock, { metadata, fence: 1, seq: 0 });
  }

  /** Mends damaged metadata as far as the records allow, and adds a notice that says so. */
  static async open(files: ConversationFiles, lock: Lock, sessionId: string): Promise<FileLease> {
    const stored = files.exists ? await files.readMetadata(sessionId) : undefined;
    if (!stored) throw sessionNotFound(sessionId);
    if (stored.version > VERSION) throw journalTooNew(sessionId);
    const { metadata, damaged } = stored;
    const fence = stored.fence + 1;
    let seq = 0;
    for await (const record of files.records(sessionId)) seq = record.seq;
    lock.check();
    if (damaged) {
      files.appendRecords([damageNotice(++seq, sessionId, METADATA_DAMAGED)]);
      files.replaceMetadata({ ...metadata, fence });
    } else files.appendMetadata({ fence });
    return new FileLease(files, lock, { metadata, fence, seq });
  }

  write(records: readonly JournalRecord[], changes?: Partial<Metadata>): Promise<void> {
    return this.#guarded(() => {
      if (records.some(({ seq }, index) => seq !== this.#last + index + 1)) {
        throw new Error('its records are out of order');
      }
      if (changes) this.#files.appendMetadata(changes);
      if (records.length > 0) this.#files.appendRecords(records);
      this.#last += records.length;
    });
  }

  async *read(after = 0): AsyncGenerator<JournalRecord> {
    for await (const record of this.#files.records(this.metadata.sessionId)) {
      if (record.seq > after) yield record;
    }
  }

  put(key: string, json: Text): Promise<void> {
    return this.#guarded(() => this.#files.values.put(key, json));
  }

  async *values(): AsyncGenerator<[key: string, json: Text]> {
    try {
      yield* this.#files.values.read();
    } catch (error) {
      throw journalFailed(error);
    }
  }

  remove(): Promise<void> {
    return this.#guarded(() => {
      this.#files.remove();
      this.#lock.release();
    });
  }

  async release(): Promise<void> {
    try {
      this.#lock.release();
    } catch (error) {
      throw journalFailed(error);
    }
  }

  async #guarded(change: () => void): Promise<void> {
    try {
      this.#lock.check();
      change();
    } catch (error) {
      throw journalFailed(error);
    }
  }
}
