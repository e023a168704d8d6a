import { TURN } from '../../transport/extensions.js';
import type { TurnNotification } from '../../transport/extensions.js';
import type { Journal } from '../store/journal.js';
import type { JournalRecord } from '../store/types.js';
import type { Page } from './page.js';

/** Delivers a conversation's records to one page: each once, and in order. */
export class Feed<Reader extends Page> {
  readonly page: Reader;
  /** Whether records go out as they come. Until then they wait in the journal. */
  live = false;
  stopped = false;
  /** Records that arrive while the journal is being read. */
  #backlog: JournalRecord[] | undefined;

  constructor(page: Reader) {
    this.page = page;
  }

  push(record: JournalRecord, waitedMs: number): void {
    if (this.live) this.#send(record, false, waitedMs);
    else this.#backlog?.push(record);
  }

  /** Sends the records above `after`, then calls `caughtUp` before any other can come between. */
  async replay(journal: Journal, after: number, caughtUp: () => void): Promise<void> {
    const last = journal.seq;
    const from = after > last ? 0 : after;
    const backlog: JournalRecord[] = (this.#backlog = []);
    for await (const record of from < last ? journal.read(from) : []) {
      if (this.stopped || record.seq > last) break;
      this.#send(record, true);
      await this.page.congestion();
    }
    if (this.stopped) return;
    for (const record of backlog) this.#send(record, true);
    this.#backlog = undefined;
    this.live = true;
    caughtUp();
  }

  #send(record: JournalRecord, replayed: boolean, waitedMs = 0): void {
    if (record.method !== TURN) return this.page.sendUpdate(record.line, waitedMs);
    if (this.page.instance !== undefined) return this.page.send(record.line);
    const turn = record.params as TurnNotification;
    if (!replayed || turn.phase !== 'start') return;
    for (const content of turn.prompt) {
      const update = { sessionUpdate: 'user_message_chunk', content, messageId: turn.promptId };
      this.page.peer.notify('session/update', { sessionId: turn.sessionId, update });
    }
  }
}
