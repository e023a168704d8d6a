import { CLIENT_CLOSED } from '../../session/reconnector.js';
import { SESSION_CLOSED } from '../../session/session.js';
import { DELETED } from '../../session/sessions.js';
import type { Client, Session, SessionOptions } from '../../session/types.js';
import { ProblemError, toProblem, type Problem } from '../../transport/problem.js';
import type { SessionStatus } from '../types.js';

interface SwitcherHost {
  /** Resolves once it is known who the user is, on which `first` depends. */
  identified(): Promise<unknown>;
  options(): SessionOptions;
  /** The conversation to open first. One that is only `remembered` may be gone. */
  first(): { id?: string; remembered: boolean };
  /** The remembered conversation did not open, and a new one will. */
  missed(id: string, problem: Problem): void;
  /** The conversation on show is about to give way to another, and is still open. */
  leaving(): Promise<unknown>;
  /** Returns true if the host held this conversation open, and now gives it up. */
  takeBack(id: string): boolean;
  /** Returns true if, as `keepRunning` allows, it holds the one before open. */
  opened(session: Session, keepRunning: boolean): boolean;
  changed(): void;
}

/** Keeps one conversation of a client open: opens it, switches it, and brings it back after a failure. */
export class SessionSwitcher {
  session?: Session;
  readonly #client: Client;
  readonly #host: SwitcherHost;
  /** Sessions that the page opened on a shared client, and closes itself. */
  readonly #openedByPage = new WeakSet<Session>();
  #last: Promise<unknown> = Promise.resolve();
  #recovering?: Promise<Session>;
  #wanted?: string;
  #busy = 0;
  #failure?: Problem;

  constructor(client: Client, host: SwitcherHost) {
    this.#client = client;
    this.#host = host;
  }

  /** What keeps the conversation from going on. */
  get problem(): Problem | undefined {
    const { status, problem } = this.#client.getSnapshot();
    if (this.#busy > 0 || status === 'auth-required' || status === 'reconnecting') return undefined;
    if (status === 'error') return problem;
    if (status === 'closed') return CLIENT_CLOSED;
    const state = this.session?.getSnapshot();
    if (!state) return this.#failure;
    if (state.status === 'closed') return SESSION_CLOSED;
    return state.problem?.code === 'session-not-found' ? DELETED : state.problem;
  }

  get status(): SessionStatus {
    const { status } = this.#client.getSnapshot();
    if (status === 'reconnecting') return status;
    if (this.#busy > 0 || status === 'connecting') return 'connecting';
    if (status === 'auth-required') return status;
    if (this.problem) return 'error';
    if (!this.session) return 'connecting';
    return this.session.getSnapshot().status === 'running' ? 'running' : 'ready';
  }

  /** A client may be shared, and a conversation's history arrives before it is on show. */
  owns(session: Session): boolean {
    return session === this.session || session.id === this.#wanted;
  }

  /** The conversation that can take a prompt. During a reconnection, prompts queue in it. */
  current(): Promise<Session> {
    const isUsable = this.#busy === 0 && !this.problem;
    if (this.session && isUsable) return Promise.resolve(this.session);
    return (this.#recovering ??= this.#serially(() => this.#recover()).finally(
      () => (this.#recovering = undefined),
    ));
  }

  /** Switches to the conversation with this id, or to a new one. If that fails, the old one stays. */
  open(id?: string, keepRunning = false): Promise<Session> {
    return this.#serially(() => this.#show(id, keepRunning));
  }

  /** Ends the conversation on show, so that no turn goes on unseen. */
  async end(session = this.session): Promise<void> {
    if (session && !this.#openedByPage.has(session)) await session.close().catch(() => undefined);
  }

  async #recover(): Promise<Session> {
    await this.#client.connect();
    if (this.session) return this.#show(this.session.id);
    await this.#host.identified();
    const { id, remembered } = this.#host.first();
    try {
      return await this.#show(id);
    } catch (error) {
      if (!id || !remembered || this.#client.getSnapshot().status !== 'ready') throw error;
      this.#host.missed(id, toProblem(error, 'open-failed', 'Try again.'));
      return this.#show();
    }
  }

  async #show(id?: string, keepRunning = false): Promise<Session> {
    const client = this.#client;
    const previous = this.session;
    const open = client.getSnapshot().sessions;
    const options = this.#host.options();
    this.#wanted = id;
    const wasOurs = id && this.#host.takeBack(id);
    const session = await (id ? client.loadSession(id, options) : client.newSession(options));
    if (session === previous) return session;
    if (open.includes(session) && !wasOurs) this.#openedByPage.add(session);
    await this.#host.leaving();
    this.session = session;
    const isKept = this.#host.opened(session, keepRunning);
    if (previous && !isKept) void this.end(previous);
    return session;
  }

  #serially(task: () => Promise<Session>): Promise<Session> {
    this.#busy++;
    this.#failure = undefined;
    const done = this.#last
      .then(task)
      .catch((error: unknown) => {
        this.#failure = toProblem(error, 'open-failed', 'Try again.');
        throw new ProblemError(this.#failure, { cause: error });
      })
      .finally(() => {
        this.#busy--;
        this.#host.changed();
      });
    this.#last = done.catch(() => undefined);
    this.#host.changed();
    return done;
  }
}
