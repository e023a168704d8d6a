import type { Dirent } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTask } from 'node:timers/promises';
import type { UserFiles } from '../isolation/user-files.js';
import { parseGitignore, type IgnoreRule } from './gitignore.js';
import { readText } from './read-text.js';

const LIST_LIMITS = { entries: 250_000, characters: 32 * 2 ** 20, ms: 10_000 };
const MAX_GITIGNORE_BYTES = 2 ** 16;
const ALWAYS_SKIPPED = new Set(['.git', '.hg', '.svn', 'node_modules']);
const SLICE_MS = 8;
const PARALLEL_READS = 4;

export interface FileListing {
  /** Relative, with forward slashes, the shallowest first. */
  readonly paths: string[];
  /** A limit was reached, so the deepest files are missing. */
  readonly partial: boolean;
}

export interface Workspace {
  readonly files: UserFiles;
  /** A real path. */
  readonly root: string;
  /** A folder that is never entered. */
  readonly hidden?: string;
}

interface Folder {
  readonly segments: readonly string[];
  /** The rules of each .gitignore above it, the nearest first and the last line first. */
  readonly ignores: readonly { depth: number; rules: IgnoreRule[] }[];
}

function isIgnored({ ignores }: Folder, segments: readonly string[], isFolder: boolean): boolean {
  for (const { depth, rules } of ignores) {
    const path = segments.slice(depth);
    const rule = rules.find((one) => (isFolder || !one.foldersOnly) && one.matches(path));
    if (rule) return !rule.negated;
  }
  return false;
}

/** The files under `root` that git would not ignore. It follows no symlink. */
export async function listFiles({ files, root, hidden }: Workspace): Promise<FileListing> {
  const paths: string[] = [];
  const folders: Folder[] = [{ segments: [], ignores: [] }];
  const started = performance.now();
  let [characters, rested] = [0, started];

  const read = async ({ segments, ignores }: Folder): Promise<Folder & { entries: Dirent[] }> => {
    const path = join(root, ...segments);
    const entries = path === hidden ? [] : await files.entries(path).catch(() => []);
    if (!entries.some(({ name }) => name === '.gitignore')) return { segments, ignores, entries };
    const text = await readText(files, join(path, '.gitignore'), MAX_GITIGNORE_BYTES).catch(
      () => '',
    );
    const own = { depth: segments.length, rules: parseGitignore(text).reverse() };
    return { segments, ignores: [own, ...ignores], entries };
  };

  for (let next = 0; next < folders.length;) {
    const batch = folders.slice(next, next + PARALLEL_READS);
    next += batch.length;
    for (const folder of await Promise.all(batch.map(read))) {
      for (const entry of folder.entries) {
        const now = performance.now();
        const isFull =
          paths.length + folders.length > LIST_LIMITS.entries ||
          characters > LIST_LIMITS.characters;
        if (isFull || now - started > LIST_LIMITS.ms) return { paths, partial: true };
        if (now - rested > SLICE_MS) rested = await nextTask().then(() => performance.now());
        const segments = [...folder.segments, entry.name];
        const isFolder = entry.isDirectory();
        if (ALWAYS_SKIPPED.has(entry.name) || isIgnored(folder, segments, isFolder)) continue;
        const path = segments.join('/');
        characters += path.length;
        if (isFolder) folders.push({ segments, ignores: folder.ignores });
        else paths.push(path);
      }
    }
  }
  return { paths, partial: false };
}
