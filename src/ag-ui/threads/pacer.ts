/** Work may take one part in this many of the elapsed time. */
const COST_FACTOR = 10;
/** How far ahead of that rate work may run before it is delayed. */
const BURST_MS = 500;
/** Large copies cause long garbage collections, which the time of the work does not show. */
const COPIED_PER_MS = 1000;

/**
 * Runs `work` at once while that is cheap, and else keeps it to a tenth of the elapsed time by
 * merging requests. Work whose cost grows with a reply then stays linear over the whole reply.
 */
export class Pacer {
  readonly #work: () => number;
  #nextAt = 0;
  #timer: NodeJS.Timeout | undefined;

  /** `work` returns how many characters it has copied. */
  constructor(work: () => number) {
    this.#work = work;
  }

  request(): void {
    if (this.#timer) return;
    const waitMs = this.#nextAt - BURST_MS - performance.now();
    if (waitMs > 0) this.#timer = setTimeout(() => this.#run(), waitMs).unref();
    else this.#run();
  }

  /** Drops a request that waits, and makes the next one run at once. */
  reset(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#nextAt = 0;
  }

  #run(): void {
    this.#timer = undefined;
    const start = performance.now();
    const copyMs = this.#work() / COPIED_PER_MS;
    const costMs = Math.max(copyMs, COST_FACTOR * (performance.now() - start));
    this.#nextAt = Math.max(this.#nextAt, start) + costMs;
  }
}
