import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { z } from 'zod';
import type { OperatorServices } from './events.js';

const RENEW_MS = 5000;
/** How long the processes of a gateway that was killed on another machine still count. */
const EXPIRY_MS = 15_000;

const Share = z.object({
  gateway: z.string(),
  host: z.string(),
  pid: z.int().min(1),
  count: z.int(),
  expiresAt: z.number(),
});
const Shares = z.object({ version: z.literal(1), shares: z.array(Share) });

function isCurrent({ host, pid, expiresAt }: z.output<typeof Share>): boolean {
  try {
    return expiresAt > Date.now() && (host !== hostname() || process.kill(pid, 0));
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}

/** Tells the gateways that share a store how many processes each runs for a user with a limit. */
export class ProcessCounts {
  readonly #services: OperatorServices;
  readonly #countOf: (userId: string) => number;
  readonly #gateway = randomUUID();
  readonly #users = new Set<string>();
  readonly #renewal = setInterval(() => this.#users.forEach((id) => this.changed(id)), RENEW_MS);

  constructor(services: OperatorServices, countOf: (userId: string) => number) {
    this.#services = services;
    this.#countOf = countOf;
    this.#renewal.unref();
  }

  /** Stores this gateway's count, and resolves with that of the others. */
  async publish(userId: string): Promise<number> {
    const { store, settings } = this.#services;
    const gateway = this.#gateway;
    let elsewhere = 0;
    this.#users.add(userId);
    const update = store.documents('limits', userId).update('processes', (stored) => {
      const shares = (Shares.safeParse(stored).data?.shares ?? []).filter(
        (share) => share.gateway !== gateway && isCurrent(share),
      );
      elsewhere = shares.reduce((sum, { count }) => sum + count, 0);
      const count = this.#countOf(userId);
      const expiresAt = Date.now() + EXPIRY_MS;
      if (count > 0) shares.push({ gateway, host: hostname(), pid: process.pid, count, expiresAt });
      else this.#users.delete(userId);
      return shares.length > 0 ? { version: 1, shares } : undefined;
    });
    await update.catch((err: unknown) => settings.log.error({ err }, 'process count not stored'));
    return elsewhere;
  }

  changed(userId: string): void {
    if (this.#users.has(userId)) void this.publish(userId);
  }

  close(): void {
    clearInterval(this.#renewal);
  }
}
