import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { chmod, cp, lstat, mkdir, mkdtemp, readdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { removeFolder } from '../isolation/folders.js';
import { templateNotCopied } from './problems.js';

/** The guests' copies of the template on this machine, each in a folder named by its user's id. */
export class GuestWorkspaces {
  readonly #root: string;
  readonly #template: string | undefined;
  readonly #copying = new Map<string, Promise<void>>();

  constructor(dataDir: string, template: string | undefined) {
    mkdirSync(join(dataDir, 'guests'), { recursive: true, mode: 0o700 });
    this.#root = realpathSync(join(dataDir, 'guests'));
    this.#template = template && realpathSync(template);
  }

  pathOf(userId: string): string {
    return join(this.#root, userId, 'workspace');
  }

  owners(): Promise<string[]> {
    return readdir(this.#root);
  }

  /** Makes the workspace if it is missing. No one sees half a copy. */
  async ensure(userId: string): Promise<void> {
    if (existsSync(this.pathOf(userId))) return;
    const copying =
      this.#copying.get(userId) ?? this.#copy(userId).finally(() => this.#copying.delete(userId));
    this.#copying.set(userId, copying);
    return copying;
  }

  async remove(userId: string): Promise<void> {
    await this.#copying.get(userId)?.catch(() => {});
    await removeFolder(join(this.#root, userId));
  }

  async #copy(userId: string): Promise<void> {
    const workspace = this.pathOf(userId);
    try {
      await mkdir(join(this.#root, userId), { recursive: true, mode: 0o700 });
      const draft = await mkdtemp(`${workspace}-`);
      // Otherwise a relative symlink would be rewritten to point into the template itself.
      const options = { recursive: true, verbatimSymlinks: true };
      if (this.#template) await cp(this.#template, draft, options);
      await makeEditable(draft);
      await rename(draft, workspace);
    } catch (error) {
      // Another gateway on the same disk may have been faster.
      if (existsSync(workspace)) return;
      throw templateNotCopied((error as NodeJS.ErrnoException).code ?? 'unknown cause');
    }
  }
}

/** A template is often deployed read-only. */
async function makeEditable(path: string): Promise<void> {
  const stats = await lstat(path);
  if (stats.isSymbolicLink()) return;
  if (!(stats.mode & 0o200)) await chmod(path, stats.mode | 0o200);
  for (const name of stats.isDirectory() ? await readdir(path) : []) {
    await makeEditable(join(path, name));
  }
}
