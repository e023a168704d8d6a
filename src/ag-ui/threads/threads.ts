import type { GatewayCore, User } from '../../gateway/core.js';
import { gatewayStopped } from '../../gateway/problems.js';
import { ThreadRecords, type ThreadRecord } from './records.js';
import { Thread } from './thread.js';

const MAX_MARKED = 1000;

const keyOf = (user: User, id: string): string => JSON.stringify([user.id, id]);

/** Every user's threads: those in use are in memory, and all are in the store. */
export class Threads {
  readonly #core: GatewayCore;
  readonly #inUse = new Map<string, Thread>();

  constructor(core: GatewayCore) {
    this.#core = core;
  }

  async find(user: User, id: string): Promise<Thread | undefined> {
    const record = this.#inUse.get(keyOf(user, id))?.record ?? (await this.#records(user).read(id));
    return record && this.#add(user, record);
  }

  /** Only if it is in memory. */
  peek(user: User, id: string): Thread | undefined {
    return this.#inUse.get(keyOf(user, id));
  }

  /** Returns the thread with this id instead, if another request has just made it. */
  create(user: User, fields: Omit<ThreadRecord, 'createdAt' | 'updatedAt'>): Thread {
    const now = new Date().toISOString();
    return this.#add(user, { ...fields, createdAt: now, updatedAt: now });
  }

  async list(user: User): Promise<{ record: ThreadRecord; running: boolean }[]> {
    const records = await this.#records(user).list();
    // The store knows of turns on other gateways.
    const busy = new Set<string>();
    for (const agent of new Set(records.map((record) => record.agent))) {
      const { conversations } = await this.#core.store.list(
        { user: user.id, agent },
        { limit: MAX_MARKED, marked: true },
      );
      for (const { sessionId, status } of conversations)
        if (status !== 'unread') busy.add(`${agent} ${sessionId}`);
    }
    return records.map((record) => ({
      record,
      running:
        this.peek(user, record.id)?.running ?? busy.has(`${record.agent} ${record.sessionId}`),
    }));
  }

  async close(): Promise<void> {
    const { problem } = gatewayStopped();
    await Promise.all([...this.#inUse.values()].map((thread) => thread.close({ problem })));
  }

  #add(user: User, record: ThreadRecord): Thread {
    const key = keyOf(user, record.id);
    const known = this.#inUse.get(key);
    if (known) return Object.assign(known, { user });
    const thread = new Thread(this.#core, user, this.#records(user), record, () => {
      if (this.#inUse.get(key) === thread) this.#inUse.delete(key);
    });
    this.#inUse.set(key, thread);
    return thread;
  }

  #records(user: User): ThreadRecords {
    return new ThreadRecords(this.#core.store, user.id);
  }
}
