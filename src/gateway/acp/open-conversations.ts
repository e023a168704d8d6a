import { randomUUID } from 'node:crypto';
import { ChangeTracker } from '../changes/change-tracker.js';
import type { GatewaySettings } from '../config/settings.js';
import { heapSize } from '../heap.js';
import { MemoryShare } from '../memory-pool.js';
import { gatewayStopped } from '../problems.js';
import type { ConversationMemory, RequestMemory } from '../request-memory.js';
import type { Lease, Scope, RecordStore } from '../store/types.js';
import { UserQueues } from '../work-queues.js';
import { ActivityFeed } from './activity-feed.js';
import { OpenConversation } from './conversation.js';
import { settingsOf } from './session-settings.js';

interface Entry {
  readonly opened: Promise<OpenConversation>;
  /** How many requests are working with it. */
  users: number;
  /** Set once its lease is being given up. */
  closed?: Promise<void>;
}

type Work<Result> = (conversation: OpenConversation) => Result | Promise<Result>;

const keyOf = ({ user, agent }: Scope, id: string): string => JSON.stringify([user, agent, id]);

/** The conversations whose lease this gateway holds: those with a process, a page or a request. */
export class OpenConversations {
  readonly activity: ActivityFeed;
  readonly #store: RecordStore;
  readonly #settings: GatewaySettings;
  readonly #memory: RequestMemory;
  /** Stored settings are in memory before they can be counted, so few are read at once. */
  readonly #acquiring = new UserQueues();
  readonly #entries = new Map<string, Entry>();
  #stopped = false;

  constructor(store: RecordStore, settings: GatewaySettings, memory: RequestMemory) {
    this.#memory = memory;
    this.#store = store;
    this.#settings = settings;
    this.activity = new ActivityFeed(store, settings.log);
  }

  /** Stores a new conversation. It stays open after `work` only if that gave it a process or a page. */
  async create<Result>(
    scope: Scope,
    metadata: { agentSessionId: string; cwd: string },
    work: Work<Result>,
  ): Promise<Result> {
    let lease = await this.#store.create(scope, {
      ...metadata,
      sessionId: metadata.agentSessionId,
    });
    // Simple agents count their sessions from 1 in each process.
    while (!lease)
      lease = await this.#store.create(scope, { ...metadata, sessionId: randomUUID() });
    const key = keyOf(scope, lease.metadata.sessionId);
    return this.#run(key, this.#add(key, scope, Promise.resolve(lease)), work);
  }

  /** Keeps a stored conversation open for at least as long as `work` takes. */
  async use<Result>(scope: Scope, sessionId: string, work: Work<Result>): Promise<Result> {
    const key = keyOf(scope, sessionId);
    while (this.#entries.get(key)?.closed) await this.#entries.get(key)?.closed;
    if (this.#stopped) throw gatewayStopped();
    const entry = this.#entries.get(key) ?? this.#add(key, scope, this.#acquire(scope, sessionId));
    return this.#run(key, entry, work);
  }

  /** Stores what waits, and gives up every lease. */
  async close(): Promise<void> {
    this.#stopped = true;
    await Promise.all([...this.#entries].map(([key, entry]) => this.#close(key, entry)));
  }

  #acquire(scope: Scope, sessionId: string): Promise<Lease> {
    return this.#acquiring.add(scope.user, () => {
      if (this.#stopped) throw gatewayStopped();
      return this.#store.acquire(scope, sessionId);
    });
  }

  #add(key: string, scope: Scope, leased: Promise<Lease>): Entry {
    const opened = leased.then(async (lease) => {
      const log = this.#settings.log.child({
        sessionId: lease.metadata.sessionId,
        fence: lease.fence,
      });
      const unused = (): void => void (entry.users === 0 && this.#close(key, entry));
      const changes = new ChangeTracker(this.#settings, scope, lease.metadata);
      const memory: ConversationMemory = new MemoryShare(this.#memory, scope.user);
      const conversation = new OpenConversation(lease, changes, memory, log, unused);
      conversation.onListingChange = () => this.activity.changed(scope.user);
      try {
        memory.claim('settings', heapSize(settingsOf(lease.metadata)));
        await conversation.restore();
      } catch (error) {
        memory.end();
        await lease.release();
        throw error;
      }
      return conversation;
    });
    const entry: Entry = { opened, users: 0 };
    this.#entries.set(key, entry);
    return entry;
  }

  async #run<Result>(key: string, entry: Entry, work: Work<Result>): Promise<Result> {
    let conversation: OpenConversation | undefined;
    entry.users++;
    try {
      return await work((conversation = await entry.opened));
    } finally {
      if (--entry.users === 0 && !conversation?.inUse) void this.#close(key, entry);
    }
  }

  #close(key: string, entry: Entry): Promise<void> {
    return (entry.closed ??= entry.opened
      // The request that could not open it has reported why.
      .then(
        (conversation) => conversation.closeJournal(),
        () => {},
      )
      .catch((error: unknown) => this.#settings.log.error({ err: error }, 'lease not released'))
      .then(() => void (this.#entries.get(key) === entry && this.#entries.delete(key))));
  }
}
