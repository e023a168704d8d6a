import { toSettings } from '../config/settings.js';
import type { GatewayConfig } from '../config/types.js';
import { statOf } from '../store/files/disk.js';
import { importFiles } from '../store/postgres/import.js';
import type { Outcome } from '../store/postgres/import.js';
import { PostgresStore } from '../store/postgres/postgres-store.js';
import { readUserKey, sharedKey, USER_KEY } from '../user-key.js';
import { badUsage } from './arguments.js';

const FAULTS: Partial<Record<Outcome, string>> = {
  conflict: 'the database has another version, or it was deleted there',
  unreadable: 'it is damaged, or is from a newer acp-elements',
};

/** Copies the config's `dataDir` into its `database`. Resolves with whether nothing was left out. */
export async function importDataDir(config: GatewayConfig): Promise<boolean> {
  const { database, dataDir } = toSettings(config);
  if (!database)
    throw badUsage('Name the database to import into, with --database or in the config.');
  if (!statOf(dataDir)?.isDirectory()) throw badUsage(`There is no folder ${dataDir} to import.`);

  const store = new PostgresStore(database, { outageMs: 0 });
  const counts = { conversation: 0, document: 0, unchanged: 0, leftOut: 0 };
  try {
    await store.database.withClient(async (client) => {
      for await (const { kind, path, outcome } of importFiles(dataDir, client)) {
        if (FAULTS[outcome]) console.error(`Left out ${path}: ${FAULTS[outcome]}.`);
        counts[outcome === 'copied' ? kind : outcome === 'unchanged' ? outcome : 'leftOut']++;
      }
    });
    const key = readUserKey(dataDir);
    if (key && key !== (await sharedKey(store, USER_KEY, key))) {
      console.error(
        'The database has another user key, so unsent drafts in browsers do not carry over.',
      );
    }
  } finally {
    await store.close();
  }
  console.log(`Imported ${dataDir}

  Conversations copied:  ${counts.conversation}
  Other records copied:  ${counts.document}
  Already imported:      ${counts.unchanged}
  Left out:              ${counts.leftOut}`);
  return counts.leftOut === 0;
}
