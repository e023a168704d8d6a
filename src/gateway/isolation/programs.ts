// The host's files that every sandbox needs in order to run programs.
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Mount } from './mounts.js';

/** The rest of /etc is left out, because services keep their secrets there. */
const SYSTEM = [
  ...['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32', '/nix/store'],
  ...['alternatives', 'group', 'hosts', 'ld.so.cache', 'localtime', 'mime.types', 'nsswitch.conf']
    .concat('os-release', 'passwd', 'protocols', 'services', 'ssl/certs', 'terminfo')
    .map((name) => `/etc/${name}`),
];

/** Shows a path that exists under its real name, and under the given one if that differs. */
export function mountsOf(path: string, kind: Mount['kind']): Mount[] {
  if (!existsSync(path)) return [];
  const real = realpathSync(path);
  const link: Mount[] = real === path ? [] : [{ path, kind: 'link', source: real }];
  return [{ path: real, kind }, ...link];
}

/** A package's dependencies may be anywhere in the outermost `node_modules` above it. */
const packagesAround = (path: string): string | undefined =>
  /^.*?\/node_modules(?=\/)/.exec(path)?.[0];

/** A program, with the npm packages that it was installed among. */
export function programMounts(program: string): Mount[] {
  const packages = packagesAround(realpathSync(program));
  return [...(packages ? mountsOf(packages, 'read') : []), ...mountsOf(program, 'read')];
}

/** The system's folders, the Node that runs the gateway, and the stdio shim. */
export function baseMounts(): Mount[] {
  return [
    ...SYSTEM.flatMap((path) => mountsOf(path, 'system')),
    ...[...nodeFiles(), ...shimFiles()].flatMap((path) => mountsOf(path, 'read')),
  ];
}

function nodeFiles(): string[] {
  const prefix = resolve(process.execPath, '../..');
  const isDistribution = existsSync(join(prefix, 'include', 'node'));
  return [process.execPath, ...(isDistribution ? [`${prefix}/bin`, `${prefix}/lib`] : [])];
}

function shimFiles(): string[] {
  const lib = dirname(fileURLToPath(import.meta.url));
  // In an application's own bundle there is no shim, and this folder is the application's.
  if (!existsSync(join(lib, 'shim.js'))) return [];
  const packages = packagesAround(lib);
  if (packages) return [packages];
  return [lib, resolve(lib, '../../package.json'), resolve(lib, '../../node_modules')];
}
