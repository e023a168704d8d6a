import { randomUUID } from 'node:crypto';
import { parseJson } from '../files/disk.js';
import { journalFailed } from '../problems.js';
import type { Documents } from '../types.js';
import { UpdateQueue } from '../update-queue.js';
import { keyOf } from './columns.js';
import type { Database } from './database.js';

const ONE = 'owner_key = $1 AND collection = $2 AND document_key = $3';

interface Row {
  readonly json: string;
  readonly revision: string;
}

/**
 * The documents of one store, a row each. An update is a compare-and-swap and holds no lock, which
 * a paused gateway would keep from the others.
 */
export class PostgresDocuments {
  readonly #database: Database;
  readonly #updates = new UpdateQueue();

  constructor(database: Database) {
    this.#database = database;
  }

  in(collection: string, owner: string): Documents {
    const keysOf = (id: string): string[] => [keyOf(owner), collection, keyOf(id)];
    return {
      get: async (id) => {
        await this.#updates.settled(keysOf(id).join());
        const row = await this.#read(keysOf(id));
        return row && parseJson(row.json);
      },
      list: async () => {
        const rows = await this.#database.query<Row>(
          'SELECT json FROM acp_elements.documents WHERE owner_key = $1 AND collection = $2',
          [keyOf(owner), collection],
        );
        return rows.map(({ json }) => parseJson(json));
      },
      update: (id, change) =>
        this.#updates
          .add(keysOf(id).join(), () => this.#update(keysOf(id), change))
          .catch((error: unknown) => {
            throw journalFailed(error);
          }),
    };
  }

  /** Resolves when the updates that have been asked for are done. */
  settled(): Promise<unknown> {
    return this.#updates.settled();
  }

  async #read(keys: string[]): Promise<Row | undefined> {
    const query = `SELECT json, revision FROM acp_elements.documents WHERE ${ONE}`;
    return (await this.#database.query<Row>(query, keys))[0];
  }

  async #update(keys: string[], change: (value: unknown) => unknown): Promise<void> {
    const revision = randomUUID();
    for (;;) {
      const row = await this.#read(keys);
      // The swap was committed, and its answer lost with the connection.
      if (row?.revision === revision) return;
      const json = JSON.stringify(change(row && parseJson(row.json))) as string | undefined;
      if (json === row?.json) return;
      if ((await this.#swap(keys, row, json === undefined ? json : { json, revision })).length)
        return;
    }
  }

  /** Resolves with no rows if the document is no longer `old`. */
  #swap(keys: string[], old: Row | undefined, row: Row | undefined): Promise<unknown[]> {
    const run = (query: string, ...values: unknown[]): Promise<unknown[]> =>
      this.#database.query(`${query} RETURNING 1`, [...keys, ...values]);
    const unchanged = `WHERE ${ONE} AND revision = $4`;
    if (!row) return run(`DELETE FROM acp_elements.documents ${unchanged}`, old?.revision);
    if (old) {
      const update = `UPDATE acp_elements.documents SET json = $5, revision = $6 ${unchanged}`;
      return run(update, old.revision, row.json, row.revision);
    }
    const insert = `INSERT INTO acp_elements.documents (owner_key, collection, document_key, json, revision)
      VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`;
    return run(insert, row.json, row.revision);
  }
}
