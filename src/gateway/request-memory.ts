import { FORK } from '../transport/extensions.js';
import type { ProblemError } from '../transport/problem.js';
import type { PageHandlers } from './acp/page.js';
import { HEAP_BYTES, heapSize } from './heap.js';
import { problem } from './http/problems.js';

/** Requests up to this size stop and close things, so they are never refused, unless they start work. */
const CONTROL_BYTES = 4096;
const STARTING_WORK = ['session/prompt', 'session/new', FORK];
/** One user's hoard does not hold up another's requests of up to this size. */
const SMALL_BYTES = 65_536;
/** What serving a request takes beside its content. */
const OVERHEAD_BYTES = 2048;

const refusal = (whose: string, limit: number): ProblemError =>
  problem(
    'too-many-requests',
    `${whose} open requests, prompts and conversations are at their limit of ${Math.round(limit / 2 ** 20)} MiB.`,
    'Wait for them, close conversations, or give the gateway a larger --max-old-space-size.',
  );

/** Bounds all open requests together. Limits on each connection alone multiply, since work outlives its socket. */
export class RequestMemory {
  readonly #limit: number;
  readonly #userLimit: number;
  readonly #held = new Map<string, number>();
  #total = 0;

  constructor(hasUsers: boolean, limit = HEAP_BYTES / 8) {
    this.#limit = limit;
    this.#userLimit = hasUsers ? limit / 2 : limit;
  }

  /** Counts a request until the returned function is called. Throws `too-many-requests`. */
  hold(userId: string, content: unknown, startsWork = false): () => void {
    const bytes = heapSize(content);
    const isOwnFull = (this.#held.get(userId) ?? 0) >= this.#userLimit;
    if (isOwnFull && (startsWork || bytes > CONTROL_BYTES)) throw refusal('Your', this.#userLimit);
    if (this.#total >= this.#limit && bytes > SMALL_BYTES)
      throw refusal('The gateway’s', this.#limit);
    return this.#add(userId, bytes);
  }

  /** Counts what an admitted request leaves behind. */
  keep(userId: string, content: unknown): () => void {
    return this.#add(userId, heapSize(content));
  }

  /** Counts a request while it is served. Rejects with `too-many-requests`. */
  async during(
    userId: string,
    content: unknown,
    serve: () => unknown,
    startsWork = false,
  ): Promise<unknown> {
    const free = this.hold(userId, content, startsWork);
    try {
      return await serve();
    } finally {
      free();
    }
  }

  attach(handlers: PageHandlers, userId: string): PageHandlers {
    const request: PageHandlers['request'] = (incoming) => {
      const startsWork = STARTING_WORK.includes(incoming.method);
      return this.during(userId, incoming.params, () => handlers.request(incoming), startsWork);
    };
    return { ...handlers, request };
  }

  #add(userId: string, bytes: number): () => void {
    this.#count(userId, bytes + OVERHEAD_BYTES);
    return () => this.#count(userId, -bytes - OVERHEAD_BYTES);
  }

  #count(userId: string, change: number): void {
    const held = (this.#held.get(userId) ?? 0) + change;
    this.#total += change;
    if (held > 0) this.#held.set(userId, held);
    else this.#held.delete(userId);
  }
}
