import { join } from 'node:path';
import { TimeSlicer } from '../../time-slices.js';
import { journalFailed } from '../problems.js';
import type { Documents } from '../types.js';
import { UpdateQueue } from '../update-queue.js';
import { fileName, namesIn, parseJson, readText, removeFile, replaceFile } from './disk.js';
import type { Locks } from './locks.js';

function read(path: string): unknown {
  const text = readText(path);
  return text === undefined ? undefined : parseJson(text);
}

/** The documents of one store, a file each. */
export class FileDocuments {
  readonly #locks: Locks;
  readonly #waitMs: number;
  readonly #updates = new UpdateQueue();

  /** `waitMs` must outlast a lock that nobody renews. */
  constructor(locks: Locks, waitMs: number) {
    this.#locks = locks;
    this.#waitMs = waitMs;
  }

  in(folder: string): Documents {
    const pathOf = (id: string): string => join(folder, `${fileName(id)}.json`);
    const fail = (error: unknown): never => {
      throw journalFailed(error);
    };
    return {
      get: (id) =>
        this.#updates
          .settled(pathOf(id))
          .then(() => read(pathOf(id)))
          .catch(fail),
      list: () => this.#list(folder).catch(fail),
      update: (id, change) =>
        this.#updates
          .add(pathOf(id), async () => {
            const lock = await this.#locks.acquire(folder, fileName(id), this.#waitMs);
            try {
              const value = change(read(pathOf(id)));
              lock.check();
              if (value === undefined) removeFile(pathOf(id));
              else replaceFile(pathOf(id), JSON.stringify(value));
            } finally {
              lock.release();
            }
          })
          .catch(fail),
    };
  }

  /** Resolves when the updates that have been asked for are done. */
  async settled(): Promise<void> {
    await this.#updates.settled();
  }

  async #list(folder: string): Promise<unknown[]> {
    const values: unknown[] = [];
    const slicer = new TimeSlicer();
    for (const name of namesIn(folder)) {
      await slicer.step();
      const value = name.endsWith('.json') ? read(join(folder, name)) : undefined;
      if (value !== undefined) values.push(value);
    }
    return values;
  }
}
