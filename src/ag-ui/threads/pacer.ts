/** Work may take one part in this many of the elapsed time. */
const COST_FACTOR = 10;
/** How far ahead of that rate work may run before it is delayed. */
const BURST_MS = 500;

/**
 * Runs `work` at once while that is cheap, and else keeps it to a tenth of the elapsed time by
 * merging requests. Work whose cost grows with a reply then stays linear over the whole reply.
 */
export class Pacer {
  readonly #work: () => void;
  #nextAt = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(work: () => void) {
    this.#work = work;
  }

  request(): void {
    if (this.#timer) return;
    const waitMs = this.#nextAt - BURST_MS - performance.now();
    if (waitMs > 0) this.#timer = setTimeout(() => this.#run(), waitMs).unref();
    else this.#run();
  }

  #run(): void {
    this.#timer = undefined;
    const start = performance.now();
    this.#work();
    this.#nextAt = Math.max(this.#nextAt, start) + COST_FACTOR * (performance.now() - start);
  }
}
