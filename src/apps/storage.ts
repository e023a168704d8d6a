import { openDB, type DBSchema, type IDBPDatabase } from 'idb';
import type { AppCall } from './types.js';

const DATABASE = 'acp-elements';
const FORMAT_VERSION = 1;
const LIMITS = { records: 1000, bytes: 64 * 1024 * 1024 };

interface StoredApp {
  version: number;
  id: string;
  scope: string;
  sessionId: string;
  createdAt: number;
  usedAt: number;
  bytes: number;
  call: AppCall;
}

interface Schema extends DBSchema {
  apps: {
    key: string;
    value: StoredApp;
    indexes: { conversation: [string, string]; use: [number, number] };
  };
}

/** App calls in IndexedDB. Past its limits, those that were written longest ago go. */
export class AppStorage {
  readonly #scope: string;
  readonly #limits: typeof LIMITS;
  readonly #database: Promise<IDBPDatabase<Schema>>;
  readonly #latest = new Map<string, { sessionId: string; call: AppCall }>();
  #clock = 0;

  constructor(scope: string, limits = LIMITS) {
    this.#scope = scope;
    this.#limits = limits;
    this.#database = openDB<Schema>(DATABASE, FORMAT_VERSION, {
      upgrade(database) {
        const apps = database.createObjectStore('apps', { keyPath: 'id' });
        apps.createIndex('conversation', ['scope', 'sessionId']);
        // The size is in the key, so that trimming reads no record.
        apps.createIndex('use', ['usedAt', 'bytes']);
      },
      // A later release in another tab must be able to upgrade.
      blocking: () => void this.close(),
    });
  }

  async load(sessionId: string): Promise<AppCall[]> {
    const database = await this.#database;
    const records = await database.getAllFromIndex('apps', 'conversation', [
      this.#scope,
      sessionId,
    ]);
    return records
      .filter(({ version }) => version === FORMAT_VERSION)
      .sort((a, b) => a.createdAt - b.createdAt)
      .map(({ call }) => call);
  }

  /** While a call is being written, only its latest change waits: an App can save in every frame. */
  async save(sessionId: string, call: AppCall): Promise<void> {
    const isWriting = this.#latest.has(call.id);
    this.#latest.set(call.id, { sessionId, call });
    if (isWriting) return;
    try {
      for (let written, next; (next = this.#latest.get(call.id)!) !== written; written = next) {
        await this.#write(next.sessionId, next.call);
      }
    } finally {
      this.#latest.delete(call.id);
    }
  }

  async #write(sessionId: string, call: AppCall): Promise<void> {
    const bytes = JSON.stringify(call).length;
    if (bytes > this.#limits.bytes) return;
    const usedAt = (this.#clock = Math.max(Date.now(), this.#clock + 1));
    const { store, done } = (await this.#database).transaction('apps', 'readwrite');
    const write = async (): Promise<void> => {
      const createdAt = (await store.get(call.id))?.createdAt ?? usedAt;
      const place = { id: call.id, scope: this.#scope, sessionId };
      await store.put({ version: FORMAT_VERSION, ...place, createdAt, usedAt, bytes, call });

      const total = { records: 0, bytes: 0 };
      let cursor = await store.index('use').openKeyCursor(null, 'prev');
      for (; cursor; cursor = await cursor.continue()) {
        total.records += 1;
        total.bytes += cursor.key[1];
        const over = total.records > this.#limits.records || total.bytes > this.#limits.bytes;
        if (over) await store.delete(cursor.primaryKey);
      }
    };
    await Promise.all([write(), done]);
  }

  /** Moves a conversation's calls here from another scope, if `accept` takes them. */
  async takeFrom(
    scope: string,
    sessionId: string,
    accept: (calls: AppCall[]) => boolean,
  ): Promise<void> {
    if (scope === this.#scope) return;
    const { store, done } = (await this.#database).transaction('apps', 'readwrite');
    const move = async (): Promise<void> => {
      const found = await store.index('conversation').getAll([scope, sessionId]);
      const records = found.filter(({ version }) => version === FORMAT_VERSION);
      if (!accept(records.map(({ call }) => call))) return;
      for (const record of records) await store.put({ ...record, scope: this.#scope });
    };
    await Promise.all([move(), done]);
  }

  async remove(id: string): Promise<void> {
    await (await this.#database).delete('apps', id);
  }

  async forget(sessionId: string): Promise<void> {
    const database = await this.#database;
    const ids = await database.getAllKeysFromIndex('apps', 'conversation', [
      this.#scope,
      sessionId,
    ]);
    await Promise.all(ids.map((id) => database.delete('apps', id)));
  }

  async close(): Promise<void> {
    (await this.#database).close();
  }
}
