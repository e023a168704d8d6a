import type { ConversationStatus, TurnNotification } from '../../transport/extensions.js';
import type { Journal } from '../store/journal.js';

/** Keeps a conversation's status in its metadata, where any gateway can list it. */
export class StatusKeeper {
  readonly #journal: Journal;
  readonly #stored: () => void;
  #isRunning = false;
  #questions = 0;
  #isUnread: boolean;

  /** `stored` is called once the store has a change. */
  constructor(journal: Journal, stored: () => void) {
    this.#journal = journal;
    this.#stored = stored;
    // Any other status belongs to a turn that ended with its gateway.
    this.#isUnread = Boolean(journal.metadata.status);
  }

  /** `isSeen`: the page that holds the conversation will not report reading it. */
  turnChanged(turn: TurnNotification, isSeen: boolean): void {
    const wasStopped = turn.phase === 'end' && turn.stopReason === 'cancelled';
    this.#isRunning = turn.phase === 'start';
    this.#isUnread = !this.#isRunning && !isSeen && !wasStopped;
    this.#note();
  }

  /** A permission request or a form waits for the user until `answer` settles. */
  async asking(answer: Promise<unknown>): Promise<void> {
    this.#questions++;
    this.#note();
    await answer.catch(() => {});
    this.#questions--;
    this.#note();
  }

  read(): void {
    this.#isUnread = false;
    this.#note();
  }

  #note(): void {
    const live: ConversationStatus = this.#questions > 0 ? 'needs-user' : 'running';
    const status = this.#isRunning ? live : this.#isUnread ? 'unread' : null;
    if (status === (this.#journal.metadata.status ?? null)) return;
    this.#journal.note({ status });
    void this.#journal.pending()?.then(this.#stored);
  }
}
