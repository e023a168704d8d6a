// File operations of the store. They are synchronous: each is a few system calls on a small
// file, and no other work of this process can come between a check and the write that it guards.
import { createHash, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { joinLines, type Text } from '../../heap.js';

/** Ids come from users and agents, so none of them reaches a path as it is. */
export const fileName = (id: string): string =>
  createHash('sha256').update(id).digest('hex').slice(0, 32);

export const PRIVATE = { mode: 0o600 };

export function makeFolder(path: string): void {
  fs.mkdirSync(path, { recursive: true, mode: 0o700 });
}

/** Returns undefined if the file that `action` needs does not exist. */
export function ifExists<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

export const readText = (path: string): string | undefined =>
  ifExists(() => fs.readFileSync(path, 'utf8'));

export const namesIn = (folder: string): string[] => ifExists(() => fs.readdirSync(folder)) ?? [];

/** Reads the folder only as fast as the names are taken. */
export function* eachNameIn(folder: string): Generator<string> {
  const entries = ifExists(() => fs.opendirSync(folder));
  try {
    for (let entry; (entry = entries?.readSync());) yield entry.name;
  } finally {
    entries?.closeSync();
  }
}

export const statOf = (path: string): fs.Stats | undefined =>
  fs.statSync(path, { throwIfNoEntry: false });

export const removeFile = (path: string): void => fs.rmSync(path, { force: true });

/** Returns null for what is not JSON. Trimming drops the byte order mark that an editor may add. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text.trim());
  } catch {
    return null;
  }
}

/** A reader sees the old text or the new, never a part. */
export function replaceFile(path: string, text: Text): void {
  const draft = `${path}.${randomUUID()}.new`;
  try {
    fs.writeFileSync(draft, text, PRIVATE);
    fs.renameSync(draft, path);
  } finally {
    removeFile(draft);
  }
}

/** Ends a torn last line first, so that it costs only itself. */
export function appendLines(path: string, lines: readonly Text[]): void {
  const file = fs.openSync(path, 'a+', PRIVATE.mode);
  try {
    const { size } = fs.fstatSync(file);
    const last = Buffer.from('\n');
    if (size > 0) fs.readSync(file, last, 0, 1, size - 1);
    fs.appendFileSync(file, joinLines(last.toString() === '\n' ? lines : ['', ...lines]));
  } finally {
    fs.closeSync(file);
  }
}
