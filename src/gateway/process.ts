import { spawn as spawnPlain } from 'node:child_process';
import type {
  ChildProcess,
  ChildProcessWithoutNullStreams,
  StdioOptions,
} from 'node:child_process';
import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import spawn from 'cross-spawn';
import { lowerPriority } from './priority.js';
import { guardGroup, PATIENCE_MS } from './process-guard.js';

const WINDOWS = process.platform === 'win32';
const TAIL_LENGTH = 4096;

export interface Command {
  command: string;
  args?: readonly string[];
  /** The whole environment: nothing is inherited. */
  env: Record<string, string>;
  cwd?: string;
  /** Gives the process an IPC channel as descriptor 3, and is called as it is spawned. */
  ipc?(child: ChildProcess): void;
}

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
  /** Why it never started. `ENOENT` means that there is no such command. */
  error?: NodeJS.ErrnoException;
}

export interface ProcessGroup {
  readonly pid: number | undefined;
  /** Writing after the exit is harmless. */
  readonly stdin: Writable;
  readonly stdout: Readable;
  /** Gives strings. */
  readonly stderr: Readable;
  /** Resolves once the command itself has ended. Its pipes may still hold output. */
  readonly stopped: Promise<Exit>;
  /** Resolves once the command has ended, and with it the rest of its group. Never rejects. */
  readonly exited: Promise<Exit>;
  /** The end of stderr so far, without colours. */
  stderrTail(): string;
  /** Ends the whole group, by force if need be. */
  end(): Promise<void>;
}

/** Starts a command in a process group of its own, which never outlives this process. */
export function spawnGroup(
  { command, args = [], env, cwd, ipc }: Command,
  lowPriority = false,
): ProcessGroup {
  const stdio: StdioOptions = ipc ? ['pipe', 'pipe', 'pipe', 'ipc'] : 'pipe';
  const options = { env, cwd, stdio, detached: !WINDOWS, windowsHide: true };
  const child = spawn(command, args, options) as ChildProcessWithoutNullStreams;
  ipc?.(child);
  const stopped = new Promise<Exit>((resolve) => {
    child.on('error', (error) => resolve({ code: null, signal: null, error }));
    child.on('exit', (code, signal) => resolve({ code, signal }));
  });
  const { pid, stdin, stdout, stderr } = child;
  if (!stdout) throw new Error(`There are too many open files to start ${command}.`);
  const isRunning = (): boolean => (child.exitCode ?? child.signalCode) === null;
  if (pid !== undefined && lowPriority) void lowerPriority(pid, isRunning);
  const dismissGuard = pid === undefined || WINDOWS ? undefined : guardGroup(pid);

  let tail = '';
  stderr.setEncoding('utf8').on('data', (text) => (tail = (tail + text).slice(-TAIL_LENGTH)));
  stdin.on('error', () => {});

  let ending: Promise<void> | undefined;
  const endGroup = (): Promise<void> => (ending ??= killGroup(pid).then(dismissGuard));
  // The child's own `close` never comes once this end has disconnected an IPC channel.
  const closed = Promise.all(
    [stdout, stderr].map((pipe) => new Promise((resolve) => pipe.once('close', resolve))),
  );
  const exited = stopped.then(async (exit) => {
    await endGroup();
    // A process that has left the group can hold the pipes open for ever.
    const giveUp = setTimeout(() => [stdout, stderr].forEach((pipe) => pipe.destroy()), 1000);
    await closed;
    clearTimeout(giveUp);
    return exit;
  });

  return {
    pid,
    stdin,
    stdout,
    stderr,
    stopped,
    exited,
    stderrTail: () => stripVTControlCharacters(tail).trim(),
    async end() {
      stdin.end();
      await endGroup();
      await exited;
    },
  };
}

async function killGroup(pid: number | undefined): Promise<void> {
  if (pid === undefined) return;
  if (WINDOWS) {
    const taskkill = spawnPlain('taskkill', ['/pid', String(pid), '/t', '/f'], { stdio: 'ignore' });
    await once(taskkill, 'exit').catch(() => {});
    return;
  }
  const deadline = Date.now() + PATIENCE_MS;
  let alive = signalGroup(pid, 'SIGTERM');
  while (alive && Date.now() < deadline) {
    await delay(20);
    alive = signalGroup(pid, 0);
  }
  if (alive) signalGroup(pid, 'SIGKILL');
}

function signalGroup(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-pid, signal);
  } catch {
    return false;
  }
}
