import { z } from 'zod';
import type { GuestSettings } from '../config/isolation-schema.js';
import { takeFromWindow } from '../operator/window.js';
import type { Documents, RecordStore } from '../store/types.js';
import { addressLimit, dailyLimit } from './problems.js';

const HOUR = 3_600_000;
const DAY = 24 * HOUR;

/** Each entry is `[the digest of an address, when a guest came from it]`, oldest first. */
const Arrivals = z.object({
  version: z.literal(1),
  arrivals: z.array(z.tuple([z.string(), z.number()])),
});

/** What guests may use. It is counted in the store, so that it holds across gateways. */
export class GuestAllowances {
  readonly #settings: GuestSettings;
  readonly #counters: Documents;

  constructor(settings: GuestSettings, store: RecordStore) {
    this.#settings = settings;
    this.#counters = store.documents('guest-limits', '');
  }

  get maxDiskBytes(): number {
    return this.#settings.maxDiskBytes;
  }

  countPrompt(): Promise<void> {
    return this.#countDaily('prompts', 'promptsPerDay');
  }

  /** A guest's shell can call an endpoint directly, so prompts alone would not bound the bill. */
  countRequest(): Promise<void> {
    return this.#countDaily('requests', 'requestsPerDay');
  }

  async countGuest(addressDigest: string): Promise<void> {
    const { maxPerAddress } = this.#settings;
    let retryAt: number | undefined;
    // Addresses share 64 documents, so none is left behind when an address does not return.
    await this.#counters.update(`arrivals-${addressDigest.charCodeAt(0)}`, (stored) => {
      const now = Date.now();
      const all = Arrivals.safeParse(stored).data?.arrivals ?? [];
      const recent = all.filter(([, at]) => at > now - HOUR);
      const blocking = recent.filter(([digest]) => digest === addressDigest).at(-maxPerAddress);
      retryAt = blocking && blocking[1] + HOUR;
      return { version: 1, arrivals: blocking ? recent : [...recent, [addressDigest, now]] };
    });
    if (retryAt) throw addressLimit(retryAt);
    // A guest is made for a prompt, so this bounds the workspaces whatever the addresses.
    await this.#countDaily('guests', 'promptsPerDay');
  }

  async #countDaily(counter: string, key: 'promptsPerDay' | 'requestsPerDay'): Promise<void> {
    const retryAt = await takeFromWindow(this.#counters, counter, this.#settings[key], DAY);
    if (retryAt) throw dailyLimit(key, retryAt);
  }
}
