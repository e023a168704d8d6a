/** An amount that may be used in each period. A period starts with its first use. */
export class Quota {
  /** True after the first `take` of a period that failed, and until the next. */
  justExceeded = false;
  readonly #limit: number;
  readonly #periodMs: number;
  #used = 0;
  #periodEnd = 0;

  constructor(limit: number, periodMs = 60_000) {
    this.#limit = limit;
    this.#periodMs = periodMs;
  }

  get left(): number {
    return performance.now() < this.#periodEnd ? this.#limit - this.#used : this.#limit;
  }

  /** Counts `amount`, and returns whether it is within the limit. */
  take(amount = 1): boolean {
    const now = performance.now();
    if (now >= this.#periodEnd) [this.#used, this.#periodEnd] = [0, now + this.#periodMs];
    const before = this.#used;
    this.#used += amount;
    this.justExceeded = before <= this.#limit && this.#used > this.#limit;
    return this.#used <= this.#limit;
  }
}
