import { HEAP_BYTES, heapSize } from '../../gateway/heap.js';

/** Stopping a holder that has less than this part of the budget would help too little. */
const LEAST_SHARE = 0.01;

export interface Holder {
  readonly inUse: boolean;
  /** Lets go of what it holds. */
  evict(): void;
}

/** Bounds the memory that all threads hold together. Idle ones go first, and of those the largest. */
export class MemoryBudget {
  readonly #limit: number;
  readonly #held = new Map<Holder, number>();
  #total = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  add(holder: Holder, bytes: number): void {
    this.#held.set(holder, (this.#held.get(holder) ?? 0) + bytes);
    this.#total += bytes;
    while (this.#total > this.#limit) {
      const all = [...this.#held].sort(([, a], [, b]) => b - a);
      const idle = all.find(([{ inUse }, held]) => !inUse && held >= LEAST_SHARE * this.#limit);
      const [evicted] = idle ?? all[0]!;
      this.free(evicted);
      evicted.evict();
    }
  }

  free(holder: Holder): void {
    this.#total -= this.#held.get(holder) ?? 0;
    this.#held.delete(holder);
  }
}

/** One for the process, as the heap is. */
export const threadMemory = new MemoryBudget(HEAP_BYTES / 3);

/** What an entry of the timeline costs beside its text, with its records in the translation. */
const BYTES_PER_ENTRY = 400;
/** A text is held as it came, joined to its message, and as an event. */
const COPIES = 3;

/** Returns a function that estimates how much of the heap each message of one connection will keep. */
export function heapEstimator(): (message: object) => number {
  let last: string | undefined;
  return (message) => {
    const { update = message } = Object(Reflect.get(message, 'params'));
    const { sessionUpdate, messageId, content } = Object(update);
    const kind = JSON.stringify([sessionUpdate, messageId]);
    const joinsEntry = kind === last && kind.includes('_chunk"');
    last = kind;
    if (joinsEntry && content?.type === 'text') return COPIES * heapSize(content.text);
    return COPIES * heapSize(update) + BYTES_PER_ENTRY;
  };
}
