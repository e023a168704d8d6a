import type { ListSessionsResponse } from '@agentclientprotocol/sdk';
import { given } from './timeline.js';
import type { ClientState, SessionSummary } from './types.js';

type Cache = NonNullable<ClientState['history']>;

/** The agent's list of conversations: fetched a page at a time, and kept current from what happens here. */
export class History {
  readonly #fetch: (cursor?: string) => Promise<ListSessionsResponse>;
  readonly #publish: (cache: Cache | undefined) => void;
  #cache: Cache | undefined;
  #cursor: string | undefined;
  #last: Promise<unknown> = Promise.resolve();

  constructor(
    fetch: (cursor?: string) => Promise<ListSessionsResponse>,
    publish: (cache: Cache | undefined) => void,
  ) {
    this.#fetch = fetch;
    this.#publish = publish;
  }

  /** Calls run in turn, so that two at once do not fetch the same page. */
  list({ more = false, refresh = false } = {}): Promise<readonly SessionSummary[]> {
    const listing = this.#last.then(async () => {
      const kept = refresh ? undefined : this.#cache;
      if (kept && !(more && kept.more)) return kept.sessions;
      const page = await this.#fetch(kept && this.#cursor);
      this.#cursor = page.nextCursor ?? undefined;
      const sessions = new Map(kept && this.#cache?.sessions.map((known) => [known.id, known]));
      for (const { sessionId: id, cwd, title, updatedAt } of page.sessions) {
        sessions.set(id, { id, cwd, ...given({ title, updatedAt }) });
      }
      const all = [...sessions.values()];
      this.#set({ sessions: all, more: this.#cursor !== undefined });
      return all;
    });
    this.#last = listing.catch(() => undefined);
    return listing;
  }

  find(id: string): SessionSummary | undefined {
    return this.#cache?.sessions.find((summary) => summary.id === id);
  }

  /** Moves a conversation that has just changed to the top. */
  touch(summary: SessionSummary): void {
    const updated = { ...this.find(summary.id), ...summary, updatedAt: new Date().toISOString() };
    this.#replace(summary.id, [updated]);
  }

  remove(id: string): void {
    this.#replace(id, []);
  }

  clear(): void {
    this.#set(undefined);
  }

  #replace(id: string, first: SessionSummary[]): void {
    if (!this.#cache) return;
    const others = this.#cache.sessions.filter((summary) => summary.id !== id);
    this.#set({ ...this.#cache, sessions: [...first, ...others] });
  }

  #set(cache: Cache | undefined): void {
    this.#publish((this.#cache = cache));
  }
}
