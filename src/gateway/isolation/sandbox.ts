import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, realpathSync } from 'node:fs';
import { renameSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { configFiles } from '../config/load.js';
import { findProgram } from '../config/presets.js';
import type { GuestSettings, SandboxSettings } from '../config/isolation-schema.js';
import { configError } from '../config/schema.js';
import type { Agent } from '../config/types.js';
import type { Command } from '../process.js';
import { isWithin, userFolder } from './folders.js';
import { arrange, mountArguments, mountAt } from './mounts.js';
import type { Mount } from './mounts.js';
import { sandboxUnavailable } from './problems.js';
import { baseMounts, mountsOf, programMounts } from './programs.js';
import { secretsIn } from './secret-mask.js';

const HOME = '/home/acp-agent';
/** The only variables of the gateway that a sandbox gets. */
const INHERITED = ['LANG', 'LC_ALL', 'TZ'];
const NAMESPACES = [
  ...['--unshare-user', '--unshare-pid', '--unshare-ipc', '--unshare-net', '--unshare-uts'],
  // A nested user namespace would give back the right to mount, and much of the kernel's attack surface.
  ...['--unshare-cgroup-try', '--disable-userns', '--cap-drop', 'ALL', '--hostname', 'sandbox'],
  ...['--new-session', '--die-with-parent'],
  // Agents refuse some modes to root. Outside, the process still has the gateway's user id.
  ...(process.getuid?.() === 0 ? ['--uid', '1000', '--gid', '1000'] : []),
];

/** What a sandbox needs of the gateway's settings. */
export interface SandboxHost {
  readonly dataDir: string;
  readonly roots: readonly string[];
  readonly static?: string;
  readonly agents: readonly Agent[];
  readonly guests?: GuestSettings | false;
  readonly authenticate?: unknown;
}

/** The user whose files a sandbox shows. */
export interface Tenant {
  readonly id: string;
  readonly roots: readonly string[];
}

export interface IsolateOptions {
  /** Folders that this one command may write, beside the user's roots. */
  write?: readonly string[];
  /** The program whose files must be visible, if `command` only starts it. */
  program?: string;
  /** Further arguments of bubblewrap, and of `prlimit`. */
  bwrap?: readonly string[];
  rlimits?: readonly string[];
}

/** Turns a command into one that runs under bubblewrap, with one user's view of the files. */
export class Sandbox {
  readonly settings: SandboxSettings;
  readonly #host: SandboxHost;
  readonly #bwrap: string;
  readonly #shared: Mount[];
  /** Cached, so that an agent cannot change a later sandbox's mounts by redirecting a symlink. */
  readonly #programs = new Map<string, Mount[]>();

  /** Throws `sandbox-unavailable` unless a command can really be run in it. */
  constructor(settings: SandboxSettings, host: SandboxHost) {
    if (process.platform !== 'linux') {
      throw sandboxUnavailable('it needs Linux', 'Run the gateway on Linux, or in a Linux VM.');
    }
    const bwrap = findProgram('bwrap');
    if (!bwrap) {
      const remedy = 'Install bubblewrap 0.8 or later, as with "apt install bubblewrap".';
      throw sandboxUnavailable('there is no "bwrap" on PATH', remedy);
    }
    refuseLeakedSecrets(settings, host.agents);
    this.settings = settings;
    this.#host = host;
    this.#bwrap = bwrap;
    mkdirSync(host.dataDir, { recursive: true, mode: 0o700 });
    this.#shared = [
      ...mountsOf(host.dataDir, 'no-folder').slice(0, 1),
      ...[...configFiles].flatMap((file) => mountsOf(file, 'no-file').slice(0, 1)),
      ...baseMounts(),
      ...settings.read.flatMap((path) => mountsOf(path, 'read')),
    ];
    for (const { command, cwd } of host.agents) this.#mountsOfProgram(command, cwd, host.roots);
    this.#check();
  }

  /** What weakens the sandbox in this setup. */
  get warnings(): string[] {
    const asRoot = process.getuid?.() === 0;
    const { roots, guests, authenticate } = this.#host;
    const rootsInUse = !guests || authenticate;
    const exposed = rootsInUse && roots.some((root) => isWithin(root, process.cwd()));
    return [
      ...(asRoot
        ? ['The gateway runs as root, which weakens the sandbox. Give it an account of its own.']
        : []),
      ...(exposed
        ? ['Agents can change the folder in which the gateway started. Set "cwd" to another.']
        : []),
    ];
  }

  /** The command's `env` is added to a clean environment. */
  isolate(user: Tenant, given: Command, options: IsolateOptions = {}): Command {
    const { write = [], program = given.command } = options;
    const extra: Mount[] = [
      { path: HOME, kind: 'write', source: this.home(user) },
      ...write.flatMap((path) => mountsOf(path, 'write')),
      ...this.#mountsOfProgram(program, given.cwd, user.roots),
    ];
    return this.#wrap(this.#view(user.roots, extra), given, options);
  }

  /** The host's folder behind the user's home. It is made on first use. */
  home(user: Tenant): string {
    const home = join(userFolder(this.#host, user.id), 'home');
    if (existsSync(home)) return home;
    mkdirSync(dirname(home), { recursive: true, mode: 0o700 });
    const draft = mkdtempSync(`${home}-`);
    try {
      const { home: template } = this.settings;
      if (template) cpSync(template, draft, { recursive: true, verbatimSymlinks: true });
      renameSync(draft, home);
    } catch (error) {
      rmSync(draft, { recursive: true, force: true });
      if (!existsSync(home)) throw error;
    }
    return home;
  }

  /** Tells what the user's sandbox could do with a real path. `remove` includes the others. */
  accessOf(user: Tenant): (path: string) => 'none' | 'read' | 'write' | 'remove' {
    const mounts = this.#view(user.roots, []);
    return (path) => {
      const kind = mountAt(mounts, path)?.kind;
      if (kind !== 'write') return kind === 'read' || kind === 'system' ? 'read' : 'none';
      return mounts.some((mount) => isWithin(path, mount.path)) ? 'write' : 'remove';
    };
  }

  #view(roots: readonly string[], extra: readonly Mount[]): Mount[] {
    const { static: site, roots: shared } = this.#host;
    const writable = roots.flatMap((root) => mountsOf(root, 'write'));
    // The gateway serves this folder to anyone, and follows the symlinks in it.
    const served = (site ? mountsOf(site, 'read') : []).flatMap((mount) =>
      writable.flatMap(({ path }): Mount[] => {
        if (isWithin(path, mount.path)) return [mount];
        return isWithin(mount.path, path) ? [{ path, kind: 'read' }] : [];
      }),
    );
    const scratch: Mount = { path: '/tmp', kind: 'scratch' };
    const own = [process.cwd(), ...shared].flatMap((path) => mountsOf(path, 'read').slice(0, 1));
    const [covers, others] = [
      this.#shared.filter(isCover),
      this.#shared.filter((m) => !isCover(m)),
    ];
    return arrange(
      [
        ...covers.filter(exists),
        ...served,
        ...writable,
        ...extra,
        ...others.filter(exists),
        scratch,
      ],
      own.map(({ path }) => path).filter((path) => path !== '/'),
    );
  }

  #wrap(mounts: readonly Mount[], given: Command, options: IsolateOptions): Command {
    const { maxMemoryBytes, maxProcesses } = this.settings;
    const { command, args = [], cwd = process.cwd() } = given;
    const { bwrap = [], rlimits = [`--data=${maxMemoryBytes}`] } = options;
    const inherited = INHERITED.flatMap((name) =>
      process.env[name] ? [[name, process.env[name]]] : [],
    );
    const PATH = [process.env.PATH, dirname(process.execPath), '/usr/bin:/bin'].filter(Boolean);
    return {
      command: this.#bwrap,
      args: [
        ...[...NAMESPACES, ...bwrap, ...mountArguments(mounts, cwd, Math.ceil(maxMemoryBytes / 4))],
        ...['--', '/usr/bin/prlimit', `--nproc=${maxProcesses}`, '--core=0', ...rlimits],
        ...['--', command, ...args],
      ],
      env: { ...Object.fromEntries(inherited), PATH: PATH.join(':'), HOME, ...given.env },
    };
  }

  #mountsOfProgram(command: string, cwd = '', roots: readonly string[]): Mount[] {
    const name = command.includes('/') ? resolve(cwd, command) : command;
    const known = this.#programs.get(name);
    if (known) return known;
    const found = findProgram(name);
    if (!found) return [];
    // A program in a writable root could be the agent's own symlink, so it earns no extra mounts.
    const places = [found, realpathSync(dirname(found))];
    const folders = roots.flatMap((root) => mountsOf(root, 'write'));
    if (folders.some(({ path }) => places.some((place) => isWithin(path, place)))) return [];
    const mounts = programMounts(found);
    this.#programs.set(name, mounts);
    return mounts;
  }

  #check(): void {
    const probe = { command: process.execPath, args: ['--version'], env: {}, cwd: '/' };
    const { command, args, env } = this.#wrap(this.#view([], []), probe, { rlimits: [] });
    const { status, stderr, error } = spawnSync(command, args ?? [], {
      env,
      encoding: 'utf8',
      timeout: 30_000,
    });
    if (status === 0) return;
    throw sandboxUnavailable(
      error?.message ?? (stderr.trim().replace(/\.$/, '') || `bwrap exited with code ${status}`),
      'It needs bubblewrap 0.8 or later, util-linux, and the right to make user namespaces; docs/sandbox.md says how to grant that.',
    );
  }
}

function refuseLeakedSecrets({ endpoints }: SandboxSettings, agents: readonly Agent[]): void {
  const secrets = Object.values(endpoints).flatMap(({ headers }) => secretsIn(headers));
  for (const { name, env } of agents) {
    const [variable] = Object.entries(env).find(([, value]) => secrets.includes(value)) ?? [];
    if (!variable) continue;
    throw configError(
      `agents.${name}.env.${variable} holds a secret of sandbox.endpoints, which would bring it into the sandbox.`,
      'Give it any other text: the gateway adds the real header on the way out.',
    );
  }
}

const isCover = ({ kind }: Mount): boolean => kind === 'no-folder' || kind === 'no-file';
const exists = ({ path }: Mount): boolean => existsSync(path);

/** The command as it must be spawned for this user: in their sandbox, if the gateway has one. */
export const isolate = (
  { isolation }: { isolation?: Sandbox },
  user: Tenant,
  command: Command,
  options?: Pick<IsolateOptions, 'write'>,
): Command => {
  if (!isolation) return command;
  // Callers pass on the gateway's environment, which may hold the model's key.
  const own = Object.entries(command.env).filter(
    ([name, value]) => process.env[name] !== value || /^GIT_(AUTHOR|COMMITTER)_|^EMAIL$/.test(name),
  );
  return isolation.isolate(user, { ...command, env: Object.fromEntries(own) }, options);
};
