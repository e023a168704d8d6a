import type { ChildProcess } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import type { Server as HttpServer } from 'node:http';
import type { Server } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import type { ProblemError } from '../../transport/problem.js';
import { findProgram } from '../config/presets.js';
import type { Agent } from '../config/types.js';
import type { User } from '../core.js';
import { gatewayStopped } from '../problems.js';
import type { Command, Exit } from '../process.js';
import { diskUsage } from './disk-usage.js';
import { basePath, createEndpointProxy } from './endpoint-proxy.js';
import { mebibytes, sandboxLimit } from './problems.js';
import { childrenOf, signal, usageIn } from './process-table.js';
import type { Sandbox } from './sandbox.js';

/** The tunnel's port, then one for each endpoint. They lie above the kernel's ephemeral range. */
const FIRST_PORT = 61_000;
const USAGE_MS = 250;
const DISK_MS = 3000;
const TERMINATE_MS = 2000;
const COMMAND_NOT_FOUND = 127;

/**
 * Runs in the sandbox before the agent. A socket stays in the network namespace in which it was
 * made, so the gateway can accept on these, and no forwarder has to stay inside.
 */
const LISTEN = `
  for (const port of process.argv.slice(1).map(Number)) {
    const server = require('node:net').createServer();
    server.listen(port, '127.0.0.1', () => process.send(port, server));
  }
  process.on('disconnect', () => process.exit());`;
/** The highest OOM score makes the kernel end the sandbox, not the gateway, when memory runs out. */
const START = `
  echo 1000 >/proc/self/oom_score_adj
  (cd / && env -i NODE_CHANNEL_FD=3 "$1" -e "$2" $3 </dev/null) || exit
  shift 3; unset NODE_CHANNEL_FD NODE_CHANNEL_SERIALIZATION_MODE
  exec "$@" 3>&-`;

export interface Occupant {
  readonly agent: Agent;
  readonly user: User;
  /** Only for a guest. `countRequest` comes before each request to an endpoint, and may refuse it. */
  readonly allowance?: { readonly maxDiskBytes: number; countRequest(): Promise<void> };
}

/** The sandbox of one agent process: its tunnel and endpoint proxies, and its limits on memory, processes and disk. */
export class AgentSandbox {
  /** What to spawn in place of the agent. */
  readonly command: Command;
  /** Listens on the sandbox's loopback. It belongs to whoever serves the MCP tunnel on it. */
  readonly tunnelListener: Promise<Server>;
  readonly #sandbox: Sandbox;
  readonly #agent: Agent;
  readonly #user: User;
  readonly #maxDiskBytes: number | undefined;
  readonly #stop: (reason: ProblemError) => void;
  readonly #proxies: HttpServer[];
  readonly #exit = new AbortController();
  #exited: Promise<unknown> = Promise.resolve();
  /** The host's PIDs of the namespace's init process and of its child. */
  #pids: { init: number; agent?: number } | undefined;

  constructor(
    sandbox: Sandbox,
    { agent, user, allowance }: Occupant,
    stop: (reason: ProblemError) => void,
  ) {
    const endpoints = Object.entries(sandbox.settings.endpoints);
    const ports = Array.from({ length: endpoints.length + 1 }, (_, index) => FIRST_PORT + index);
    const urls = endpoints.map(([name, endpoint], index) => [
      name,
      `http://127.0.0.1:${ports[index + 1]}${basePath(endpoint)}`,
    ]);
    this.#sandbox = sandbox;
    this.#agent = agent;
    this.#user = user;
    this.#maxDiskBytes = allowance?.maxDiskBytes;
    this.#stop = stop;
    this.#proxies = endpoints.map(([name, endpoint]) =>
      createEndpointProxy(name, endpoint, () => allowance?.countRequest()),
    );
    const start = ['-c', START, 'sandbox', process.execPath, LISTEN, ports.join(' ')];
    const command = sandbox.isolate(
      user,
      {
        command: '/bin/sh',
        args: [...start, agent.command, ...agent.args],
        env: { ...agent.env, ...Object.fromEntries(urls) },
        cwd: agent.cwd,
      },
      // No limit on address space: JavaScript engines reserve far more than they use.
      { program: agent.command, rlimits: allowance ? [`--fsize=${allowance.maxDiskBytes}`] : [] },
    );
    let ipc!: Command['ipc'];
    this.tunnelListener = new Promise((resolve, reject) => {
      ipc = (child) => this.#attach(child, ports.length, resolve);
      this.#exit.signal.addEventListener('abort', () => reject(gatewayStopped()));
    });
    this.tunnelListener.catch(() => {});
    this.command = { ...command, ipc };
  }

  /** How the agent ended, given how bubblewrap did. */
  exitOf(exit: Exit): Exit {
    const { command } = this.#agent;
    if (exit.code !== COMMAND_NOT_FOUND || findProgram(command)) return exit;
    return { ...exit, error: Object.assign(new Error(command), { code: 'ENOENT' }) };
  }

  /** Ends the processes that have left their parents, as daemons and `nohup … &` do, while `isUnused`. */
  async endOrphans(isUnused: () => boolean): Promise<void> {
    // The children of one that is ended become orphans in turn.
    for (let round = 0; round < 50 && this.#pids && isUnused(); round++) {
      const { init, agent } = this.#pids;
      const orphans = childrenOf(init).filter((pid) => pid !== agent);
      if (orphans.length === 0) return;
      for (const pid of orphans) signal(pid, 'SIGKILL');
      await delay(20);
    }
  }

  /** Gives the agent time to save its work. Ending bubblewrap would kill it at once. */
  async terminate(): Promise<void> {
    if (!this.#pids || !signal(-this.#pids.init, 'SIGTERM')) return;
    await Promise.race([this.#exited, delay(TERMINATE_MS, undefined, { ref: false })]);
  }

  #attach(child: ChildProcess, count: number, gotTunnel: (listener: Server) => void): void {
    const listeners: Server[] = [];
    child.on('message', (port, handle) => {
      const listener = (handle as Server).on('connection', (socket) => socket.destroy());
      if (this.#exit.signal.aborted) return void listener.close();
      listeners.push(listener);
      if (port === FIRST_PORT) gotTunnel(listener);
      else this.#proxies[Number(port) - FIRST_PORT - 1]?.listen(listener).on('error', () => {});
      if (listeners.length < count) return;
      this.#watch(child.pid as number);
      // The agent starts only after this, so it can send nothing on the channel.
      child.disconnect();
    });
    this.#exited = new Promise((resolve) => child.on('exit', resolve).on('error', resolve));
    void this.#exited.then(() => {
      this.#pids = undefined;
      this.#exit.abort();
      for (const proxy of this.#proxies) proxy.close().closeAllConnections();
      for (const listener of listeners) listener.close();
    });
  }

  /** Polls /proc, because an unprivileged account usually cannot create a cgroup. */
  #watch(bwrap: number): void {
    const { maxMemoryBytes, maxProcesses } = this.#sandbox.settings;
    const [init] = childrenOf(bwrap);
    let proc: number;
    try {
      proc = openSync(`/proc/${init}/root/proc`, 'r');
    } catch {
      // Either it has exited, or its limits cannot be enforced.
      return void signal(bwrap, 'SIGKILL');
    }
    this.#pids = { init: init as number, agent: childrenOf(init as number)[0] };
    const timer = setInterval(() => {
      const { threads, bytes } = usageIn(`/proc/self/fd/${proc}`, maxProcesses);
      if (threads > maxProcesses) {
        this.#kill(sandboxLimit(`${maxProcesses} processes and threads`, 'sandbox.maxProcesses'));
      } else if (bytes > maxMemoryBytes) {
        this.#kill(
          sandboxLimit(`${mebibytes(maxMemoryBytes)} of memory`, 'sandbox.maxMemoryBytes'),
        );
      }
    }, USAGE_MS).unref();
    this.#exit.signal.addEventListener('abort', () => {
      clearInterval(timer);
      closeSync(proc);
    });
    if (this.#maxDiskBytes) this.#watchDisk(this.#maxDiskBytes).catch(() => {});
  }

  async #watchDisk(limit: number): Promise<void> {
    const { signal: exit } = this.#exit;
    while ((await diskUsage(this.#sandbox, this.#user, exit)) <= limit) {
      await delay(DISK_MS, undefined, { signal: exit, ref: false });
    }
    this.#kill(sandboxLimit(`${mebibytes(limit)} of disk`, 'guests.maxDiskBytes'));
  }

  #kill(reason: ProblemError): void {
    if (!this.#pids) return;
    signal(this.#pids.init, 'SIGKILL');
    this.#pids = undefined;
    this.#stop(reason);
  }
}
