import { z } from 'zod';
import type { Documents } from '../store/types.js';

/** The sliding window has at most this many buckets, so its document stays small under any limit. */
const BUCKETS = 240;

/** Each use is `[the time of the latest, how many]`, oldest first. */
const Window = z.object({ version: z.literal(1), uses: z.array(z.tuple([z.number(), z.int()])) });

/**
 * Counts one use against `limit` uses in any `periodMs`, for all gateways that share the store.
 * Resolves with undefined if it fits, and else with the time at which it would.
 */
export async function takeFromWindow(
  documents: Documents,
  id: string,
  limit: number,
  periodMs: number,
): Promise<number | undefined> {
  let retryAt: number | undefined;
  await documents.update(id, (stored) => {
    const now = Date.now();
    const uses = (Window.safeParse(stored).data?.uses ?? []).filter(([at]) => at > now - periodMs);
    let excess = uses.reduce((sum, [, count]) => sum + count, 1 - limit);
    retryAt = undefined;
    if (excess > 0) {
      retryAt = (uses.find(([, count]) => (excess -= count) <= 0)?.[0] ?? now) + periodMs;
      return stored;
    }
    const bucket = (at: number): number => Math.floor((at * BUCKETS) / periodMs);
    const last = uses.at(-1);
    const joined = last && bucket(last[0]) === bucket(now) ? uses.pop() : undefined;
    return { version: 1, uses: [...uses, [now, (joined?.[1] ?? 0) + 1]] };
  });
  return retryAt;
}
