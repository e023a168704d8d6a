/** Stopping a holder that has less than this part of the budget would help too little. */
const LEAST_SHARE = 0.01;

export interface Holder {
  readonly inUse: boolean;
  /** Lets go of what it holds. */
  evict(): void;
}

/** Bounds the memory that its holders take together. Idle ones go first, and of those the largest. */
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

  /** Gives back all that it holds, or at most `bytes`. */
  free(holder: Holder, bytes = Infinity): void {
    const held = this.#held.get(holder) ?? 0;
    this.#total -= Math.min(held, bytes);
    if (held > bytes) this.#held.set(holder, held - bytes);
    else this.#held.delete(holder);
  }
}
