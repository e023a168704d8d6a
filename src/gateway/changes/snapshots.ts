import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { cp, mkdir, readdir, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { GatewaySettings } from '../config/settings.js';
import type { User } from '../core.js';
import { UserFiles } from '../isolation/user-files.js';
import { gitFor, type Git } from './git.js';
import { noSnapshot, notReverted } from './problems.js';
import { scan, type Scan } from './scan.js';
import { isKept, type Change, type Version } from './steps.js';

/** Git knows this tree in any repository. */
const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';
const NO_FILE = `000000 ${'0'.repeat(40)}`;
/** Overrides any .gitattributes, so that a file's bytes are stored and restored as they are. */
const ATTRIBUTES = '* -text -filter -ident -working-tree-encoding !diff\n';
/** All snapshots of a folder may take this many times `maxSnapshotBytes`. */
const HISTORY_FACTOR = 4;
const REMEMBERED_FOLDERS = 1000;

/** The last snapshot in each repository, which spares git's work while nothing changes. */
const latest = new Map<string, { fingerprint: string; tree: string }>();

const fields = (output: Buffer): string[] => output.toString().split('\0').slice(0, -1);
const indexInfo = (entries: Iterable<readonly [string, Version]>): string =>
  Array.from(entries, ([path, version]) => `${version ?? NO_FILE}\t${path}\0`).join('');

/** The states of one folder, as trees in a git repository that its conversations share. */
export class Snapshots {
  readonly #settings: GatewaySettings;
  readonly #folder: string;
  readonly #gitDir: string;
  readonly #files: UserFiles;
  readonly #git: Git;

  constructor(settings: GatewaySettings, user: User, folder: string, gitDir: string) {
    this.#settings = settings;
    this.#folder = folder;
    this.#gitDir = gitDir;
    this.#files = new UserFiles(settings, user);
    this.#git = gitFor(settings, user, folder, gitDir);
  }

  /** Resolves with the tree of the folder as it is now. */
  async take(): Promise<string> {
    const { dataDir, limits } = this.#settings;
    const hidden = await realpath(dataDir).catch(() => dataDir);
    const options = { files: this.#files, hidden, maxBytes: limits.maxSnapshotBytes };
    const found = await scan(this.#folder, options);
    if (found.kept.length + found.placeholders.size === 0) return EMPTY_TREE;
    const known = latest.get(this.#gitDir);
    const isMade = existsSync(join(this.#gitDir, 'info', 'attributes'));
    if (isMade && known && known.fingerprint === found.fingerprint) return known.tree;
    await this.#files.requireRoom();
    if (isMade) await this.#checkSize();
    else await this.#create();
    const tree = await this.#store(found);
    latest.delete(this.#gitDir);
    if (found.fingerprint) latest.set(this.#gitDir, { fingerprint: found.fingerprint, tree });
    if (latest.size > REMEMBERED_FOLDERS) latest.delete(latest.keys().next().value!);
    return tree;
  }

  /** Protects a tree from pruning until its owner is dropped. */
  async keep(owner: string, tree: string): Promise<void> {
    if (tree !== EMPTY_TREE) await this.#git(['update-ref', `refs/${owner}/${tree}`, tree]);
  }

  /** Frees what only this owner kept. Recent objects stay, since a snapshot may be under way. */
  async drop(owner: string): Promise<void> {
    const refs = join(this.#gitDir, 'refs');
    if (!existsSync(refs)) return;
    latest.delete(this.#gitDir);
    await rm(join(refs, owner), { recursive: true, force: true });
    if ((await readdir(refs)).length === 0)
      await rm(this.#gitDir, { recursive: true, force: true });
    else await this.#git(['prune', '--expire=10.minutes.ago']);
  }

  async diff(before: string, after: string): Promise<Change[]> {
    if (before === after) return [];
    const parts = fields(await this.#git(['diff-tree', '-r', '-z', '--no-renames', before, after]));
    const version = (text: string): Version => (text === NO_FILE ? null : text);
    return Array.from({ length: parts.length / 2 }, (_, index) => {
      const [oldMode, newMode, oldId, newId] = parts[2 * index]!.slice(1).split(' ');
      const [from, to] = [version(`${oldMode} ${oldId}`), version(`${newMode} ${newId}`)];
      return { path: parts[2 * index + 1]!, from, to };
    });
  }

  /** The lines that each change added and removed. Binary files are left out. */
  async countLines(changes: readonly Change[]): Promise<Map<string, [number, number]>> {
    if (changes.length === 0) return new Map();
    const side = (key: 'from' | 'to'): Promise<string> =>
      this.#edit(
        EMPTY_TREE,
        changes.map((change) => [change.path, change[key]]),
      );
    const trees = await Promise.all([side('from'), side('to')]);
    const output = await this.#git([
      'diff-tree',
      '-r',
      '-z',
      '--no-renames',
      '--numstat',
      ...trees,
    ]);
    const counted = fields(output).map((line) => /^(\d+)\t(\d+)\t(.*)$/s.exec(line));
    return new Map(counted.flatMap((m) => (m ? [[m[3]!, [Number(m[1]), Number(m[2])]]] : [])));
  }

  async read(version: Version): Promise<Buffer> {
    return version ? this.#git(['cat-file', 'blob', version.split(' ')[1]!]) : Buffer.alloc(0);
  }

  /** Takes back changes in the folder. Git refuses if one of the files no longer matches `current`. */
  async revert(current: string, changes: readonly Change[]): Promise<void> {
    const target = await this.#edit(
      current,
      changes.map(({ path, from }) => [path, from]),
    );
    const blocker = (await this.diff(current, target)).find((change) => !isKept(change));
    if (blocker) {
      const reason = `it would overwrite “${blocker.path}”, which the snapshots do not keep`;
      throw notReverted(reason, 'Move that away first.');
    }
    const restoreModes = await this.#noteModes(changes);
    await this.#withIndex(async (index) => {
      await this.#git(['read-tree', current], { index });
      await this.#git(['update-index', '-q', '--ignore-submodules', '--refresh'], { index });
      await this.#git(['read-tree', '-m', '-u', current, target], { index });
    });
    await restoreModes();
  }

  /** Git writes a file anew with the default permissions, which would open a private one to all. */
  async #noteModes(changes: readonly Change[]): Promise<() => Promise<void>> {
    const modes = new Map<string, number>();
    for (const { path, from, to } of changes) {
      if (!from?.startsWith('100') || from.slice(0, 6) !== to?.slice(0, 6)) continue;
      const file = join(this.#folder, path);
      modes.set(file, (await this.#files.lstat(file)).mode & 0o777);
    }
    return async () => {
      for (const [file, mode] of modes) {
        const handle = await this.#files.open(file, 'write');
        await handle.chmod(mode).finally(() => handle.close());
      }
    };
  }

  /** By hand, since `git init` refuses to run beside another that makes the same repository. */
  async #create(): Promise<void> {
    for (const name of ['objects', 'refs', 'info']) {
      await mkdir(join(this.#gitDir, name), { recursive: true, mode: 0o700 });
    }
    await writeFile(join(this.#gitDir, 'HEAD'), 'ref: refs/heads/none\n');
    await writeFile(join(this.#gitDir, 'info', 'attributes'), ATTRIBUTES);
  }

  async #checkSize(): Promise<void> {
    const kib = Number(/(\d+) kilobytes/.exec(String(await this.#git(['count-objects'])))?.[1]);
    const most = HISTORY_FACTOR * Math.max(this.#settings.limits.maxSnapshotBytes, 2 ** 20);
    if (kib * 1024 <= most) return;
    throw noSnapshot(
      `the snapshots of this folder take more than ${most} bytes`,
      'Delete some of its conversations, or raise limits.maxSnapshotBytes.',
    );
  }

  /** The shared index remembers which files git has read. Each snapshot works on a copy of it. */
  #store({ kept, placeholders }: Scan): Promise<string> {
    const shared = join(this.#gitDir, 'index');
    return this.#withIndex(async (index) => {
      const wanted = new Set(kept);
      const isKnown = existsSync(shared);
      if (isKnown) await cp(shared, index, { preserveTimestamps: true });
      const listed = isKnown ? fields(await this.#git(['ls-files', '-z', '-s'], { index })) : [];
      const stale = listed.flatMap((line): [string, Version][] => {
        const path = line.slice(line.indexOf('\t') + 1);
        return wanted.has(path) && isKept({ path, from: line, to: null }) ? [] : [[path, null]];
      });
      const info = indexInfo([...stale, ...placeholders]);
      if (info) await this.#git(['update-index', '-z', '--index-info'], { index, input: info });
      const add = ['update-index', '-z', '--add', '--remove', '--replace', '--stdin'];
      await this.#git(add, { index, input: kept.map((path) => `${path}\0`).join('') });
      const tree = await this.#writeTree(index);
      await rename(index, shared);
      return tree;
    });
  }

  #edit(tree: string, entries: readonly (readonly [string, Version])[]): Promise<string> {
    return this.#withIndex(async (index) => {
      if (tree !== EMPTY_TREE) await this.#git(['read-tree', tree], { index });
      const input = indexInfo(entries);
      await this.#git(['update-index', '-z', '--index-info'], { index, input });
      return this.#writeTree(index);
    });
  }

  async #writeTree(index: string): Promise<string> {
    return String(await this.#git(['write-tree'], { index })).trim();
  }

  async #withIndex<Result>(use: (index: string) => Promise<Result>): Promise<Result> {
    const index = join(this.#gitDir, `index-${randomUUID()}`);
    return use(index).finally(() => rm(index, { force: true }));
  }
}
