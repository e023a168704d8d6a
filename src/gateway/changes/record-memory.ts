import { HEAP_BYTES } from '../heap.js';
import { MemoryPool, MemoryShare } from '../memory-pool.js';
import { noSnapshot } from './problems.js';

/** Apart from the pool of requests, so that a turn that changes many files holds up no prompt. */
const pool = new MemoryPool({
  total: HEAP_BYTES / 8,
  perOwner: HEAP_BYTES / 16,
  refusal: () =>
    noSnapshot(
      'the open conversations’ lists of changed files fill their part of the gateway’s memory',
      'Close conversations, or give the gateway a larger --max-old-space-size.',
    ),
});

/** Counts one conversation's steps. A claim throws `no-snapshot`. */
export const recordMemory = (userId: string): MemoryShare<'steps'> => new MemoryShare(pool, userId);
