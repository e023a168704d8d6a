import { dirname } from 'node:path';
import { runCommand } from '../launcher.js';
import type { Sandbox, Tenant } from './sandbox.js';

/** The bytes in a user's roots, home and snapshots. It is 0 if `signal` aborts. */
export async function diskUsage(
  sandbox: Sandbox,
  user: Tenant,
  signal?: AbortSignal,
): Promise<number> {
  const folder = dirname(sandbox.home(user));
  const script = 'du -csk "$@" 2>/dev/null';
  const du = { command: '/bin/sh', args: ['-c', script, 'du', folder, ...user.roots], env: {} };
  // The capability lets it count what is in folders that the agent has made unreadable.
  const bwrap = ['--cap-add', 'CAP_DAC_READ_SEARCH'];
  const launch = sandbox.isolate(user, du, { bwrap, write: [folder] });
  // Files that vanish under it make it fail, but it still prints the total.
  const { stdout } = await runCommand(launch, { signal });
  return 1024 * (parseInt(String(stdout).trim().split('\n').at(-1) ?? '') || 0);
}
