import { setTimeout as delay } from 'node:timers/promises';
import { HEAP_BYTES, heapSize } from '../heap.js';
import { nextSlice } from '../time-slices.js';
import { listFiles, type FileListing, type Workspace } from './list-files.js';

/** A list is read again once it is this many times as old as reading it took. */
const AGE_FACTOR = 10;
/** How long a search waits for a newer list, before it uses the one that it has. */
const PATIENCE_MS = 50;
const IDLE_MS = 5 * 60_000;
/** For the lists beside the latest. */
const MAX_KEPT_BYTES = HEAP_BYTES / 16;
const SLICE_PATHS = 5000;

interface Indexed extends FileListing {
  readonly folded: string[];
  readonly staleAt: number;
  readonly bytes: number;
}

interface Entry {
  list?: Indexed;
  reading?: Promise<Indexed>;
  expiry?: NodeJS.Timeout;
}

/** macOS stores accents as separate characters, and keyboards type them joined. */
const fold = (text: string): string => text.normalize().toLowerCase();

function hasInOrder(text: string, letters: string, from: number): boolean {
  for (const letter of letters) if ((from = text.indexOf(letter, from) + 1) === 0) return false;
  return true;
}

/** From 0, for a name that starts with the query, to 4, for its letters spread over the path. */
function rankOf(path: string, query: string): number | undefined {
  if (!hasInOrder(path, query, 0)) return undefined;
  const name = path.lastIndexOf('/') + 1;
  if (path.startsWith(query, name)) return 0;
  if (path.includes(query, name)) return 1;
  if (path.includes(query)) return 2;
  return hasInOrder(path, query, name) ? 3 : 4;
}

/** Finds files by name, in the folders that were searched lately. */
export class FileIndex {
  /** The least recently used first. */
  readonly #entries = new Map<string, Entry>();

  /** The best `count` matches, from the list kept under `key`. Among equals, the shorter path wins. */
  async find(
    key: string,
    workspace: Workspace,
    query: string,
    count: number,
  ): Promise<FileListing> {
    const { paths, folded, partial } = await this.#list(key, workspace);
    const wanted = fold(query);
    if (!wanted) return { paths: paths.slice(0, count), partial };
    const best: { score: number; path: string }[] = [];
    for (let index = 0; index < paths.length; index++) {
      if (index % SLICE_PATHS === SLICE_PATHS - 1) await nextSlice();
      const rank = rankOf(folded[index]!, wanted);
      if (rank === undefined) continue;
      const path = paths[index]!;
      const score = rank * 2 ** 16 + path.length;
      if (best.length === count && score >= best.at(-1)!.score) continue;
      best.splice(best.findLastIndex((other) => other.score <= score) + 1, 0, { score, path });
      best.length = Math.min(best.length, count);
    }
    return { paths: best.map(({ path }) => path), partial };
  }

  #list(key: string, workspace: Workspace): Indexed | Promise<Indexed> {
    const entry = this.#entries.get(key) ?? {};
    this.#forget(key);
    this.#entries.set(key, entry);
    entry.expiry = setTimeout(() => this.#forget(key), IDLE_MS).unref();
    const { list } = entry;
    if (list && (entry.reading || performance.now() < list.staleAt)) return list;
    entry.reading ??= this.#read(entry, workspace);
    return list ? Promise.race([entry.reading, delay(PATIENCE_MS, list)]) : entry.reading;
  }

  async #read(entry: Entry, workspace: Workspace): Promise<Indexed> {
    const started = performance.now();
    const { paths, partial } = await listFiles(workspace);
    const ended = performance.now();
    const staleAt = ended + (ended - started) * AGE_FACTOR;
    entry.list = { paths, partial, folded: paths.map(fold), staleAt, bytes: 2 * heapSize(paths) };
    entry.reading = undefined;
    let kept = 0;
    for (const [key, other] of [...this.#entries].reverse()) {
      if (other !== entry && (kept += other.list?.bytes ?? 0) > MAX_KEPT_BYTES) this.#forget(key);
    }
    return entry.list;
  }

  #forget(key: string): void {
    clearTimeout(this.#entries.get(key)?.expiry);
    this.#entries.delete(key);
  }
}
