import { basename, dirname, join, resolve, sep } from 'node:path';
import { confined, type AgUiExchange } from '../http/call.js';
import { problem } from '../../gateway/http/problems.js';

/** More at once would fill Node's thread pool, where every other user's file work waits. */
export const PARALLEL_LOOKUPS = 4;

/** Confines the parent folder only, so the result may be a symlink itself, and is never a root. */
export async function entryAt(
  call: AgUiExchange,
  field: string,
  base: string,
  path: string,
): Promise<string> {
  const full = resolve(base, path);
  return join(await confined(call, field, dirname(full)), basename(full));
}

/** What is in `.git` decides which commands git runs and which folders it reads, so no route writes there. */
export function writable(path: string): string {
  // Some file systems ignore case and trailing dots, or know a folder by a short name.
  if (!path.split(sep).some((part) => /^(\.git[. ]*|git~1)(:|$)/i.test(part))) return path;
  throw problem('forbidden', 'path: it is inside a .git folder.', 'Use the git routes.');
}
