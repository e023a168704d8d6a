import type { Session } from '../session/types.js';
import { messageOf, ProblemError, type Problem } from '../transport/problem.js';
import type { AgentSessions } from './connection/agent-sessions.js';
import type { Owner } from './owner.js';
import { openEarly } from './socket-options.js';

const CLOSED: Problem = {
  code: 'closed',
  message: 'The chat was closed or given another agent before it had connected.',
  remedy: 'Try again.',
};

/** Loads the client's code on first need, and keeps at most one {@link AgentSessions}. */
export class Connector {
  connection?: AgentSessions;
  /** Why there is no connection. */
  problem?: Problem;
  /** A connection is being made or replaced. */
  busy = false;
  readonly #owner: Owner;
  #loading?: Promise<AgentSessions>;
  /** Attempts that the store replaced by itself, whose callers follow it to the next. */
  readonly #superseded = new WeakSet<Promise<AgentSessions>>();

  constructor(owner: Owner) {
    this.#owner = owner;
  }

  get started(): boolean {
    return this.#loading !== undefined;
  }

  /** Runs `use` on the connection, and again on the next if that one is superseded meanwhile. */
  async with<Result>(use: (connection: AgentSessions) => Promise<Result>): Promise<Result> {
    for (;;) {
      const loading = this.#loading ?? this.restart();
      try {
        const result = await use(await loading);
        if (!this.#superseded.has(loading)) return result;
      } catch (error) {
        if (!this.#superseded.has(loading)) throw error;
      }
    }
  }

  /** Resolves once a session can take a prompt. */
  current(): Promise<{ connection: AgentSessions; session: Session }> {
    return this.with(async (connection) => ({ connection, session: await connection.current() }));
  }

  restart(): Promise<AgentSessions> {
    const loading: Promise<AgentSessions> = this.#replace(
      this.#loading,
      () => this.#loading === loading,
    );
    loading.catch(() => undefined);
    this.#loading = loading;
    this.busy = true;
    this.problem = undefined;
    this.#owner.changed();
    return loading;
  }

  /** Restarts, if it has started, without failing those who wait. */
  supersede(): void {
    if (!this.#loading) return;
    this.#superseded.add(this.#loading);
    void this.restart();
  }

  /** Drops the connection at once, and leaves its turn running. */
  drop(): void {
    const { connection } = this;
    this.connection = undefined;
    connection?.close();
  }

  close(): void {
    this.#loading = this.problem = undefined;
    this.busy = false;
    this.drop();
    this.#owner.changed();
  }

  async #replace(
    previous: Promise<AgentSessions> | undefined,
    isWanted: () => boolean,
  ): Promise<AgentSessions> {
    const owner = this.#owner;
    await previous?.then((connection) => connection.leave()).catch(() => undefined);
    const early = isWanted() ? openEarly(owner) : undefined;
    try {
      const [{ AgentSessions, openSource }] = await Promise.all([
        import('./connection/agent-sessions.js'),
        owner.options.preload?.(),
      ]);
      // Evaluating that code was work enough for one task.
      await new Promise((resolve) => setTimeout(resolve));
      const source = isWanted() ? await openSource(owner, early) : undefined;
      if (source && isWanted()) {
        const connection = (this.connection = new AgentSessions(owner, source));
        this.busy = false;
        connection.start();
        return connection;
      }
      source?.close();
    } catch (error) {
      early?.close();
      const problem = (error as Partial<ProblemError>).problem ?? {
        code: 'load-failed',
        message: 'The chat’s code could not be loaded.',
        remedy: 'Check the network and the page’s Content Security Policy, then try again.',
        detail: messageOf(error),
      };
      if (isWanted()) {
        this.connection = this.#loading = undefined;
        this.busy = false;
        this.problem = problem;
        owner.changed();
        owner.emit('problem', problem);
      }
      throw new ProblemError(problem, { cause: error });
    }
    early?.close();
    throw new ProblemError(CLOSED);
  }
}
