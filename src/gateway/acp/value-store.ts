import { z } from 'zod';
import { SAVED } from '../../transport/saved.js';
import { ProblemError } from '../../transport/problem.js';
import type { SavedValue } from '../../transport/saved.js';
import { heapSize, type Text } from '../heap.js';
import type { ConversationMemory } from '../request-memory.js';
import type { Journal } from '../store/journal.js';
import type { Page } from './page.js';

const VERSION = 1;
const MAX_KEYS = 20_000;
const MAX_MIB = 512;

const Stored = z.object({
  version: z.literal(VERSION),
  revision: z.int().min(1),
  /** The instance of the client that wrote it. */
  by: z.string().optional(),
  value: z.unknown(),
});
type Stored = z.output<typeof Stored>;

const conversationFull = (): ProblemError =>
  new ProblemError({
    code: 'conversation-full',
    message: `The conversation is at its limit of ${MAX_KEYS} saved values, or of ${MAX_MIB} MiB in them.`,
    remedy: 'Start a new conversation.',
  });

/** Undefined for a damaged value. The page shows that its App is gone. */
function parseStored(json: string): Stored | undefined {
  try {
    return Stored.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}

/** Stores a conversation's values, and brings them to the page that holds it. */
export class ValueStore {
  /** The revision of the last write. */
  revision = 0;
  readonly #journal: Journal;
  readonly #memory: ConversationMemory;
  readonly #holder: () => Page | undefined;
  readonly #lengths = new Map<string, number>();
  #length = 0;

  constructor(journal: Journal, memory: ConversationMemory, holder: () => Page | undefined) {
    this.#journal = journal;
    this.#memory = memory;
    this.#holder = holder;
  }

  /** Reads what is stored, and calls `found` with each value. */
  async restore(found: (key: string, value: unknown) => void): Promise<void> {
    const take = (key: string, text: Text): void => {
      const json = String(text);
      const stored = parseStored(json);
      if (!stored) return;
      this.revision = Math.max(this.revision, stored.revision);
      this.#count(key, json.length);
      found(key, stored.value);
    };
    for await (const [key, json] of this.#journal.values()) take(key, json);
  }

  /**
   * Throws if there is no room, or else resolves once the value is stored. `writer` is the page that
   * has it already, and `spend` gets the bytes that it adds.
   */
  set(key: string, value: unknown, writer?: Page, spend?: (bytes: number) => void): Promise<void> {
    const stored: Stored = {
      version: VERSION,
      revision: this.revision + 1,
      by: writer?.instance,
      value,
    };
    const json = JSON.stringify(stored);
    const before = this.#lengths.get(key);
    const tooMany = before === undefined && this.#lengths.size >= MAX_KEYS;
    if (tooMany || this.#length + json.length - (before ?? 0) > MAX_MIB * 2 ** 20) {
      throw conversationFull();
    }
    spend?.(json.length - (before ?? 0));
    this.#count(key, json.length);
    this.revision++;
    this.#journal.put(key, json);
    return this.#journal.flush().then(() => this.#send(this.#holder(), key, stored));
  }

  /** Sends the holder what was written after the revision that it has. Resolves with the one that it then has. */
  async replay(page: Page, known: number | undefined): Promise<number> {
    const { revision } = this;
    if (!page.takesValues || revision === (known ?? 0)) return revision;
    await this.#journal.flush();
    const offer = (key: string, json: Text): void => {
      const stored = parseStored(String(json));
      if (stored && (known === undefined || known > revision || stored.revision > known)) {
        // A client that starts from nothing has forgotten its own writes too.
        this.#send(page, key, known === undefined ? { ...stored, by: undefined } : stored);
      }
    };
    for await (const [key, json] of this.#journal.values()) {
      if (page !== this.#holder()) break;
      offer(key, json);
      await page.congestion();
    }
    return revision;
  }

  #send(page: Page | undefined, key: string, { by, value, revision }: Stored): void {
    if (!page?.takesValues || (by !== undefined && by === page.instance)) return;
    const { sessionId } = this.#journal.metadata;
    page.tell(SAVED, { sessionId, key, value, revision } satisfies SavedValue);
  }

  /** Throws if its user has no memory for another key. */
  #count(key: string, length: number): void {
    if (!this.#lengths.has(key))
      this.#memory.claim('keys', this.#memory.sizeOf('keys') + heapSize([key]));
    this.#length += length - (this.#lengths.get(key) ?? 0);
    this.#lengths.set(key, length);
  }
}
