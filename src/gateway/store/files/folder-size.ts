import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { ifExists, statOf } from './disk.js';

/** How many files are measured before other work gets its turn. */
const SLICE = 500;
/** A conversation's files and folders start with its name. Locks and the change log do not count. */
const OF_CONVERSATION = /^[0-9a-f]{32}(?!.*lock)/;

/** The bytes of the conversations below a folder. */
export async function bytesIn(root: string): Promise<number> {
  let [bytes, files] = [0, 0];
  const folders = [root];
  for (const folder of folders) {
    for (const entry of ifExists(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
      if (!OF_CONVERSATION.test(entry.name)) continue;
      if (++files % SLICE === 0) await nextTurn();
      const path = join(folder, entry.name);
      if (entry.isDirectory()) folders.push(path);
      else bytes += statOf(path)?.size ?? 0;
    }
  }
  return bytes;
}
