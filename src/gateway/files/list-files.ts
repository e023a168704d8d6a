import type { Dirent } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { UserFiles } from '../isolation/user-files.js';
import { TimeSlicer } from '../time-slices.js';
import { parseGitignore, type IgnoreRule } from './gitignore.js';
import { readText } from './read-text.js';

const LIST_LIMITS = { entries: 250_000, characters: 32 * 2 ** 20, ms: 10_000 };
const MAX_GITIGNORE_BYTES = 2 ** 16;
const ALWAYS_SKIPPED = new Set(['.git', '.hg', '.svn', 'node_modules']);
const PARALLEL_READS = 4;

export interface FileListing {
  /** Relative, with forward slashes, the shallowest first. */
  readonly paths: string[];
  /** A limit was reached, so the deepest files are missing. */
  readonly partial: boolean;
}

interface FullListing extends FileListing {
  /** The files and the topmost folders that were left out. */
  readonly ignored: string[];
}

export interface Workspace {
  readonly files: UserFiles;
  /** A real path. */
  readonly root: string;
  /** A folder that is never entered. */
  readonly hidden?: string;
}

/** The rules of one .gitignore, last line first, and how many segments lead to its folder. */
interface IgnoreFile {
  readonly depth: number;
  readonly rules: IgnoreRule[];
}

interface Folder {
  /** From the top of the repository, or from the root if it is in none. */
  readonly segments: readonly string[];
  /** The nearest first. */
  readonly ignores: readonly IgnoreFile[];
}

function isIgnored({ ignores }: Folder, segments: readonly string[], isFolder: boolean): boolean {
  for (const { depth, rules } of ignores) {
    const path = segments.slice(depth);
    const rule = rules.find((one) => (isFolder || !one.foldersOnly) && one.matches(path));
    if (rule) return !rule.negated;
  }
  return false;
}

async function withOwnRules(files: UserFiles, path: string, folder: Folder): Promise<Folder> {
  const text = await readText(files, join(path, '.gitignore'), MAX_GITIGNORE_BYTES).catch(() => '');
  const own = { depth: folder.segments.length, rules: parseGitignore(text).reverse() };
  return { ...folder, ignores: [own, ...folder.ignores] };
}

/** A folder with the rules of the repository around it. One that those rules ignore starts afresh. */
async function inRepository(files: UserFiles, path: string): Promise<Folder | undefined> {
  const top = { segments: [], ignores: [] };
  if (await files.lstat(join(path, '.git')).catch(() => undefined)) return top;
  const above = dirname(path) === path ? undefined : await inRepository(files, dirname(path));
  if (!above) return undefined;
  const parent = await withOwnRules(files, dirname(path), above);
  const segments = [...parent.segments, basename(path)];
  return isIgnored(parent, segments, true) ? top : { segments, ignores: parent.ignores };
}

/** The files under `root` that git would not ignore. It follows no symlink. */
export async function listFiles({ files, root, hidden }: Workspace): Promise<FullListing> {
  const paths: string[] = [];
  const ignored: string[] = [];
  const folders = [(await inRepository(files, root)) ?? { segments: [], ignores: [] }];
  const rootDepth = folders[0]!.segments.length;
  const started = performance.now();
  const slicer = new TimeSlicer();
  let characters = 0;

  const read = async (folder: Folder): Promise<Folder & { entries: Dirent[] }> => {
    const path = join(root, ...folder.segments.slice(rootDepth));
    const entries = path === hidden ? [] : await files.entries(path).catch(() => []);
    const hasRules = entries.some(({ name }) => name === '.gitignore');
    return { ...(hasRules ? await withOwnRules(files, path, folder) : folder), entries };
  };

  for (let next = 0; next < folders.length;) {
    const batch = folders.slice(next, next + PARALLEL_READS);
    next += batch.length;
    for (const folder of await Promise.all(batch.map(read))) {
      for (const entry of folder.entries) {
        const now = performance.now();
        const isFull =
          paths.length + folders.length + ignored.length > LIST_LIMITS.entries ||
          characters > LIST_LIMITS.characters;
        if (isFull || now - started > LIST_LIMITS.ms) return { paths, ignored, partial: true };
        await slicer.step();
        if (ALWAYS_SKIPPED.has(entry.name)) continue;
        const segments = [...folder.segments, entry.name];
        const isFolder = entry.isDirectory();
        const path = segments.slice(rootDepth).join('/');
        characters += path.length;
        if (isIgnored(folder, segments, isFolder)) ignored.push(path);
        else if (isFolder) folders.push({ segments, ignores: folder.ignores });
        else paths.push(path);
      }
    }
  }
  return { paths, ignored, partial: false };
}
