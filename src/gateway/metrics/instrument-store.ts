import type { JournalRecord, Lease, RecordStore } from '../store/types.js';

export interface StoreObserver {
  /** Times one operation. */
  time<Result>(operation: string, work: () => Promise<Result>): Promise<Result>;
  /** A lease was granted. The result is told of its records, and of its end. */
  leased(): { stored(record: JournalRecord): void; ended(): void };
}

function instrumentLease(lease: Lease, observer: StoreObserver): Lease {
  const { stored, ended } = observer.leased();
  const { fence, metadata, seq, lost } = lease;
  return {
    fence,
    metadata,
    seq,
    lost,
    async write(records, changes) {
      await observer.time('write', () => lease.write(records, changes));
      for (const record of records) stored(record);
    },
    put: (key, json) => observer.time('write', () => lease.put(key, json)),
    read: (after) => lease.read(after),
    values: () => lease.values(),
    remove: () => lease.remove().finally(ended),
    release: () => lease.release().finally(ended),
  };
}

/** The same store, observed. Every turn on every route passes here as records. */
export function instrumentStore(store: RecordStore, observer: StoreObserver): RecordStore {
  const { time } = observer;
  return {
    async create(scope, metadata) {
      const lease = await time('create', () => store.create(scope, metadata));
      return lease && instrumentLease(lease, observer);
    },
    acquire: async (scope, id) =>
      instrumentLease(await time('acquire', () => store.acquire(scope, id)), observer),
    remove: (scope, id) => time('remove', () => store.remove(scope, id)),
    list: (scope, query) => time(query.search ? 'search' : 'list', () => store.list(scope, query)),
    prune: (scope, before) => time('remove', () => store.prune(scope, before)),
    bytesOf: (user) => time('measure', () => store.bytesOf(user)),
    removeUser: (user) => time('remove', () => store.removeUser(user)),
    documents(collection, owner) {
      const documents = store.documents(collection, owner);
      return {
        get: (id) => time('document', () => documents.get(id)),
        list: () => time('document', () => documents.list()),
        update: (id, change) => time('document', () => documents.update(id, change)),
      };
    },
    close: () => store.close(),
  };
}
