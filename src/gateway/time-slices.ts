// Shares the event loop, so that one user's bulk work does not hold up the others' messages.
import { performance } from 'node:perf_hooks';
import { setImmediate, setTimeout as delay } from 'node:timers/promises';

const SLICE_MS = 0.5;
/** How long one loop runs before it queues again, behind every busy stream. */
const TURN_MS = 1;
/** Those who wait get at least this much time for each unit that other work takes. */
const LEAST_SHARE = 0.3;
/** A slice causes other work, which would earn it a longer one without end. */
const LONGEST_SLICE_MS = 2.5;
/** The system gives a core at once to a thread that mostly sleeps, and makes a busy one wait its turn. */
const REST_FACTOR = 2;
const [LEAST_REST_MS, MOST_REST_MS] = [3, 20];
/** Work that comes after the event loop has been idle for this long is not part of a burst. */
const PAUSE_MS = 5;

const waiting: (() => void)[] = [];
let isServing = false;
let othersAreActive = false;

async function serve(): Promise<void> {
  isServing = true;
  for (let restMs = 0; waiting.length > 0;) {
    othersAreActive = false;
    const before = performance.eventLoopUtilization();
    await (restMs ? delay(restMs) : setImmediate());
    const { active } = performance.eventLoopUtilization(before);
    const start = performance.now();
    const owedUntil = start + Math.min(LEAST_SHARE * active, LONGEST_SLICE_MS);
    const end = Math.max(start + SLICE_MS, owedUntil);
    // Each has one turn in a slice, or more where its share is not used up.
    for (let count = waiting.length; waiting.length > 0;) {
      waiting.shift()!();
      // A tick comes after all the promise callbacks that this has set off.
      await new Promise((resolve) => process.nextTick(resolve));
      if (performance.now() >= (--count > 0 ? end : owedUntil)) break;
    }
    // What the slice has left to store and to send counts as its work.
    await setImmediate();
    const earnedMs = REST_FACTOR * (performance.now() - start);
    restMs = othersAreActive ? Math.min(Math.max(earnedMs, LEAST_REST_MS), MOST_REST_MS) : 0;
  }
  isServing = false;
}

/** Says that someone waits for an answer, or reads a reply. Bulk work then rests between its slices. */
export function noteActivity(): void {
  othersAreActive = true;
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
  #end = 0;
  #idleAtStart = 0;

  /** `maxSteps` also ends a slice, for steps that leave work to be done after it. */
  constructor(maxSteps = Infinity) {
    this.#maxSteps = maxSteps;
    this.#start();
  }

  /** Await it after each step. One that leaves no work counts as 0 `steps`. */
  async step(steps = 1): Promise<void> {
    if ((this.#steps += steps) < this.#maxSteps && performance.now() < this.#end) return;
    if (performance.nodeTiming.idleTime - this.#idleAtStart >= PAUSE_MS) noteActivity();
    else await nextSlice();
    this.#start();
  }

  #start(): void {
    this.#steps = 0;
    this.#end = performance.now() + TURN_MS;
    this.#idleAtStart = performance.nodeTiming.idleTime;
  }
}
