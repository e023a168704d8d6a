import { randomUUID } from 'node:crypto';
import type { Tool } from '@ag-ui/core';
import { createAppHost } from '../../apps/host.js';
import type { AppHost } from '../../apps/types.js';
import type { GatewayCore, LocalConnection, User } from '../../gateway/core.js';
import { problem } from '../../gateway/http/problems.js';
import { createClient } from '../../session/client.js';
import type { TurnOutcome } from '../../session/fold.js';
import type { Client, Policy } from '../../session/types.js';
import { ProblemError, toProblem, type Problem } from '../../transport/problem.js';
import { FrontendTools } from './frontend-tools.js';
import { isAsking } from './interrupts.js';
import { LiveSession, type RunOptions } from './live-session.js';
import type { ThreadRecord, ThreadRecords } from './records.js';
import type { Run } from './run.js';
import { ThreadMemory } from './thread-memory.js';

/** A frontend decides for itself whether to run its tools, so their calls need no permission. */
const POLICY: Policy = [{ source: 'page-tool', decision: 'allow' }];
/** How long an agent has to end a cancelled turn before its process is ended. */
const CANCEL_MS = 5000;
/** How long a thread with no process stays in memory. Each request with a new id makes one. */
const UNUSED_MS = 5000;
/** What an event costs in memory, beside the update that it carries. */
const BYTES_PER_EVENT = 100;

const runTooLarge = (limit: number): Error =>
  problem(
    'run-too-large',
    `The agent was stopped, because it sent over ${limit} bytes in one run (limits.maxRunBytes).`,
    'Ask for less at once, or raise the limit.',
  );

const THREAD_TOO_LARGE = problem(
  'thread-too-large',
  'The agent was stopped, because the threads in use filled a third of the gateway’s heap, and this one held most.',
  'Try again, start a new thread, or give the gateway a larger --max-old-space-size.',
).problem;

interface Process {
  readonly connection: LocalConnection;
  readonly client: Client;
  readonly host: AppHost;
  readonly memory: ThreadMemory;
  readonly opened: Promise<LiveSession>;
  /** Why it was ended, which is also why it fails to open. */
  problem?: Problem;
}

/** One ACP session of one user. It has a process while it is in use, and gets a new one when it is used again. */
export class Thread {
  record: ThreadRecord;
  /** Who made the latest request: `authenticate` may give a user other agents and roots each time. */
  user: User;
  live: LiveSession | undefined;
  readonly #core: GatewayCore;
  readonly #records: ThreadRecords;
  readonly #forget: () => void;
  #process: Process | undefined;
  #released: Promise<void> = Promise.resolve();
  #run: Run | undefined;
  #cancelled: Run | undefined;
  #holds = 0;
  /** What the agent has sent since the last run started. All of it stays in memory. */
  #received = 0;
  #timer: NodeJS.Timeout | undefined;
  #removed = false;

  constructor(
    core: GatewayCore,
    user: User,
    records: ThreadRecords,
    record: ThreadRecord,
    forget: () => void,
  ) {
    this.#core = core;
    this.user = user;
    this.#records = records;
    this.record = record;
    this.#forget = forget;
    this.#resetIdleTimer();
  }

  get running(): boolean {
    return this.#run?.ended === false || this.live?.busy === true;
  }

  get inUse(): boolean {
    return this.#holds > 0 || this.running;
  }

  get memory(): ThreadMemory | undefined {
    return this.#process?.memory;
  }

  get hasProcess(): boolean {
    return this.#process !== undefined;
  }

  /** The id of the run in progress. */
  get runId(): string | undefined {
    return this.#run?.ended === false ? this.#run.id : undefined;
  }

  /** Changes the record at once, and stores it if there is a session. A failure is also logged. */
  note(given: Partial<ThreadRecord>): Promise<void> {
    const changes = { ...given, updatedAt: new Date().toISOString() };
    this.record = { ...this.record, ...changes };
    if (!this.record.sessionId || this.#removed) return Promise.resolve();
    const stored = this.#records.write(this.record, changes);
    stored.catch((error: unknown) => this.#core.log.error({ err: error }, 'thread not stored'));
    return stored;
  }

  /** Keeps the process for as long as `work` takes. */
  async hold<Result>(work: () => Promise<Result>): Promise<Result> {
    this.#holds++;
    this.#resetIdleTimer();
    try {
      return await work();
    } finally {
      this.#holds--;
      this.#resetIdleTimer();
    }
  }

  use<Result>(work: (live: LiveSession) => Result | Promise<Result>): Promise<Result> {
    return this.hold(async () => work(await this.#open()));
  }

  /** Waits for a run that was cancelled and is about to end. */
  async settle(): Promise<void> {
    await this.#cancelled?.done;
  }

  checkFree(field: string): void {
    if (this.#run?.ended !== false) return;
    const remedy = 'Wait for it to end, or cancel it.';
    throw problem('run-in-progress', `${field}: it has a run in progress.`, remedy);
  }

  /** Makes `run` the thread's one run. `begin` prompts or answers; a failure becomes the run's error. */
  start(
    run: Run,
    options: RunOptions & { tools?: readonly Tool[] },
    begin: (live: LiveSession) => void,
  ): void {
    this.#run = run;
    this.#received = 0;
    this.hold(async () => {
      const live = await this.#open(options.tools);
      if (run.ended) return;
      if (this.#cancelled === run) return run.finish({ type: 'cancelled' });
      if (options.tools) this.#declare(live, options.tools);
      begin(live);
      live.attach(run, options);
    }).catch((error) => run.fail(toProblem(error, 'run-failed', 'Start the run again.')));
    void run.done.then(() => {
      // From here on its events count towards the limit on kept runs.
      if (this.#run === run) this.#run = undefined;
      if (this.#cancelled === run) this.#cancelled = undefined;
      this.#resetIdleTimer();
      const title = this.live?.session.getSnapshot().title;
      void this.note({ failed: run.failed, ...(this.record.title === undefined && { title }) });
    });
  }

  cancel(): void {
    const run = (this.#cancelled = this.#run);
    this.live?.cancel();
    if (!run || run.ended) return;
    const patience = Math.min(CANCEL_MS, this.#core.limits.graceMs);
    const timer = setTimeout(() => void this.release(), patience);
    void run.done.then(() => clearTimeout(timer));
  }

  /** Ends the run and the processes. Resolves with whether there were any. */
  async release(outcome: TurnOutcome = { stopReason: 'cancelled' }): Promise<boolean> {
    const [process, live] = [this.#process, this.live];
    this.#process = this.live = undefined;
    process?.memory.end();
    live?.interrupt(outcome);
    if (outcome.problem) this.#run?.fail(outcome.problem);
    else this.#run?.finish({ type: 'cancelled' });
    if (process) {
      process.problem = outcome.problem;
      process.client.close();
      process.host.close();
      this.#released = process.connection.end();
    }
    await this.#released;
    return process !== undefined;
  }

  evict(): void {
    void this.release({ problem: THREAD_TOO_LARGE });
  }

  /** Lets go of the session, so that the thread's next run opens a new one. The present run is left open. */
  forgetSession(): void {
    this.#run = undefined;
    void this.release();
    void this.note({ sessionId: undefined, lastPrompt: undefined });
  }

  async remove(): Promise<void> {
    this.#removed = true;
    await Promise.all([this.#records.remove(this.record.id), this.close()]);
  }

  async close(outcome?: TurnOutcome): Promise<void> {
    clearTimeout(this.#timer);
    this.#forget();
    await this.release(outcome);
  }

  #declare(live: LiveSession, tools: readonly Tool[]): void {
    live.declare(tools);
    this.memory?.declared(tools);
  }

  #open(tools: readonly Tool[] = []): Promise<LiveSession> {
    this.#process?.connection.setUser(this.user);
    if (this.#process) return this.#process.opened;
    const connection = this.#core.connect(this.user, this.record.agent, `ag-ui-${randomUUID()}`);
    const client = createClient({
      stream: () => connection.stream(),
      reconnectMs: 0,
      policy: POLICY,
    });
    client.attend();
    const frontend = new FrontendTools(() => this.live?.advance());
    const servers = Object.keys(this.user.mcpServers).map((name) => ({
      name,
      server: () => connection.server(name),
    }));
    const host = createAppHost({ client, servers, tools: frontend.declare(tools) });
    const lost = (error: unknown): void => {
      if (this.#process?.client !== client) return;
      void this.release({ problem: toProblem(error, 'agent-failed', 'Start the run again.') });
    };
    const { maxRunBytes } = this.#core.limits;
    const count = (value: unknown): void => {
      this.#received += JSON.stringify(value).length + BYTES_PER_EVENT;
      if (this.#received > maxRunBytes) lost(runTooLarge(maxRunBytes));
    };
    client.on('update', ({ update, replay }) => replay || count(update));
    client.on('extension', count);
    const memory = new ThreadMemory(this);
    client.on('wire', ({ direction, message }) => direction === 'in' && memory.received(message));
    host.subscribe((state) => memory.hostChanged(state));
    const opened = this.#openSession(client, host, frontend, lost).catch((error: unknown) => {
      throw process.problem ? new ProblemError(process.problem) : error;
    });
    opened.catch(lost);
    const process: Process = (this.#process = { connection, client, host, memory, opened });
    return opened;
  }

  async #openSession(
    client: Client,
    host: AppHost,
    frontend: FrontendTools,
    lost: (error: unknown) => void,
  ): Promise<LiveSession> {
    const early: { method: string; params: unknown }[] = [];
    const stopKeeping = client.on('extension', (notification) => early.push(notification));
    const { sessionId, cwd } = this.record;
    // The journal has one writer, so the process before this one must have let go.
    await this.#released;
    const session = await (sessionId
      ? client.loadSession(sessionId, { cwd })
      : client.newSession({ cwd }));
    if (!sessionId) await this.note({ sessionId: session.id });
    const live = new LiveSession(session, host, frontend, this.#core.limits.graceMs);
    if (this.#process?.client === client) this.live = live;
    stopKeeping();
    for (const { method, params } of early) live.extension(method, params);
    client.on('extension', ({ method, params }) => live.extension(method, params));
    // Deferred, so that the prompt's own failure, which is more specific, ends the run first.
    const watch = (state: { status: string; problem?: unknown }): void => {
      const broken = state.status === 'error' || state.status === 'detached';
      if (broken && state.problem) setImmediate(lost, { problem: state.problem });
    };
    client.subscribe(watch);
    session.subscribe(watch);
    return live;
  }

  /** Starts the wait after which an unused thread gives up its process. */
  #resetIdleTimer(since = Date.now()): void {
    clearTimeout(this.#timer);
    this.#process?.connection.setSpare(!this.inUse);
    if (this.#holds > 0) return;
    const { graceMs, idleMs } = this.#core.limits;
    const waitMs = this.#process ? graceMs : Math.min(graceMs, UNUSED_MS);
    this.#timer = setTimeout(() => {
      // A task may work with no one watching, but not wait for an answer that no one will give.
      const working = this.#run?.ended === false && this.live && !isAsking(this.live.session);
      if (working && Date.now() - since < idleMs) this.#resetIdleTimer(since);
      else void this.close();
    }, waitMs).unref();
  }
}
