/** Allows `count` events in any span of `spanMs`. Refused events do not count. */
export class RateLimit {
  readonly #count: number;
  readonly #spanMs: number;
  /** A ring of the times of the last allowed events. */
  readonly #times: number[] = [];
  #oldest = 0;

  constructor(count: number, spanMs: number) {
    this.#count = count;
    this.#spanMs = spanMs;
  }

  take(now: number = performance.now()): boolean {
    if (this.#count < 1 || now - (this.#times[this.#oldest] ?? -Infinity) < this.#spanMs) {
      return false;
    }
    this.#times[this.#oldest] = now;
    this.#oldest = (this.#oldest + 1) % Math.floor(this.#count);
    return true;
  }
}
