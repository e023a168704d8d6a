import { BATCH } from '../../transport/extensions.js';

/** Far less than a frame, so no reader sees it. */
const HOLD_MS = 4;
/** A page takes a batch in one task, which must stay short. */
const MOST_CHARACTERS = 32 * 1024;

/** Joins the updates of one moment into one message. A browser spends a task on each message. */
export class UpdateBatch {
  readonly #send: (text: string) => void;
  #lines: string[] = [];
  #characters = 0;
  #timer: NodeJS.Timeout | undefined;
  /** It goes out at the end of this task, in which the other updates of the same commit follow. */
  #isDue = false;

  constructor(send: (text: string) => void) {
    this.#send = send;
  }

  /** Takes a whole notification, as JSON. The time that it waited for the store counts as held. */
  add(line: string, waitedMs: number): void {
    if (this.#characters + line.length > MOST_CHARACTERS) this.flush();
    this.#lines.push(line);
    this.#characters += line.length;
    const holdMs = Math.round(HOLD_MS - waitedMs);
    if (holdMs >= 1) this.#timer ??= setTimeout(() => this.flush(), holdMs);
    else if (!this.#isDue) process.nextTick(() => this.flush());
    this.#isDue ||= holdMs < 1;
  }

  /** Call it before any other message is sent, to keep the order. */
  flush(): void {
    const lines = this.#lines;
    clearTimeout(this.#timer);
    this.#lines = [];
    this.#characters = 0;
    this.#timer = undefined;
    this.#isDue = false;
    if (lines.length > 1) {
      this.#send(`{"jsonrpc":"2.0","method":"${BATCH}","params":{"messages":[${lines.join()}]}}`);
    } else if (lines[0]) this.#send(lines[0]);
  }
}
