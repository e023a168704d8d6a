import type { ListSessionsResponse } from '@agentclientprotocol/sdk';
import { ownMeta } from '../transport/extensions.js';
import { titleOfPrompt } from '../transport/title.js';
import type { SessionState } from './state.js';
import { given } from './timeline.js';
import type { ClientState, ListOptions, SessionSummary } from './types.js';

type Cache = NonNullable<ClientState['history']>;

interface HistoryHost {
  fetch(cursor?: string, search?: string): Promise<ListSessionsResponse>;
  /** Whether the endpoint applies `search` itself. Otherwise the titles are searched here. */
  searches(): boolean;
  publish(cache: Cache | undefined): void;
}

/** A search of titles reads on until it has this many, or has read this many pages. */
const ENOUGH = { matches: 20, pages: 500 };

/** The agent's title, or else the start of the first prompt. */
export function titleOf({ title, timeline }: SessionState): string | undefined {
  const first = timeline.find((entry) => entry.type === 'message' && entry.role === 'user');
  return title ?? (first?.type === 'message' ? titleOfPrompt(first.content) : undefined);
}

/** The agent's list of conversations: fetched a page at a time, and kept current from what happens here. */
export class History {
  readonly #host: HistoryHost;
  /** Titles that this client has seen, for an agent that lists none. */
  readonly #titles = new Map<string, string>();
  #cache: Cache | undefined;
  #cursor: string | undefined;
  #last: Promise<unknown> = Promise.resolve();

  constructor(host: HistoryHost) {
    this.#host = host;
  }

  /** Calls run in turn, so that two at once do not fetch the same page. */
  list({ more, refresh, search: asked }: ListOptions = {}): Promise<readonly SessionSummary[]> {
    const listing = this.#last.then(async () => {
      const search = (asked ?? (more ? this.#cache?.search : ''))?.trim() || undefined;
      const kept = refresh || search !== this.#cache?.search ? undefined : this.#cache;
      if (kept && !(more && kept.more)) return kept.sessions;
      const found = await this.#read(kept && this.#cursor, search);
      const known = (kept && this.#cache?.sessions) ?? [];
      const all = [...new Map([...known, ...found].map((one) => [one.id, one])).values()];
      this.#set({ sessions: all, more: this.#cursor !== undefined, ...given({ search }) });
      return all;
    });
    this.#last = listing.catch(() => undefined);
    return listing;
  }

  find(id: string): SessionSummary | undefined {
    return this.#cache?.sessions.find((summary) => summary.id === id);
  }

  /** Moves a conversation that has just changed to the top. */
  touch(state: SessionState): void {
    const { id, cwd } = state;
    const known = this.find(id);
    const title = state.title ?? known?.title ?? titleOf(state);
    if (title) this.#titles.set(id, title);
    if (this.#cache?.search && !known) return;
    this.#replace(id, [{ id, cwd, ...given({ title }), updatedAt: new Date().toISOString() }]);
  }

  remove(id: string): void {
    this.#titles.delete(id);
    this.#replace(id, []);
  }

  clear(): void {
    this.#titles.clear();
    this.#set(undefined);
  }

  async #read(from: string | undefined, search: string | undefined): Promise<SessionSummary[]> {
    const words = this.#host.searches() ? [] : (search?.toLowerCase().split(/\s+/) ?? []);
    const found: SessionSummary[] = [];
    let [cursor, pages] = [from, 0];
    do {
      const page = await this.#host.fetch(cursor, search);
      cursor = page.nextCursor ?? undefined;
      for (const info of page.sessions) {
        const { sessionId: id, cwd, updatedAt } = info;
        const title = info.title ?? this.#titles.get(id);
        const status = ownMeta<SessionSummary>(info)?.status;
        if (words.every((word) => title?.toLowerCase().includes(word))) {
          found.push({ id, cwd, ...given({ title, updatedAt, status }) });
        }
      }
    } while (words.length > 0 && cursor && found.length < ENOUGH.matches && ++pages < ENOUGH.pages);
    this.#cursor = cursor;
    return found;
  }

  #replace(id: string, first: SessionSummary[]): void {
    if (!this.#cache) return;
    const others = this.#cache.sessions.filter((summary) => summary.id !== id);
    this.#set({ ...this.#cache, sessions: [...first, ...others] });
  }

  #set(cache: Cache | undefined): void {
    this.#host.publish((this.#cache = cache));
  }
}
