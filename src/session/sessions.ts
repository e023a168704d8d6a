import {
  RequestError,
  type ClientContext,
  type McpServer,
  type NewSessionResponse,
} from '@agentclientprotocol/sdk';
import { META, TAKEN_OVER, TURN, type LoadMeta } from '../transport/extensions.js';
import { ProblemError, toProblem, type Problem } from '../transport/problem.js';
import { SAVED, type SavedValue } from '../transport/saved.js';
import { choicesOf } from './choices.js';
import type { ClientServices } from './client-services.js';
import { toSystemPrompt } from './instructions.js';
import { timedOut } from './reconnector.js';
import { OpenSession } from './session.js';
import type { Session, SessionOptions } from './types.js';

interface SessionsHost {
  /** The MCP servers to declare, once they are ready. */
  mcpServers(): Promise<McpServer[]>;
  publish(sessions: readonly OpenSession[]): void;
}

type Notification = [method: string, params: { sessionId: string; deleted?: boolean }];

const MAX_EARLY_UPDATES = 10_000;
/** A gateway has a limit of its own, `limits.startMs`. */
const OPEN_TIMEOUT_MS = 120_000;

const TAKEN: Problem = {
  code: 'taken-over',
  message: 'This conversation was opened in another tab.',
  remedy: 'Go on there, or open it here again.',
};
export const DELETED: Problem = {
  code: 'conversation-deleted',
  message: 'This conversation was deleted in another tab or on another device.',
  remedy: 'Go on in a new one. What you had not sent is kept.',
};
const NOT_RESUMABLE: Problem = {
  code: 'not-resumable',
  message: 'This agent cannot open a conversation again.',
  remedy: 'Start a new conversation.',
};

const unknownMode = (mode: string, ids: readonly string[]): ProblemError =>
  new ProblemError({
    code: 'unknown-mode',
    message: `The agent has no mode “${mode}”, so the conversation starts in its own.`,
    remedy: ids.length > 0 ? `Set mode to one of: ${ids.join(', ')}.` : 'Leave mode unset.',
  });

/** A client's sessions: opens them, brings them back after a reconnection, and routes their updates. */
export class Sessions {
  open: readonly OpenSession[] = [];
  readonly #services: ClientServices;
  readonly #host: SessionsHost;
  /** The open sessions and those that are loading. */
  readonly #known = new Map<string, OpenSession>();
  readonly #loading = new Map<string, Promise<OpenSession>>();
  /** Updates can come before the answer that gives their session's id. */
  #early: Notification[] = [];
  #creating = 0;

  constructor(services: ClientServices, host: SessionsHost) {
    this.#services = services;
    this.#host = host;
  }

  /** The session with this id, or the one whose subagent has it. */
  find(id: string): OpenSession | undefined {
    return this.#known.get(id) ?? [...this.#known.values()].find((s) => s.data.paths.has(id));
  }

  require(id: string): OpenSession {
    const session = this.find(id);
    if (!session) throw RequestError.sessionNotFound(id);
    return session;
  }

  async create({ mode, ...options }: SessionOptions): Promise<OpenSession> {
    const session = await this.#create(options);
    const modes = choicesOf(session, 'mode');
    const ids = modes.available.map(({ id }) => id);
    try {
      if (mode && !ids.includes(mode)) throw unknownMode(mode, ids);
      if (mode && mode !== modes.current) await modes.choose(mode);
    } catch (error) {
      this.#services.emit('problem', toProblem(error, 'agent-error', 'Choose the mode yourself.'));
    }
    return session;
  }

  async #create({ cwd: given, instructions }: SessionOptions): Promise<OpenSession> {
    this.#creating++;
    try {
      const response = await this.#services.call<NewSessionResponse>(async (agent) =>
        this.#open(agent, 'session/new', {
          cwd: this.#cwd(given),
          mcpServers: await this.#host.mcpServers(),
          ...this.#systemPrompt(instructions),
        }),
      );
      const session = new OpenSession(this.#services, response.sessionId, this.#cwd(given));
      session.instruct(instructions, true);
      this.#known.set(session.id, session);
      session.attach(response);
      return this.#add(session);
    } finally {
      this.#creating--;
      for (const [method, params] of this.#early.splice(0)) this.take(method, params);
    }
  }

  load(id: string, options: SessionOptions, history: boolean): Promise<OpenSession> {
    let loading = this.#loading.get(id);
    if (!loading) {
      loading = this.#load(id, options, history).finally(() => this.#loading.delete(id));
      this.#loading.set(id, loading);
    }
    return loading;
  }

  /** On a new connection. A session that another tab took stays there until it is asked for. */
  async reattach(): Promise<void> {
    const wanted = this.open.filter((s) => s.getSnapshot().problem?.code !== TAKEN.code);
    const { capabilities } = this.#services.client.getSnapshot();
    await Promise.all(
      wanted.map(async (session) => {
        try {
          await this.#services.once((agent) => this.#attach(agent, session, capabilities.load));
        } catch (error) {
          session.detach('refused', toProblem(error, 'load-failed', NOT_RESUMABLE.remedy));
        }
      }),
    );
  }

  remove(session: Session): void {
    this.#known.delete(session.id);
    this.#host.publish((this.open = this.open.filter((other) => other !== session)));
  }

  /** Returns true if the notification is one about a session. */
  take(method: string, params: unknown): boolean {
    if (method !== 'session/update' && method !== TURN && method !== TAKEN_OVER && method !== SAVED)
      return false;
    const notification = (params ?? {}) as Notification[1];
    const session = this.find(notification.sessionId);
    if (method === TAKEN_OVER) session?.detach('refused', notification.deleted ? DELETED : TAKEN);
    else if (method === SAVED) session?.saved.receive(params as SavedValue);
    else if (session) session.receive(method, notification);
    else if (this.#early.length >= MAX_EARLY_UPDATES) this.#services.skipped(params);
    else if (this.#creating > 0) this.#early.push([method, notification]);
    else if (typeof notification.sessionId !== 'string') this.#services.skipped(params);
    return true;
  }

  async #load(
    id: string,
    { cwd, instructions }: SessionOptions,
    history: boolean,
  ): Promise<OpenSession> {
    await this.#services.reconnector.connect();
    const known = this.#known.get(id);
    if (known && known.getSnapshot().status !== 'detached') return known;
    const session = known ?? new OpenSession(this.#services, id, this.#cwd(cwd));
    if (!known) session.instruct(instructions, false);
    this.#known.set(id, session);
    try {
      await this.#services.call((agent) => this.#attach(agent, session, history));
      return known ?? this.#add(session);
    } catch (error) {
      if (known) known.detach('refused', toProblem(error, 'load-failed', NOT_RESUMABLE.remedy));
      else session.dispose();
      throw error;
    }
  }

  async #attach(agent: ClientContext, session: OpenSession, history: boolean): Promise<void> {
    const { capabilities, gateway } = this.#services.client.getSnapshot();
    if (!(history ? capabilities.load : capabilities.resume)) throw new ProblemError(NOT_RESUMABLE);
    const mcpServers = await this.#host.mcpServers();
    const kept = gateway ? undefined : this.#systemPrompt(session.instructions);
    const params = { sessionId: session.id, cwd: session.cwd, mcpServers, ...kept };
    if (!history) return session.attach((await this.#open(agent, 'session/resume', params)) ?? {});
    // A journal goes on from the last record that we have; an agent replays everything.
    const catchingUp = gateway && this.open.includes(session);
    if (!catchingUp) session.startReplay();
    const meta: LoadMeta = { after: session.data.seq, revision: session.saved.revision };
    const load = { ...params, _meta: { [META]: meta } };
    session.attach((await this.#open(agent, 'session/load', load)) ?? {});
  }

  /** Makes a request that opens a session, which the agent must answer in time. */
  #open<Result>(agent: ClientContext, method: string, params: object): Promise<Result> {
    const answer = agent.request(method, params) as Promise<Result>;
    if (this.#services.reconnector.gateway) return answer;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(timedOut(method, OPEN_TIMEOUT_MS)), OPEN_TIMEOUT_MS);
      answer.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }

  #systemPrompt(instructions: string | undefined): object | undefined {
    if (!instructions?.trim() || !this.#services.reconnector.takesSystemPrompt) return undefined;
    return { systemPrompt: toSystemPrompt(instructions) };
  }

  #add(session: OpenSession): OpenSession {
    this.#host.publish((this.open = [...this.open, session]));
    return session;
  }

  #cwd(given: string | undefined): string {
    return given || (this.#services.reconnector.gateway?.cwd ?? '/');
  }
}
