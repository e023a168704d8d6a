import { stat } from 'node:fs/promises';
import { devNull } from 'node:os';
import { relative, resolve } from 'node:path';
import pLimit from 'p-limit';
import { confined, type AgUiExchange } from '../http/call.js';
import { badField, fieldTooLarge, problem } from '../../gateway/http/problems.js';
import { runCommand } from '../../gateway/launcher.js';
import { sharedSlots } from '../../gateway/work-queues.js';
import { entryAt, PARALLEL_LOOKUPS } from './paths.js';

/** The file routes can write anything outside `.git`, so git must take no command from there. */
const SAFEGUARDS = [
  '--literal-pathspecs',
  '--no-optional-locks',
  ...['safe.bareRepository=explicit', 'core.fsmonitor=false', `core.hooksPath=${devNull}`].flatMap(
    (setting) => ['-c', setting],
  ),
];

const inSlot = sharedSlots(8);

export interface Repository {
  /** Resolves with stdout. A failure is blamed on `field`. */
  git(args: readonly string[], options?: { field?: string; input?: string }): Promise<string>;
  /** `--` and the files, which are checked against the roots. */
  pathspec(field: string, files: readonly string[]): Promise<string[]>;
}

/** Resolves with undefined if `dir` is in no repository. The whole work tree must be inside the roots. */
export async function openRepository(
  call: AgUiExchange,
  dir: string,
): Promise<Repository | undefined> {
  const { env, limits, signal } = call.core;
  const cwd = await confined(call, 'dir', dir);
  const stats = await stat(cwd).catch(() => undefined);
  if (!stats?.isDirectory()) throw badField('dir', 'it is not a folder');

  const run: Repository['git'] = async (args, { field = 'dir', input } = {}) => {
    // A repository's config can name commands, and an agent can write that config.
    const launch = call.core.isolate(call.user, {
      command: 'git',
      args: [...SAFEGUARDS, ...args],
      env: { ...env, LC_ALL: 'C' },
      cwd,
    });
    const maxBytes = limits.maxMessageBytes;
    const options = { input, signal, maxBytes, timeoutMs: limits.startMs };
    const { failure, stdout, stderr } = await runCommand(launch, options);
    if (!failure) return String(stdout);
    if (failure === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') throw fieldTooLarge(field, maxBytes);
    if (failure === 'ENOENT')
      throw problem('git-not-found', 'The gateway has no git.', 'Install it.');
    const said = (stderr || String(stdout) || 'it was stopped').trim();
    throw problem('git-failed', `${field}: git ${args[0]} failed: ${said}`, 'Correct that first.');
  };
  const git: Repository['git'] = (...command) => inSlot(() => run(...command));

  const top = await git(['rev-parse', '--show-toplevel']).catch((error: Error) => {
    if (!/not a git repository|bare repository|work tree/.test(error.message)) throw error;
  });
  if (!top) return undefined;
  await confined(call, 'dir', top.replace(/\n$/, ''));

  return {
    git,
    async pathspec(field, files) {
      const locate = async (file: string): Promise<string> =>
        resolve(cwd, file) === cwd ? '.' : relative(cwd, await entryAt(call, field, cwd, file));
      return ['--', ...(await pLimit(PARALLEL_LOOKUPS).map(files, locate))];
    },
  };
}
