const VERSION = 1;

/** What brings a reloaded page back to its conversation. */
export interface Remembered {
  connectionId?: string;
  /** The agent that the user picked. */
  agent?: string;
  sessionId?: string;
  draft?: string;
}

/** The keys of the elements that are in the page now. */
const claimed = new Set<string>();

/** One element's record. Where storage is off or refused, it lasts as long as the element. */
export class Memory {
  record: Remembered = {};
  readonly #persist: () => string | undefined;
  #scope?: string;
  #key?: string;

  constructor(persist: () => string | undefined) {
    this.#persist = persist;
  }

  /** Takes the first record under `scope` that no other element holds. */
  claim(scope: string): void {
    if (this.#key && scope === this.#scope) return;
    this.release();
    let index = 0;
    while (claimed.has((this.#key = `acp-elements:${scope}:${index}`))) index++;
    claimed.add(this.#key);
    if (scope === this.#scope) return this.save({});
    this.#scope = scope;
    this.record = {};
    this.#use((storage, key) => {
      const { version, ...fields } = JSON.parse(storage.getItem(key) ?? '{}') as Remembered & {
        version?: number;
      };
      const sound = Object.values(fields).every((value) => typeof value === 'string');
      if (version === VERSION && sound) this.record = fields;
    });
  }

  /** Leaves the stored record to the next element, such as the one that a framework mounts in our place. */
  release(): void {
    if (this.#key) claimed.delete(this.#key);
    this.#key = undefined;
  }

  save(changes: Remembered): void {
    this.record = { ...this.record, ...changes };
    this.#use((storage, key) =>
      storage.setItem(key, JSON.stringify({ version: VERSION, ...this.record })),
    );
  }

  #use(action: (storage: Storage, key: string) => void): void {
    const persist = this.#persist() ?? 'tab';
    if (!this.#key || (persist !== 'tab' && persist !== 'local')) return;
    try {
      action(persist === 'local' ? localStorage : sessionStorage, this.#key);
    } catch {
      // Storage that is refused, full or damaged costs only the return after a reload.
    }
  }
}
