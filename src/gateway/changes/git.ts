import { devNull } from 'node:os';
import type { GatewaySettings } from '../config/settings.js';
import type { User } from '../core.js';
import { isolate } from '../isolation/sandbox.js';
import { runCommand } from '../launcher.js';
import { sharedSlots, UserQueues } from '../work-queues.js';
import { noSnapshot } from './problems.js';

const MAX_OUTPUT_BYTES = 128 * 2 ** 20;
const queues = new UserQueues();
const inSlot = sharedSlots(4);

export type Git = (
  args: readonly string[],
  options?: { input?: string; index?: string },
) => Promise<Buffer>;

/** Runs git on a folder with a repository of the gateway's own, and with none of the user's config. */
export function gitFor(settings: GatewaySettings, user: User, folder: string, gitDir: string): Git {
  const run: Git = async (args, { input, index } = {}) => {
    const env = {
      PATH: settings.env.PATH ?? '',
      LC_ALL: 'C',
      GIT_CONFIG_GLOBAL: devNull,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_DIR: gitDir,
      GIT_WORK_TREE: folder,
      ...(index && { GIT_INDEX_FILE: index }),
    };
    const given = { command: 'git', args, env, cwd: folder };
    const launch = isolate(settings, user, given, { write: [gitDir] });
    const limits = { maxBytes: MAX_OUTPUT_BYTES, timeoutMs: settings.limits.startMs };
    const { failure, stdout, stderr } = await runCommand(launch, { input, ...limits });
    if (!failure) return stdout;
    if (failure === 'ENOENT') throw noSnapshot('the gateway has no git', 'Install git there.');
    const said = stderr.trim().slice(0, 500) || 'it was stopped';
    throw noSnapshot(`git ${args[0]} failed (${said})`, 'Correct that, and try again.');
  };
  return (...command) => queues.add(user.id, () => inSlot(() => run(...command)));
}
