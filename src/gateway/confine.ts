import { readlink, realpath } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import type { User } from './core.js';
import { outsideRoots } from './problems.js';

/** Linux gives up on a path after this many symlinks too. */
const MAX_LINKS = 40;

/** The real path of `path`, which need not exist. Rejects unless that is inside one of the roots. */
export async function confine({ cwd, roots }: User, path: string): Promise<string> {
  const real = await follow(resolve(cwd, path), MAX_LINKS).catch(() => undefined);
  for (const root of real ? roots : []) {
    const way = relative(await follow(root, MAX_LINKS), real as string);
    if (way.split(sep)[0] !== '..' && !isAbsolute(way)) return real as string;
  }
  throw outsideRoots(path);
}

export const realPath = (path: string): Promise<string> => follow(path, MAX_LINKS);

async function follow(path: string, linksLeft: number): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    const missing = ['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '');
    if (!missing || linksLeft === 0 || dirname(path) === path) throw error;
  }
  const parent = await follow(dirname(path), linksLeft);
  const real = join(parent, basename(path));
  // Writing to a link whose target is missing creates the target.
  const target = await readlink(real).catch(() => undefined);
  return target === undefined ? real : follow(resolve(parent, target), linksLeft - 1);
}
