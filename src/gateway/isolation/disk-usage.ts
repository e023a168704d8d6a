import { execFile } from 'node:child_process';
import { dirname } from 'node:path';
import type { Sandbox, Tenant } from './sandbox.js';

/** The bytes in a user's roots, home and snapshots. It is 0 if `signal` aborts. */
export function diskUsage(sandbox: Sandbox, user: Tenant, signal?: AbortSignal): Promise<number> {
  const folder = dirname(sandbox.home(user));
  const script = 'du -csk "$@" 2>/dev/null';
  const du = { command: '/bin/sh', args: ['-c', script, 'du', folder, ...user.roots], env: {} };
  // The capability lets it count what is in folders that the agent has made unreadable.
  const bwrap = ['--cap-add', 'CAP_DAC_READ_SEARCH'];
  const { command, args, env } = sandbox.isolate(user, du, { bwrap, write: [folder] });
  return new Promise((resolve) => {
    // Files that vanish under it make it fail, but it still prints the total.
    execFile(command, args, { env, signal }, (_, stdout) => {
      resolve(1024 * (parseInt(stdout.trim().split('\n').at(-1) ?? '') || 0));
    });
  });
}
