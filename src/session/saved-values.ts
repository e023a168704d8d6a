import type { SavedValue } from '../transport/saved.js';
import { Listeners } from '../transport/store.js';

/** An App can save in every frame. Beyond this many writes on their way, only the latest waits. */
const MAX_IN_FLIGHT = 2;

interface Write {
  readonly value: unknown;
  state: 'waiting' | 'sent' | 'refused';
}

export interface SavedChange {
  readonly key: string;
  readonly value: unknown;
  /** What the gateway had before, as far as this client knew. */
  readonly before: unknown;
}

/** Resolves with undefined if the connection closes first. */
type Send = (key: string, value: unknown) => Promise<unknown>;

/** @internal A session's copy of the values that a gateway keeps with its conversation. */
export class SavedValues {
  /** Whether the other end keeps values. */
  enabled = false;
  /** Every value of another writer up to this revision is here. Undefined before the first load. */
  revision: number | undefined;
  /** What another writer has changed. It replaces a write from here that the gateway has not taken. */
  readonly changes = new Listeners<SavedChange>();
  /** The key of each write that the gateway has stored or refused. */
  readonly answers = new Listeners<string>();
  /** What the gateway is known to have. */
  readonly stored = new Map<string, unknown>();
  readonly #send: Send;
  readonly #writes = new Map<string, Write>();
  readonly #inFlight = new Map<string, number>();
  /** Those that come during a load take effect at its end, with the transcript that they refer to. */
  readonly #incoming = new Map<string, SavedValue>();
  #attached = false;

  constructor(send: Send) {
    this.#send = send;
  }

  /** Undefined once the gateway has the latest value. */
  stateOf(key: string): Write['state'] | undefined {
    return this.#writes.get(key)?.state;
  }

  set(key: string, value: unknown): void {
    this.#writes.set(key, { value, state: 'waiting' });
    this.#flush(key, MAX_IN_FLIGHT);
  }

  /** Sends every write that waits, for a page that is about to go. */
  flush(): void {
    for (const key of this.#writes.keys()) this.#flush(key, Infinity);
  }

  receive(saved: SavedValue): void {
    const { key, value, revision } = saved;
    if (!this.#attached) {
      if (revision > (this.#incoming.get(key)?.revision ?? 0)) this.#incoming.set(key, saved);
      return;
    }
    const before = this.stored.get(key);
    this.revision = Math.max(this.revision ?? 0, revision);
    this.stored.set(key, value);
    this.#writes.delete(key);
    this.changes.emit({ key, value, before });
  }

  /** `revision` is undefined if the other end keeps no values. */
  attach(revision: number | undefined): void {
    this.#attached = this.enabled = revision !== undefined;
    this.revision = revision;
    for (const write of this.#writes.values()) write.state = 'waiting';
    for (const saved of this.#incoming.values()) this.receive(saved);
    this.#incoming.clear();
    // After a prompt that is sent again, so that the gateway never has the queue without it.
    queueMicrotask(() => this.flush());
  }

  detach(): void {
    this.#attached = false;
  }

  #flush(key: string, most: number): void {
    const write = this.#writes.get(key);
    const inFlight = this.#inFlight.get(key) ?? 0;
    if (!this.#attached || write?.state !== 'waiting' || inFlight >= most) return;
    write.state = 'sent';
    this.#inFlight.set(key, inFlight + 1);
    void this.#write(key, write).then(() => {
      this.#inFlight.set(key, this.#inFlight.get(key)! - 1);
      this.#flush(key, MAX_IN_FLIGHT);
    });
  }

  async #write(key: string, write: Write): Promise<void> {
    try {
      if (!(await this.#send(key, write.value))) return;
      this.stored.set(key, write.value);
      if (this.#writes.get(key) === write) this.#writes.delete(key);
    } catch {
      // The writer sees this state, warns the user and keeps the value in the browser.
      if (this.#attached) write.state = 'refused';
    }
    this.answers.emit(key);
  }
}
