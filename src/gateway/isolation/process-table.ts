// Reads of /proc. A process that exits during a read counts as zero.
import { readdirSync, readFileSync } from 'node:fs';

function statusOf(proc: string, pid: number): (field: string) => number {
  let text = '';
  try {
    text = readFileSync(`${proc}/${pid}/status`, 'latin1');
  } catch {
    // It has ended.
  }
  return (field) => Number(new RegExp(`\\n${field}:\\s*(\\d+)`).exec(text)?.[1] ?? 0);
}

const pidsIn = (proc: string): number[] => readdirSync(proc).map(Number).filter(Boolean);

export const childrenOf = (parent: number): number[] =>
  pidsIn('/proc').filter((pid) => statusOf('/proc', pid)('PPid') === parent);

/** The threads and the memory of all processes in one proc file system. */
export function usageIn(proc: string, maxThreads: number): { threads: number; bytes: number } {
  const pids = pidsIn(proc);
  if (pids.length > maxThreads) return { threads: pids.length, bytes: 0 };
  const usage = { threads: 0, bytes: 0 };
  for (const pid of pids) {
    const status = statusOf(proc, pid);
    usage.threads += status('Threads');
    usage.bytes += 1024 * (status('RssAnon') + status('RssShmem') + status('VmSwap'));
  }
  return usage;
}

/** Returns false if there is no such process or group. */
export function signal(pid: number, name: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}
