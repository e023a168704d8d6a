// The file system that a sandbox sees, as a list of mounts.
import { dirname } from 'node:path';
import { isWithin } from './folders.js';

export interface Mount {
  /** Where it is in the sandbox. */
  readonly path: string;
  /**
   * `system`, `read` and `write` show the host's `source`. `link` is a symlink to `source`.
   * `scratch` is a tmpfs. `no-folder` and `no-file` hide what a mount above them would show.
   */
  readonly kind: 'system' | 'read' | 'write' | 'link' | 'scratch' | 'no-folder' | 'no-file';
  /** By default, `path`. */
  readonly source?: string;
}

const showsHost = (mount?: Mount): boolean =>
  mount?.kind === 'system' || mount?.kind === 'read' || mount?.kind === 'write';

/** The mount that decides what is at `path`. `mounts` must come from {@link arrange}. */
export const mountAt = (mounts: readonly Mount[], path: string): Mount | undefined =>
  mounts.filter((mount) => isWithin(mount.path, path)).at(-1);

/**
 * Sorts mounts from the root down, drops those that change nothing, and adds those that keep the
 * others in place. Of two at one path, the earlier in `wanted` wins. The `unlisted` folders are covered
 * only where a system folder would show them.
 */
export function arrange(wanted: readonly Mount[], unlisted: readonly string[] = []): Mount[] {
  const covers = unlisted.map((path): Mount => ({ path, kind: 'no-folder' }));
  const sorted = [...wanted, ...covers].sort((a, b) => a.path.length - b.path.length);
  const mounts: Mount[] = [];
  for (const mount of sorted) {
    const above = mountAt(mounts, mount.path);
    if (above?.path === mount.path || above?.kind === 'link') continue;
    if (covers.includes(mount) ? above?.kind !== 'system' : isRedundant(mount, above)) continue;
    const between = above ? foldersBetween(above.path, mount.path) : [];
    // A mount point cannot be renamed. A plain folder could be, and would take the mount along.
    if (above?.kind === 'write') mounts.push(...between.map((path) => ({ ...above, path })));
    // Otherwise a write beside a workspace in /tmp would seem to work, and be lost.
    if (above?.kind === 'scratch' && between[0])
      mounts.push({ path: between[0], kind: 'no-folder' });
    mounts.push(mount);
  }
  return mounts;
}

function isRedundant({ kind }: Mount, above: Mount | undefined): boolean {
  if (kind === 'link') return showsHost(above);
  if (kind === 'no-folder' || kind === 'no-file') return !showsHost(above);
  return (kind === 'read' || kind === 'system') && kind === above?.kind;
}

/** From the top down, without either end. */
function foldersBetween(top: string, path: string): string[] {
  const parent = dirname(path);
  return parent === top ? [] : [...foldersBetween(top, parent), parent];
}

/** Bubblewrap's arguments for these mounts. `cwd` is made, empty, if no mount has it. */
export function mountArguments(
  mounts: readonly Mount[],
  cwd: string,
  scratchBytes: number,
): string[] {
  const scratch = (path: string): string[] => ['--size', String(scratchBytes), '--tmpfs', path];
  const create = ({ kind, path, source = path }: Mount): string[] => {
    if (kind === 'write') return ['--bind', source, path];
    if (kind === 'link') return ['--symlink', source, path];
    if (kind === 'scratch') return scratch(path);
    if (kind === 'no-folder') return ['--tmpfs', path];
    return ['--ro-bind', kind === 'no-file' ? '/dev/null' : source, path];
  };
  const empty = mounts.filter(({ kind }) => kind === 'no-folder').map(({ path }) => path);
  return [
    ...mounts.flatMap(create),
    ...['--proc', '/proc', '--dev', '/dev', ...scratch('/dev/shm')],
    ...(showsHost(mountAt(mounts, cwd)) ? [] : ['--dir', cwd]),
    ...['--chdir', cwd],
    ...[...empty, '/dev', ...(mountAt(mounts, '/') ? [] : ['/'])].flatMap((path) => [
      '--remount-ro',
      path,
    ]),
  ];
}
