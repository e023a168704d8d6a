import { constants } from 'node:fs';
import type { Dirent, Stats } from 'node:fs';
import { lstat, mkdir, open, readdir, readlink, rm, rmdir, unlink } from 'node:fs/promises';
import type { FileHandle } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { GuestSettings } from '../config/isolation-schema.js';
import { problem } from '../http/problems.js';
import { outsideRoots } from '../problems.js';
import { diskUsage } from './disk-usage.js';
import { workspaceFull } from './problems.js';
import type { Sandbox, Tenant } from './sandbox.js';

const { O_RDONLY, O_WRONLY, O_CREAT, O_EXCL, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK } = constants;
const FLAGS = { read: O_RDONLY, write: O_WRONLY, create: O_WRONLY | O_CREAT | O_EXCL };
const ACCESS = ['none', 'read', 'write', 'remove'] as const;

/**
 * What the gateway itself does to a user's files. Every path must be a real one, from `confine`.
 * Make one for each request: it measures a guest's disk only once.
 *
 * A sandboxed agent can replace a folder with a symlink between that check and the use. So with a
 * sandbox, each operation opens the parent folder, checks where it really is, and works through its
 * descriptor. It also refuses what the sandbox would refuse the agent.
 */
export class UserFiles {
  readonly #accessTo: ReturnType<Sandbox['accessOf']> | undefined;
  readonly #checkRoom: () => Promise<void>;
  #hasRoom: Promise<void> | undefined;

  constructor(
    { isolation, guests }: { isolation?: Sandbox; guests?: GuestSettings | false },
    user: Tenant & { readonly guest?: object },
  ) {
    this.#accessTo = isolation?.accessOf(user);
    this.#checkRoom = async () => {
      if (!isolation || !guests || !user.guest) return;
      const { maxDiskBytes } = guests;
      if ((await diskUsage(isolation, user)) > maxDiskBytes) throw workspaceFull(maxDiskBytes);
    };
  }

  /** Rejects with `storage-limit` if the user is a guest who is over `guests.maxDiskBytes`. */
  requireRoom(): Promise<void> {
    return (this.#hasRoom ??= this.#checkRoom());
  }

  lstat(path: string): Promise<Stats> {
    return this.#entry(path, 'read', (entry) => lstat(entry));
  }

  async readdir(path: string): Promise<string[]> {
    this.#require(path, 'read');
    return this.#inFolder(path, (folder) => readdir(folder));
  }

  /** As {@link readdir}, with each entry's type. */
  async entries(path: string): Promise<Dirent[]> {
    this.#require(path, 'read');
    return this.#inFolder(path, (folder) => readdir(folder, { withFileTypes: true }));
  }

  /** Does not wait for a pipe or a device, so check the handle's `stat()` before using it. */
  open(path: string, purpose: keyof typeof FLAGS): Promise<FileHandle> {
    return this.#entry(path, purpose === 'read' ? 'read' : 'write', (entry) =>
      open(entry, FLAGS[purpose] | O_NOFOLLOW | O_NONBLOCK),
    );
  }

  mkdir(path: string): Promise<void> {
    return this.#entry(path, 'write', (entry) => mkdir(entry));
  }

  /** Makes the missing folders above `path`. */
  async makeParents(path: string): Promise<void> {
    const parent = dirname(path);
    const found = await this.lstat(parent).catch(unless('ENOENT'));
    if (found) return;
    await this.makeParents(parent);
    await this.mkdir(parent).catch(unless('EEXIST'));
  }

  /** Removes a folder with all that is in it. A symlink is removed, and not its target. */
  async remove(path: string): Promise<void> {
    if (!this.#accessTo) return rm(path, { recursive: true });
    this.#require(path, 'remove');
    if (!(await this.lstat(path)).isDirectory()) return this.#entry(path, 'remove', unlink);
    for (const name of await this.readdir(path)) await this.remove(join(path, name));
    return this.#entry(path, 'remove', (entry) => rmdir(entry));
  }

  async #entry<Result>(
    path: string,
    needed: (typeof ACCESS)[number],
    use: (entry: string) => Promise<Result>,
  ): Promise<Result> {
    this.#require(path, needed);
    if (needed === 'write') await this.requireRoom();
    return this.#inFolder(dirname(path), (folder) => use(join(folder, basename(path))));
  }

  async #inFolder<Result>(path: string, use: (folder: string) => Promise<Result>): Promise<Result> {
    if (!this.#accessTo) return use(path);
    const handle = await open(path, O_RDONLY | O_DIRECTORY);
    try {
      const pinned = `/proc/self/fd/${handle.fd}`;
      if ((await readlink(pinned)) !== path) throw outsideRoots(path);
      return await use(pinned);
    } finally {
      await handle.close();
    }
  }

  #require(path: string, needed: (typeof ACCESS)[number]): void {
    const access = this.#accessTo?.(path) ?? needed;
    if (access === 'none') throw outsideRoots(path);
    if (ACCESS.indexOf(access) >= ACCESS.indexOf(needed)) return;
    throw problem(
      'forbidden',
      `The sandbox does not let ${path} be changed.`,
      'Choose another path.',
    );
  }
}

const unless =
  (code: string) =>
  (error: NodeJS.ErrnoException): undefined => {
    if (error.code !== code) throw error;
  };
