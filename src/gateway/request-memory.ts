import { FORK } from '../transport/extensions.js';
import type { ProblemError } from '../transport/problem.js';
import type { PageHandlers } from './acp/page.js';
import { HEAP_BYTES, heapSize } from './heap.js';
import { problem } from './http/problems.js';
import { MemoryPool, type MemoryShare } from './memory-pool.js';

const STARTING_WORK = ['session/prompt', 'session/new', FORK];
/** What serving a request takes beside its content. */
const OVERHEAD_BYTES = 2048;

/** What an open conversation keeps of its user's memory. */
export type ConversationMemory = MemoryShare<
  'setup' | 'settings' | 'outcomes' | 'keys' | 'calls' | 'subagents'
>;

export const requestSize = (content: unknown): number => heapSize(content) + OVERHEAD_BYTES;

const tooMuch = (whose: string, limit: number): ProblemError =>
  problem(
    'too-many-requests',
    `${whose} open requests, prompts and conversations are at their limit of ${Math.round(limit / 2 ** 20)} MiB.`,
    'Wait for them, close conversations, or give the gateway a larger --max-old-space-size.',
  );

/** The users' pool, for their open requests and conversations. Work outlives its socket. */
export class RequestMemory extends MemoryPool {
  constructor(hasUsers: boolean, total = HEAP_BYTES / 8) {
    const perOwner = hasUsers ? total / 2 : total;
    super({
      total,
      perOwner,
      refusal: (limit) =>
        limit === 'total' ? tooMuch('The gateway’s', total) : tooMuch('Your', perOwner),
    });
  }

  /** Counts a request until the returned function is called. Throws `too-many-requests`. */
  hold(userId: string, content: unknown, startsWork = false): () => void {
    const bytes = requestSize(content);
    this.check(userId, bytes - OVERHEAD_BYTES, startsWork);
    this.count(userId, bytes);
    return () => this.count(userId, -bytes);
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
}
