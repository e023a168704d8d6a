import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ProblemError } from '../../../transport/problem.js';
import { journalFailed, sessionNotFound } from '../problems.js';
import type {
  Documents,
  Metadata,
  Lease,
  Listing,
  ListQuery,
  Scope,
  RecordStore,
} from '../types.js';
import { logChange } from './change-log.js';
import { ConversationFiles } from './conversation-files.js';
import { fileName, statOf } from './disk.js';
import { FileDocuments } from './file-documents.js';
import { FileLease } from './file-lease.js';
import { bytesIn } from './folder-size.js';
import { FolderIndex } from './folder-index.js';
import { Locks } from './locks.js';
import type { Lock } from './locks.js';
import { SearchCache } from './search-cache.js';

const LEASE_MS = 15_000;
/** Long enough for two gateways that ask at the same moment to take turns. */
const CONTENTION_MS = 40;
/** How many scopes keep their index in memory. The one listed longest ago loses it first. */
const MAX_INDEXES = 200;

/** Gives every failure of `work` a cause and a remedy. */
async function reported<Result>(work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    throw journalFailed(error);
  }
}

function unlessInUse(error: unknown): undefined {
  if (error instanceof ProblemError && error.problem.code === 'conversation-in-use') return;
  throw error;
}

/** The default store: files below one folder. docs/storage.md describes them. */
export class FileStore implements RecordStore {
  readonly #root: string;
  readonly #locks: Locks;
  readonly #documents: FileDocuments;
  readonly #searches = new SearchCache();
  readonly #indexes = new Map<string, FolderIndex>();
  /** The locks on conversations that are held. */
  readonly #held = new Set<Lock>();

  constructor(dataDir: string, { leaseMs = LEASE_MS } = {}) {
    this.#root = dataDir;
    this.#locks = new Locks(leaseMs);
    this.#documents = new FileDocuments(this.#locks, 2 * leaseMs);
  }

  create(scope: Scope, metadata: Metadata): Promise<Lease | undefined> {
    return reported(async () => {
      const [folder, name] = [this.#folder(scope), fileName(metadata.sessionId)];
      const files = new ConversationFiles(folder, name);
      if (files.exists) return undefined;
      return this.#lease(folder, name, (lock) =>
        files.exists ? undefined : FileLease.create(files, lock, metadata),
      ).catch(unlessInUse);
    });
  }

  acquire(scope: Scope, sessionId: string): Promise<Lease> {
    return reported(async () => {
      const [folder, name] = [this.#folder(scope), fileName(sessionId)];
      const files = new ConversationFiles(folder, name);
      if (!files.exists) throw sessionNotFound(sessionId);
      return this.#lease(folder, name, (lock) => FileLease.open(files, lock, sessionId));
    });
  }

  remove(scope: Scope, sessionId: string): Promise<void> {
    return reported(async () => {
      const [folder, name] = [this.#folder(scope), fileName(sessionId)];
      const files = new ConversationFiles(folder, name);
      if (files.exists) await this.#lease(folder, name, () => void files.remove());
    });
  }

  list(scope: Scope, query: ListQuery): Promise<Listing> {
    return reported(() => this.#index(this.#folder(scope)).list(query));
  }

  prune(scope: Scope, before: Date): Promise<void> {
    return reported(async () => {
      const folder = this.#folder(scope);
      for await (const name of this.#index(folder).unused(before.getTime())) {
        const files = new ConversationFiles(folder, name);
        await this.#lease(folder, name, () => {
          // It may have been used since the index looked.
          if ((files.updatedAt ?? 0) < before.getTime()) files.remove();
          return undefined;
        }).catch(unlessInUse);
      }
    });
  }

  bytesOf(user: string): Promise<number> {
    return reported(() => bytesIn(join(this.#root, 'conversations', fileName(user))));
  }

  removeUser(user: string): Promise<void> {
    return reported(async () => {
      await this.#documents.settled();
      const entries = statOf(this.#root) ? await readdir(this.#root, { withFileTypes: true }) : [];
      for (const { name } of entries.filter((entry) => entry.isDirectory())) {
        await rm(join(this.#root, name, fileName(user)), { recursive: true, force: true });
      }
    });
  }

  documents(collection: string, owner: string): Documents {
    return this.#documents.in(join(this.#root, collection, fileName(owner)));
  }

  close(): Promise<void> {
    return reported(async () => {
      await this.#documents.settled();
      try {
        for (const lock of this.#held) lock.release();
      } finally {
        this.#locks.close();
      }
    });
  }

  #folder({ user, agent }: Scope): string {
    return join(this.#root, 'conversations', fileName(user), fileName(agent));
  }

  /** Locks a conversation for `use`, and keeps the lock only if that returns a lease. */
  async #lease<Result extends Lease | undefined>(
    folder: string,
    name: string,
    use: (lock: Lock) => Result | Promise<Result>,
  ): Promise<Result> {
    const held = await this.#locks.acquire(folder, name, CONTENTION_MS);
    const lock: Lock = {
      ...held,
      release: () => {
        if (!this.#held.delete(lock)) return;
        try {
          logChange(folder, name);
        } finally {
          held.release();
        }
      },
    };
    this.#held.add(lock);
    let lease: Result | undefined;
    try {
      return (lease = await use(lock));
    } finally {
      if (!lease) lock.release();
    }
  }

  #index(folder: string): FolderIndex {
    const isLeased = (name: string): boolean => this.#locks.isHeld(folder, name);
    const index = this.#indexes.get(folder) ?? new FolderIndex(folder, isLeased, this.#searches);
    this.#indexes.delete(folder);
    this.#indexes.set(folder, index);
    const [oldest] = this.#indexes.keys();
    if (this.#indexes.size > MAX_INDEXES) this.#indexes.delete(oldest!);
    return index;
  }
}
