import { TimeSlicer } from '../../time-slices.js';
import { listedStatus } from '../records.js';
import type { Metadata, Listing, ListQuery, Summary } from '../types.js';
import { ChangeReader } from './change-log.js';
import { CONVERSATION_FILE, ConversationFiles } from './conversation-files.js';
import { eachNameIn, statOf } from './disk.js';
import { lockedNames } from './locks.js';
import type { SearchCache } from './search-cache.js';

/** A pruning pass stops after this many conversations that must be kept. */
const PRUNE_LOOKS = 10;
/** How many of the latest conversations are looked at for a status, beside the locked ones. */
const MARKED_LOOKS = 200;

type Listed = Pick<Metadata, 'sessionId' | 'cwd' | 'title' | 'status' | 'prompted'>;

interface Entry {
  readonly name: string;
  readonly updatedAt: number;
  /** Read when a page first needs it. Null if the files do not say whose they are. */
  metadata?: Listed | null;
}

type Position = Pick<Entry, 'name' | 'updatedAt'>;

const latestFirst = (a: Position, b: Position): number =>
  b.updatedAt - a.updatedAt || (a.name < b.name ? 1 : a.name > b.name ? -1 : 0);

/**
 * The conversations of one folder in order of time, kept in memory so that a page reads only its
 * own files. It is only a cache of them.
 */
export class FolderIndex {
  readonly #folder: string;
  readonly #changes: ChangeReader;
  readonly #isLeased: (name: string) => boolean;
  readonly #searches: SearchCache;
  readonly #slicer = new TimeSlicer();
  #locked = new Set<string>();
  /** Replaced on a change, so that a listing that is under way keeps its own. */
  #sorted: readonly Entry[] = [];
  #folderChangedAt: number | undefined;
  #refreshed: Promise<unknown> = Promise.resolve();
  #stale = true;

  constructor(folder: string, isLeased: (name: string) => boolean, searches: SearchCache) {
    this.#isLeased = isLeased;
    this.#searches = searches;
    this.#folder = folder;
    this.#changes = new ChangeReader(folder);
  }

  async list(query: ListQuery): Promise<Listing> {
    const { limit, cursor, cwd, marked, search = '', unprompted = [] } = query;
    const all = await this.#current();
    const entries = marked
      ? all.filter(({ name }, index) => index < MARKED_LOOKS || this.#locked.has(name))
      : all;
    const [time, name = ''] = cursor?.split(' ') ?? [];
    const after = { updatedAt: Number(time ?? Infinity), name };
    const words = search.toLowerCase().split(/\s+/).filter(Boolean);
    const conversations: Summary[] = [];
    let last: Entry | undefined;
    for (const entry of entries) {
      if (!(latestFirst(after, entry) < 0)) continue;
      const metadata =
        entry.metadata === undefined ? await this.#readMetadata(entry) : entry.metadata;
      if (!metadata || !(metadata.prompted || unprompted.includes(metadata.sessionId))) continue;
      if (marked && !metadata.status) continue;
      if (cwd !== undefined && (metadata.cwd ?? cwd) !== cwd) continue;
      const missing = words.filter((word) => !metadata.title?.toLowerCase().includes(word));
      const read = (): Promise<string> =>
        this.#slicer.step().then(() => this.#files(entry.name).words());
      if (missing.length > 0 && !(await this.#searches.has(entry, missing, read))) continue;
      if (last && conversations.length === limit) {
        return { conversations, nextCursor: `${last.updatedAt} ${last.name}` };
      }
      const updatedAt = new Date(entry.updatedAt).toISOString();
      const status = metadata.status && listedStatus(metadata.status, this.#isLeased(entry.name));
      conversations.push({
        sessionId: metadata.sessionId,
        cwd: metadata.cwd,
        title: metadata.title,
        updatedAt,
        ...(status && { status }),
      });
      last = entry;
    }
    return { conversations };
  }

  /** The names of conversations with no prompt and no change since `before`, the oldest first. */
  async *unused(before: number): AsyncGenerator<string> {
    const entries = await this.#current();
    for (let index = entries.length - 1, kept = 0; index >= 0 && kept < PRUNE_LOOKS; index--) {
      const entry = entries[index]!;
      if (entry.metadata?.prompted || entry.metadata === null) continue;
      const isOld = (this.#files(entry.name).updatedAt ?? Infinity) < before;
      const metadata = isOld && (await this.#readMetadata(entry));
      if (metadata && !metadata.prompted) yield entry.name;
      else kept++;
    }
  }

  #files(name: string): ConversationFiles {
    return new ConversationFiles(this.#folder, name);
  }

  async #readMetadata(entry: Entry): Promise<Listed | null> {
    await this.#slicer.step();
    const stored = await this.#files(entry.name).readMetadata();
    if (!stored) return (entry.metadata = null);
    const { sessionId, cwd, status, title, prompted } = stored.metadata;
    return (entry.metadata = { sessionId, cwd, status, title, prompted });
  }

  #current(): Promise<readonly Entry[]> {
    const current = this.#refreshed.then(() => this.#refresh());
    this.#refreshed = current.catch(() => (this.#stale = true));
    return current;
  }

  async #refresh(): Promise<readonly Entry[]> {
    // A writer logs its change before it unlocks, so in this order none falls between the two.
    const locked = lockedNames(this.#folder);
    this.#locked = new Set(locked);
    const logged = this.#changes.read();
    const changedAt = statOf(this.#folder)?.mtimeMs;
    // Files that were copied in or deleted by hand change the folder and not the log.
    const isUnlogged = changedAt !== this.#folderChangedAt && !logged?.length && !locked.length;
    const rescan = this.#stale || !logged || isUnlogged;
    this.#folderChangedAt = changedAt;
    this.#stale = false;

    const names = rescan ? await this.#allNames() : new Set([...locked, ...logged]);
    if (names.size === 0) return this.#sorted;
    const fresh: Entry[] = [];
    for (const name of names) {
      await this.#slicer.step();
      const { updatedAt } = this.#files(name);
      if (updatedAt !== undefined) fresh.push({ name, updatedAt });
    }
    const unchanged = rescan ? [] : this.#sorted.filter(({ name }) => !names.has(name));
    return (this.#sorted = fresh.concat(unchanged).sort(latestFirst));
  }

  async #allNames(): Promise<Set<string>> {
    const names = new Set(this.#sorted.map(({ name }) => name));
    for (const file of eachNameIn(this.#folder)) {
      const name = CONVERSATION_FILE.exec(file)?.[1];
      if (name) names.add(name);
      await this.#slicer.step();
    }
    return names;
  }
}
