import type { ListSessionsResponse } from '@agentclientprotocol/sdk';
import type { Journal } from '../journal/journal.js';
import type { Shelf } from '../journal/shelf.js';
import { Conversation } from './conversation.js';

const PAGE_SIZE = 50;
/** Every page view opens a session. One without a prompt is kept only for a reload to find. */
const UNPROMPTED_MS = 7 * 24 * 60 * 60 * 1000;

/** The conversations that are in use, so that each journal has one writer. */
export class Library {
  readonly #inUse = new Map<string, Promise<Conversation>>();

  create(shelf: Shelf, agentSessionId: string, cwd: string): Conversation {
    const journal = shelf.create(agentSessionId, cwd);
    const key = shelf.stem(journal.facts.sessionId);
    const conversation = this.#over(journal, key, () => entry);
    const entry = Promise.resolve(conversation);
    this.#inUse.set(key, entry);
    return conversation;
  }

  /** The caller must open or delete it at once, since it stays in memory until it is let go. */
  get(shelf: Shelf, sessionId: string): Promise<Conversation> {
    const key = shelf.stem(sessionId);
    const known = this.#inUse.get(key);
    if (known) return known;
    const entry: Promise<Conversation> = shelf.open(sessionId).then(async (journal) => {
      const conversation = this.#over(journal, key, () => entry);
      await conversation.restore();
      return conversation;
    });
    this.#inUse.set(key, entry);
    entry.catch(() => this.#inUse.delete(key));
    return entry;
  }

  /** A cursor is the sort key of the last entry, so a change between pages repeats nothing. */
  async list(
    shelf: Shelf,
    held: ReadonlyMap<string, unknown>,
    cwd?: string,
    cursor?: string,
  ): Promise<ListSessionsResponse> {
    const found = [];
    for (const { journal, updatedAt } of await shelf.list()) {
      const { facts } = journal;
      const { sessionId, title } = facts;
      if (!facts.prompted && !held.has(sessionId)) {
        const stale = Date.now() - updatedAt.getTime() > UNPROMPTED_MS;
        if (stale && !this.#inUse.has(shelf.stem(sessionId))) journal.remove();
      } else if (cwd === undefined || cwd === facts.cwd) {
        const session = { sessionId, cwd: facts.cwd, title, updatedAt: updatedAt.toISOString() };
        const key = `${session.updatedAt} ${sessionId}`;
        if (cursor === undefined || key < cursor) found.push({ key, session });
      }
    }
    const page = found.sort((a, b) => (a.key < b.key ? 1 : -1)).slice(0, PAGE_SIZE);
    const nextCursor = found.length > PAGE_SIZE ? page.at(-1)?.key : undefined;
    return { sessions: page.map(({ session }) => session), nextCursor };
  }

  #over(journal: Journal, key: string, entry: () => Promise<Conversation>): Conversation {
    return new Conversation(journal, () => {
      if (this.#inUse.get(key) === entry()) this.#inUse.delete(key);
    });
  }
}
