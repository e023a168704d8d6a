/** Work may take one part in this many of the elapsed time. */
const COST_FACTOR = 10;
/** How far ahead of that rate work may run before it is delayed. */
const BURST_MS = 500;
/** Large copies cause long garbage collections, which the time of the work does not show. */
const COPIED_PER_MS = 1000;
/** Merging saves none of an event's cost. If that counted, each wait would make the next one longer. */
const EVENT_MS = 0.05;

/** What one run of the work has done. */
interface Done {
  readonly copiedCharacters: number;
  readonly events: number;
}

/**
 * Runs `work` at once while that is cheap, and else keeps it to a tenth of the elapsed time by
 * merging requests. Work whose cost grows with a reply then stays linear over the whole reply.
 */
export class Pacer {
  readonly #work: () => Done;
  #nextAt = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(work: () => Done) {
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
    const { copiedCharacters, events } = this.#work();
    const overheadMs = performance.now() - start - events * EVENT_MS;
    const costMs = Math.max(copiedCharacters / COPIED_PER_MS, COST_FACTOR * overheadMs);
    this.#nextAt = Math.max(this.#nextAt, start) + costMs;
  }
}
