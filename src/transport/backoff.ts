/** Exponential backoff with jitter, so that clients that failed together do not retry together. */
export class Backoff {
  readonly #firstMs: number;
  readonly #longestMs: number;
  #nextMs: number;
  #connectedAt = Infinity;

  constructor(firstMs: number, longestMs: number) {
    this.#firstMs = this.#nextMs = firstMs;
    this.#longestMs = longestMs;
  }

  /** Marks a success. If it lasts longer than the longest pause, the pauses start over. */
  connected(): void {
    this.#connectedAt = Date.now();
  }

  /** The pause before the next attempt, in milliseconds. */
  next(): number {
    if (Date.now() - this.#connectedAt > this.#longestMs) this.#nextMs = this.#firstMs;
    this.#connectedAt = Infinity;
    const pauseMs = this.#nextMs;
    this.#nextMs = Math.min(pauseMs * 2, this.#longestMs);
    return pauseMs * (0.5 + Math.random() / 2);
  }
}
