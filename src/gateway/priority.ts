import { writeFile } from 'node:fs/promises';
import { constants, getPriority, setPriority } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';

const NICENESS = constants.priority.PRIORITY_BELOW_NORMAL;
/** Linux takes one such change in this time from the whole machine, unless it comes from root. */
const AUTOGROUP_MS = 100;
const AUTOGROUP_TRIES = 100;

/**
 * Lets the gateway run ahead of a session leader and what that starts. Where the system refuses,
 * they share the CPU as equals.
 */
export async function lowerPriority(pid: number, isRunning: () => boolean): Promise<void> {
  try {
    setPriority(pid, Math.max(NICENESS, getPriority(pid)));
  } catch {
    return;
  }
  // Outside a CPU cgroup, Linux shares the CPU between sessions first.
  for (let tries = 0; tries < AUTOGROUP_TRIES && isRunning(); tries++) {
    const written = writeFile(`/proc/${pid}/autogroup`, String(NICENESS), { flag: 'r+' });
    const code = await written.catch((error: NodeJS.ErrnoException) => error.code);
    if (code !== 'EAGAIN') return;
    await delay(AUTOGROUP_MS, undefined, { ref: false });
  }
}
