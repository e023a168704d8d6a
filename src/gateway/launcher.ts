// Runs short commands from a small process of their own. A fork copies the page tables of its
// parent, which stops the gateway for several milliseconds each time.
import { spawn } from 'node:child_process';
import type { ChildProcess } from 'node:child_process';
import type { Command } from './process.js';

const IDLE_MS = 60_000;

/** A script and not a file, so that it is still there once a host has bundled the gateway. */
const SCRIPT = `// acp-elements-launcher
const { execFile } = require('node:child_process');
const children = new Map();
// What a command has started may outlive it, and hold its pipes open.
const stop = (child) => {
  child?.stdout?.destroy();
  child?.stderr?.destroy();
  child?.kill();
};
process.on('message', ({ id, command, args, input, options }) => {
  if (!command) return stop(children.get(id));
  const done = (error, stdout = Buffer.alloc(0), stderr = '') => {
    children.delete(id);
    const failure = error ? String(error.code ?? error.signal) : undefined;
    process.send({ id, failure, stdout, stderr: String(stderr) }, () => {});
  };
  try {
    children.set(id, execFile(command, args, options, done));
    children.get(id).stdin?.on('error', () => {}).end(input);
  } catch (error) {
    done(error, undefined, error.message);
  }
});
process.on('disconnect', () => {
  children.forEach(stop);
  setTimeout(process.exit, 2000).unref();
});
if (process.platform !== 'win32') process.on('exit', () => process.kill(-process.pid, 'SIGKILL'));`;

export interface RunOptions {
  input?: string;
  /** The command is ended if its stdout or its stderr grows past this. */
  maxBytes?: number;
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface Output {
  /** Unless it succeeded: its exit code, the signal that ended it, or an error's code such as `ENOENT`. */
  failure?: string;
  stdout: Buffer;
  stderr: string;
}

const failed = (failure: string, stderr = ''): Output => ({ failure, stdout: Buffer.of(), stderr });

class Launcher {
  readonly #process: ChildProcess;
  readonly #running = new Map<number, (output: Output) => void>();
  #lastId = 0;
  #idle: NodeJS.Timeout | undefined;

  constructor() {
    this.#process = spawn(process.execPath, ['--eval', SCRIPT], {
      // Not NODE_OPTIONS, which would load the host's own hooks again.
      env: { LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH, ELECTRON_RUN_AS_NODE: '1' },
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      serialization: 'advanced',
      detached: process.platform !== 'win32',
      windowsHide: true,
    });
    const lost = (cause: unknown): void => {
      if (current === this) current = undefined;
      const output = failed('LAUNCHER', `the process that starts it failed (${String(cause)})`);
      for (const finish of this.#running.values()) finish(output);
    };
    this.#process.on('error', lost).on('exit', (code, signal) => lost(signal ?? code));
    this.#process.on('message', ({ id, ...output }: Output & { id: number }) =>
      this.#running.get(id)?.(output),
    );
    this.#process.unref();
  }

  async run({ command, args, env, cwd }: Command, given: RunOptions): Promise<Output> {
    const { input, maxBytes: maxBuffer = 2 ** 20, timeoutMs: timeout, signal } = given;
    const id = ++this.#lastId;
    const output = new Promise<Output>((finish) => this.#running.set(id, finish));
    const stop = (): void => this.#send({ id });
    const options = { env, cwd, maxBuffer, timeout, encoding: 'buffer', windowsHide: true };
    clearTimeout(this.#idle);
    this.#process.ref();
    this.#send({ id, command, args, input, options });
    signal?.addEventListener('abort', stop);
    try {
      return await output;
    } finally {
      signal?.removeEventListener('abort', stop);
      this.#running.delete(id);
      if (this.#running.size === 0) this.#rest();
    }
  }

  endIfIdle(): void {
    if (this.#running.size > 0) return;
    if (current === this) current = undefined;
    if (this.#process.connected) this.#process.disconnect();
  }

  #rest(): void {
    this.#process.unref();
    this.#process.channel?.unref();
    this.#idle = setTimeout(() => this.endIfIdle(), IDLE_MS).unref();
  }

  /** A process that is not connected reports `error` or `exit`. */
  #send(message: object): void {
    if (this.#process.connected) this.#process.send(message, () => {});
  }
}

let current: Launcher | undefined;

/** Runs a command to its end. Never rejects. */
export async function runCommand(command: Command, options: RunOptions = {}): Promise<Output> {
  if (options.signal?.aborted) return failed('ABORT_ERR');
  return (current ??= new Launcher()).run(command, options);
}

/** Leaves no process behind, unless another gateway of this process has a command running. */
export const endLauncher = (): void => current?.endIfIdle();
