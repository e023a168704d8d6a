// Shares the event loop, so that one user's burst of work does not hold up the others' messages.
import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 0.5;
/** Those who wait get at least this much time for each unit that other work takes. */
const LEAST_SHARE = 0.25;

const waiting: (() => void)[] = [];
let isServing = false;

async function serve(): Promise<void> {
  isServing = true;
  while (waiting.length > 0) {
    const left = performance.now();
    await setImmediate();
    const start = performance.now();
    const end = start + Math.max(SLICE_MS, LEAST_SHARE * (start - left));
    for (let count = waiting.length; count > 0; count--) {
      waiting.shift()!();
      // A tick comes after all the promise callbacks that this has set off.
      await new Promise((resolve) => process.nextTick(resolve));
      if (performance.now() >= end) break;
    }
  }
  isServing = false;
}

/**
 * Resolves in a later iteration of the event loop, in the order of the calls. With `setImmediate`,
 * all who wait would run in the same one, before any socket is read.
 */
export function nextSlice(): Promise<void> {
  const slice = new Promise<void>((resolve) => waiting.push(resolve));
  if (!isServing) void serve();
  return slice;
}

/** Cuts a long loop into slices. */
export class TimeSlicer {
  readonly #maxSteps: number;
  #steps = 0;
  #end = performance.now() + SLICE_MS;

  /** `maxSteps` also ends a slice, for steps that leave work to be done after it. */
  constructor(maxSteps = Infinity) {
    this.#maxSteps = maxSteps;
  }

  /** Await it after each step. */
  async step(): Promise<void> {
    if (++this.#steps < this.#maxSteps && performance.now() < this.#end) return;
    await nextSlice();
    this.#steps = 0;
    this.#end = performance.now() + SLICE_MS;
  }
}
