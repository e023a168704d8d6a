// Bounds on the work that users cause on their files: each piece has a git process, or a file in memory.
import pLimit, { type LimitFunction } from 'p-limit';

const RUNNING_PER_USER = 2;
const SLOT_MS = 3000;

/** Runs two pieces of each user's work at a time. */
export class UserQueues {
  readonly #queues = new Map<string, { run: LimitFunction; size: number }>();

  /** How many of the user's run or wait. */
  sizeOf(userId: string): number {
    return this.#queues.get(userId)?.size ?? 0;
  }

  async add<Result>(userId: string, work: () => Result | Promise<Result>): Promise<Result> {
    const queue = this.#queues.get(userId) ?? { run: pLimit(RUNNING_PER_USER), size: 0 };
    this.#queues.set(userId, queue);
    queue.size++;
    try {
      return await queue.run(work);
    } finally {
      if (--queue.size === 0) this.#queues.delete(userId);
    }
  }
}

/**
 * Runs `count` pieces of all users' work at a time. One that takes long goes on without its slot,
 * since an agent can make git wait for ever, as with a named pipe for `.gitattributes`. So put
 * {@link UserQueues} in front, which bounds those.
 */
export function sharedSlots(
  count: number,
  slotMs = SLOT_MS,
): <Result>(work: () => Promise<Result>) => Promise<Result> {
  const limit = pLimit(count);
  return (work) =>
    new Promise((resolve, reject) => {
      const start = (free: () => void): void => {
        const timer = setTimeout(free, slotMs);
        void work()
          .then(resolve, reject)
          .finally(() => (clearTimeout(timer), free()));
      };
      void limit(() => new Promise<void>(start));
    });
}
