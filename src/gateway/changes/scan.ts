// Decides what a snapshot holds, from the names and sizes in a folder.
import { createHash } from 'node:crypto';
import type { Stats } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { listFiles } from '../files/list-files.js';
import type { UserFiles } from '../isolation/user-files.js';
import { noSnapshot } from './problems.js';
import { IGNORED, notKept } from './steps.js';

const MIB = 2 ** 20;
const MAX_FILES = 50_000;
const MAX_FILE_BYTES = 16 * MIB;
const PARALLEL_LOOKUPS = 8;
/** The coarsest file times in use. A file changed this recently may change again with no trace. */
const TIME_GRAIN_MS = 2000;
const SMALLER = 'Work in a smaller folder, or list more of it in .gitignore';

export interface Scan {
  /** The files and symlinks whose content is kept. */
  readonly kept: string[];
  /** What stands in for each of the other paths. */
  readonly placeholders: Map<string, string>;
  /** Equal for two scans only if nothing has changed between them. */
  readonly fingerprint: string | undefined;
}

export interface ScanOptions {
  readonly files: UserFiles;
  /** A folder that is never entered. */
  readonly hidden: string;
  readonly maxBytes: number;
}

async function isReadable(files: UserFiles, path: string, stats: Stats): Promise<boolean> {
  if (stats.isSymbolicLink() || (stats.mode & 0o444) === 0o444) return true;
  const handle = await files.open(path, 'read').catch(() => undefined);
  await handle?.close();
  return handle !== undefined;
}

export async function scan(root: string, { files, hidden, maxBytes }: ScanOptions): Promise<Scan> {
  const settled = Date.now() - TIME_GRAIN_MS;
  const { paths, ignored, partial } = await listFiles({ files, root, hidden });
  if (partial || paths.length > MAX_FILES) {
    throw noSnapshot(`the folder has more than ${MAX_FILES} files`, `${SMALLER}.`);
  }
  const kept: string[] = [];
  const placeholders = new Map(ignored.map((path) => [path, IGNORED]));
  let bytes = 0;
  let isSettled = true;
  const marks = await pLimit(PARALLEL_LOOKUPS).map(paths, async (path) => {
    // It may be gone by now, or be hidden from the user's sandbox.
    const stats = await files.lstat(join(root, path)).catch(() => undefined);
    if (!stats?.isFile() && !stats?.isSymbolicLink()) return '';
    const { size, mtimeMs, ctimeMs, ino } = stats;
    if (size > MAX_FILE_BYTES || !(await isReadable(files, join(root, path), stats))) {
      placeholders.set(
        path,
        notKept(createHash('sha1').update(`${size} ${mtimeMs}`).digest('hex')),
      );
    } else {
      kept.push(path);
      bytes += size;
    }
    isSettled &&= ctimeMs < settled;
    return `${path} ${size} ${mtimeMs} ${ctimeMs} ${ino}`;
  });
  if (bytes > maxBytes) {
    throw noSnapshot(
      `the folder holds more than ${maxBytes} bytes`,
      `${SMALLER}, or raise limits.maxSnapshotBytes.`,
    );
  }
  const hash = createHash('sha256').update([...marks, ...ignored].join('\0'));
  return { kept, placeholders, fingerprint: isSettled ? hash.digest('hex') : undefined };
}
