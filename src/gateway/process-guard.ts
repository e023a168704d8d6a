// A shell that ends the gateway's process groups when its pipe from this process breaks. Unlike a
// signal handler, that covers SIGKILL, and leaves the signals of a host application alone.
import { spawn } from 'node:child_process';
import type { ChildProcess } from 'node:child_process';

/** How long a group has between SIGTERM and SIGKILL. */
export const PATIENCE_MS = 2000;

/** Each line lists all the groups, and the last whole one counts. */
const SCRIPT = `while read -r line; do groups=$line; done
[ -z "$groups" ] || { kill -TERM $groups; sleep ${PATIENCE_MS / 1000}; kill -KILL $groups; }`;

const groups = new Set<number>();
let shell: ChildProcess | undefined;

function start(): ChildProcess {
  const started = spawn('/bin/sh', ['-c', SCRIPT, 'acp-elements-guard'], {
    detached: true,
    env: { PATH: process.env.PATH },
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  // Without a shell, or a descriptor for its pipe, the next change tries again.
  const forget = (): void => void (shell === started && (shell = undefined));
  started.stdin?.on('error', forget);
  return started.on('error', forget).on('exit', forget);
}

function tell(): void {
  (shell ??= start()).stdin?.write(`${[...groups].map((pid) => -pid).join(' ')}\n`);
  if (groups.size > 0) return;
  shell.stdin?.end();
  shell = undefined;
}

/** Guards the group that `pid` leads, until the returned function is called. */
export function guardGroup(pid: number): () => void {
  groups.add(pid);
  tell();
  return () => void (groups.delete(pid) && tell());
}
