import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { TimeSlicer } from '../../time-slices.js';
import { ifExists, statOf } from './disk.js';

/** A conversation's files and folders start with its name. Locks and the change log do not count. */
const OF_CONVERSATION = /^[0-9a-f]{32}(?!.*lock)/;

/** The bytes of the conversations below a folder. */
export async function bytesIn(root: string): Promise<number> {
  const slicer = new TimeSlicer();
  let bytes = 0;
  const folders = [root];
  for (const folder of folders) {
    for (const entry of ifExists(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
      if (!OF_CONVERSATION.test(entry.name)) continue;
      await slicer.step();
      const path = join(folder, entry.name);
      if (entry.isDirectory()) folders.push(path);
      else bytes += statOf(path)?.size ?? 0;
    }
  }
  return bytes;
}
