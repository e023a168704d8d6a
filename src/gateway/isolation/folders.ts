import { chmod, readdir, rm } from 'node:fs/promises';
import { isAbsolute, join, relative, sep } from 'node:path';
import { fileName } from '../store/files/disk.js';

/** Holds what one user has on this machine beside the store, such as the sandbox's home. */
export const userFolder = ({ dataDir }: { dataDir: string }, userId: string): string =>
  join(dataDir, 'users', fileName(userId));

/** Whether `path` is `folder` or lies below it. Symlinks are not followed. */
export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}

/** Also removes what an agent has made read-only. No process may be working in the folder. */
export async function removeFolder(folder: string): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true, maxRetries: 2 });
  await remove().catch(() => makeWritable(folder).then(remove));
}

async function makeWritable(folder: string): Promise<void> {
  await chmod(folder, 0o700);
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) await makeWritable(join(folder, entry.name));
  }
}
