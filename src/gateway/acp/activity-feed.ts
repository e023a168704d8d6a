import type { Logger } from 'pino';
import { ACTIVITY } from '../../transport/extensions.js';
import type { ActiveConversation } from '../../transport/extensions.js';
import type { User } from '../core.js';
import type { RecordStore } from '../store/types.js';
import type { Page } from './page.js';

/** Joins the changes of one moment, such as a turn's end and its page's `read`. */
const SETTLE_MS = 150;
/** Only polling finds what another gateway on the same store changes. */
const POLL_MS = { busy: 2000, quiet: 10_000 };
const MAX_PER_AGENT = 100;

interface Watch {
  /** Each page, with the JSON of the list that it was last sent. */
  readonly pages: Map<Page, string | undefined>;
  agents: readonly string[];
  timer?: NodeJS.Timeout;
  dueAt: number;
  /** Reads run in turn, so that an older list cannot overtake a newer one. */
  reading: Promise<void>;
}

/** Tells each user's pages which of their conversations run, wait for them or are unread. */
export class ActivityFeed {
  readonly #store: RecordStore;
  readonly #log: Logger;
  readonly #watches = new Map<string, Watch>();

  constructor(store: RecordStore, log: Logger) {
    this.#store = store;
    this.#log = log;
  }

  /** Lasts until the page closes. */
  watch(user: User, page: Page): void {
    const watch: Watch = this.#watches.get(user.id) ?? {
      pages: new Map(),
      agents: [],
      dueAt: Infinity,
      reading: Promise.resolve(),
    };
    this.#watches.set(user.id, watch);
    watch.agents = user.agents.map(({ name }) => name);
    watch.pages.set(page, undefined);
    page.reportsReading = true;
    this.#schedule(user.id, 0);
  }

  /** This gateway has stored a change to a status or a title. */
  changed(userId: string): void {
    this.#schedule(userId, SETTLE_MS);
  }

  #schedule(userId: string, delayMs: number): void {
    const watch = this.#watches.get(userId);
    if (!watch || watch.dueAt <= Date.now() + delayMs) return;
    clearTimeout(watch.timer);
    watch.dueAt = Date.now() + delayMs;
    watch.timer = setTimeout(() => {
      watch.dueAt = Infinity;
      watch.reading = watch.reading.then(() => this.#publish(userId, watch));
    }, delayMs).unref();
  }

  async #publish(userId: string, watch: Watch): Promise<void> {
    const { pages } = watch;
    for (const page of pages.keys()) if (page.closed) pages.delete(page);
    if (pages.size === 0) {
      clearTimeout(watch.timer);
      if (this.#watches.get(userId) === watch) this.#watches.delete(userId);
      return;
    }
    let isBusy = false;
    try {
      const conversations = await this.#list(userId, watch.agents);
      const json = JSON.stringify(conversations);
      for (const [page, sent] of pages) {
        if (sent !== json) page.tell(ACTIVITY, { conversations });
        pages.set(page, json);
      }
      isBusy = conversations.some(({ status }) => status !== 'unread');
    } catch (error) {
      this.#log.warn({ err: error, user: userId }, 'active conversations not listed');
    }
    this.#schedule(userId, isBusy ? POLL_MS.busy : POLL_MS.quiet);
  }

  async #list(user: string, agents: readonly string[]): Promise<ActiveConversation[]> {
    const active: ActiveConversation[] = [];
    for (const agent of agents) {
      const query = { limit: MAX_PER_AGENT, marked: true };
      const { conversations } = await this.#store.list({ user, agent }, query);
      for (const { sessionId: id, status, title } of conversations) {
        if (status) active.push({ id, agent, status, title });
      }
    }
    // The store's order changes with each record of a running turn.
    return active.sort((a, b) => (a.id < b.id ? -1 : 1));
  }
}
