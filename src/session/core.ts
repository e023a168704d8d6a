import {
  client as clientApp,
  RequestError,
  type ClientApp,
  type ClientContext,
  type McpServer,
  type Stream,
} from '@agentclientprotocol/sdk';
import { AcpAddress } from '../transport/acp-address.js';
import { describeError } from '../transport/error-cause.js';
import { META, ownMeta } from '../transport/extensions.js';
import type { ServerMeta } from '../transport/saved.js';
import { AUTH_REQUIRED } from '../transport/json-rpc.js';
import type { McpRequest } from '../transport/mcp.js';
import { ProblemError, toProblem, type Problem } from '../transport/problem.js';
import { Emitter, WritableStore } from '../transport/store.js';
import { streamPair } from '../transport/streams.js';
import { Attendance } from './attendance.js';
import { Broker } from './broker.js';
import { agentCapabilities, clientCapabilities } from './capabilities.js';
import { Elicitations } from './elicitations.js';
import { History } from './history.js';
import type { ClientServices } from './client-services.js';
import { CLIENT_CLOSED, Reconnector } from './reconnector.js';
import { McpCalls } from './mcp-calls.js';
import type { OpenSession } from './session.js';
import { Sessions } from './sessions.js';
import { given } from './timeline.js';
import type { Client, ClientEvents, ClientOptions, ClientState } from './types.js';

const AUDIT_LENGTH = 500;
/** As long as a gateway keeps an agent waiting, by default. */
const RECONNECT_MS = 5 * 60_000;
const USER_CHANGED: Problem = {
  code: 'user-changed',
  message: 'Another user has signed in, so this conversation was closed.',
  remedy: 'Start a new conversation, or sign in as its owner again.',
};
const SDK_NOTIFICATIONS = ['$/cancel_request', 'elicitation/complete'];

/** Joins a client's parts to each other and to the connection. */
export class ClientCore extends Emitter<ClientEvents> implements ClientServices {
  readonly client: Client;
  readonly reconnector: Reconnector;
  readonly broker: Broker;
  readonly sessions: Sessions;
  readonly endpoint: AcpAddress | undefined;
  readonly attendance = new Attendance();
  readonly mcp = new McpCalls();
  readonly store = new WritableStore<ClientState>({
    status: 'idle',
    capabilities: agentCapabilities(),
    authMethods: [],
    sessions: [],
    elicitations: [],
    audit: [],
  });
  readonly elicitations = new Elicitations(this.attendance, (elicitations) =>
    this.store.patch({ elicitations }),
  );
  readonly history = new History({
    fetch: (cursor, search) => {
      const params = { cursor, ...(search && { _meta: { [META]: { search } } }) };
      return this.call((agent) => agent.request('session/list', params));
    },
    searches: () => Boolean(this.#state.gateway?.history),
    publish: (history) => this.store.patch({ history }),
  });
  readonly #options: ClientOptions;
  #app: Promise<ClientApp> | undefined;

  constructor(client: Client, options: ClientOptions) {
    super();
    this.client = client;
    this.#options = options;
    const { url, agent, stream, reconnectMs = RECONNECT_MS } = options;
    const { connectionId } = client;
    const name = typeof agent === 'string' ? agent : undefined;
    this.endpoint = url
      ? new AcpAddress({ ...options, url, agent: name, connectionId })
      : undefined;
    this.broker = new Broker({
      attendance: this.attendance,
      policy: () => client.policy,
      report: (problem) => this.emit('problem', problem),
      audit: (record) => {
        this.store.patch({ audit: [...this.#state.audit.slice(1 - AUDIT_LENGTH), record] });
        this.emit('audit', record);
      },
    });
    this.sessions = new Sessions(this, {
      mcpServers: () => this.mcpServers(),
      publish: (sessions) => this.store.patch({ sessions }),
    });
    this.reconnector = new Reconnector({
      app: () => (this.#app ??= this.#createApp()),
      capabilities: clientCapabilities(options),
      endpoint: this.endpoint,
      reconnectMs: url || typeof stream === 'function' ? reconnectMs : 0,
      open: () => this.#open(),
      canReconnect: () => this.#state.capabilities.load || this.#state.capabilities.resume,
      wire: (event) => this.emit('wire', event),
      refused: (problem) => this.emit('problem', problem),
      take: (method, params) => this.#take(method, params),
      // Until the sessions are back, the gateway may still have a call to send again.
      checkpoint: () => (this.#state.status === 'ready' ? this.mcp.checkpoint() : undefined),
      changed: (status, problem) => this.#statusChanged(status, problem),
      opened: (response) => {
        const info = response.agentInfo;
        const [before, now] = [this.#state.gateway?.user, this.reconnector.gateway?.user];
        if (before !== undefined && before !== now) this.#forgetUser();
        this.store.patch({
          agent: info ? { ...info, title: info.title ?? undefined } : undefined,
          capabilities: agentCapabilities(response),
          authMethods: response.authMethods ?? [],
          gateway: this.reconnector.gateway,
        });
        return this.sessions.reattach();
      },
    });
  }

  get #state(): ClientState {
    return this.store.getSnapshot();
  }

  async call<Result>(request: (agent: ClientContext) => Promise<Result>): Promise<Result> {
    await this.reconnector.connect();
    const user = this.#state.gateway?.user;
    for (;;) {
      const answer = await this.once(async (agent) => ({ result: await request(agent) }));
      if (answer) return answer.result;
      await this.reconnector.recovered();
      if (user && user !== this.#state.gateway?.user) throw new ProblemError(USER_CHANGED);
    }
  }

  async once<Result>(
    request: (agent: ClientContext) => Promise<Result>,
  ): Promise<Result | undefined> {
    const { connection } = this.reconnector;
    try {
      return connection && (await request(connection.agent));
    } catch (error) {
      if (error instanceof RequestError) throw this.#refusal(error);
      if (connection?.signal.aborted) return undefined;
      throw error;
    }
  }

  async identify(): Promise<string | undefined> {
    const { url, token: source, WebSocket } = this.#options;
    const { gateway, status } = this.#state;
    if (!url || gateway?.user === undefined) return undefined;
    const token =
      (typeof source === 'function' ? await source() : source)?.trim() ||
      this.endpoint?.guest.token;
    if (token && token === this.endpoint?.token && status === 'ready') return gateway.user;
    const { identify } = await import('./identify.js');
    const { connectionId } = this.client;
    return identify(new AcpAddress({ url, token, WebSocket, connectionId }));
  }

  sendCancel(sessionId: string): void {
    void this.once((agent) => agent.notify('session/cancel', { sessionId }));
  }

  abortWork(session: OpenSession): void {
    this.elicitations.cancel(session.id);
    // Most agents send no session id with an MCP call. Such a call is aborted only if no other turn runs.
    const alone = this.sessions.open.every(
      (other) => other === session || other.getSnapshot().status !== 'running',
    );
    this.mcp.abort(({ sessionId }) => (sessionId ? session.data.paths.has(sessionId) : alone));
  }

  updated(event: ClientEvents['update']): void {
    if (event.update.sessionUpdate === 'session_info_update' && !event.replay) this.#touch(event);
    this.emit('update', event);
  }

  turnEnded(event: ClientEvents['turn-end']): void {
    this.#touch(event);
    this.emit('turn-end', event);
  }

  skipped(update: unknown): void {
    this.emit('problem', {
      code: 'bad-update',
      message: 'The agent sent an update that is unknown or malformed, and it was skipped.',
      remedy: 'If something is missing from the conversation, update the agent or acp-elements.',
      detail: JSON.stringify(update)?.slice(0, 1000),
    });
  }

  release(session: OpenSession): void {
    this.sessions.remove(session);
  }

  close(): void {
    for (const session of this.sessions.open) session.saved.flush();
    this.reconnector.close();
    for (const session of this.sessions.open) session.dispose(CLIENT_CLOSED);
    this.elicitations.cancel();
    this.mcp.abort(() => true);
    this.store.patch({ status: 'closed', problem: undefined });
    this.store.end();
  }

  /** Session ids repeat between users, so loading the open ones could join two users' conversations. */
  #forgetUser(): void {
    for (const session of this.sessions.open) session.dispose(USER_CHANGED);
    this.elicitations.cancel();
    this.mcp.abort(() => true);
    this.history.clear();
    this.store.patch({ audit: [] });
  }

  #touch({ session }: Pick<ClientEvents['update'], 'session'>): void {
    this.history.touch(session.getSnapshot());
  }

  #open(): Stream | Promise<Stream> {
    const { stream, agent } = this.#options;
    if (this.endpoint) return this.endpoint.open();
    if (typeof stream === 'function') return stream();
    if (stream && !stream.readable.locked) return stream;
    if (typeof agent !== 'object') {
      throw new ProblemError({
        code: 'no-agent',
        message: stream ? 'The stream has been used.' : 'The client has no agent to connect to.',
        remedy: 'Give createClient a url, an in-process agent, or a function that opens a stream.',
      });
    }
    const [ours, theirs] = streamPair();
    agent.connect(theirs);
    return ours;
  }

  async #createApp(): Promise<ClientApp> {
    const find = (id: string): OpenSession => this.sessions.require(id);
    const app = clientApp({ name: 'acp-elements' })
      .onRequest('session/request_permission', ({ params, signal }) =>
        find(params.sessionId).requestPermission(params, signal),
      )
      .onRequest('elicitation/create', ({ params, signal }) => {
        const session = this.sessions.find((params as { sessionId?: string }).sessionId ?? '');
        return this.elicitations.askForAgent(
          params,
          {
            sessionId: session?.id,
            ...(this.reconnector.gateway &&
              given({ server: ownMeta<{ server?: string }>(params)?.server })),
          },
          signal,
        );
      })
      .onNotification('elicitation/complete', ({ params }) =>
        this.elicitations.answer(params.elicitationId, { action: 'accept' }),
      )
      .onRequest('mcp/message', parseMcpRequest, ({ params, signal, agent }) =>
        this.mcp.handle(params, {
          agent,
          signal,
          connection: this.reconnector.connection?.signal ?? signal,
          resumable: this.reconnector.gateway !== undefined,
        }),
      );
    const { fs, terminal } = this.#options;
    if (fs ?? terminal) {
      const { serveFiles, serveTerminals } = await import('./workspace.js');
      if (fs) serveFiles(app, fs, find);
      if (terminal) serveTerminals(app, terminal, find);
    }
    return app;
  }

  /** Updates are taken before the SDK sees them: it would spend a task and a validation on each chunk. */
  #take(method: string, params: unknown): boolean {
    if (this.sessions.take(method, params)) return true;
    if (typeof method !== 'string' || SDK_NOTIFICATIONS.includes(method)) return false;
    this.emit('extension', { method, params });
    return true;
  }

  async mcpServers(): Promise<McpServer[]> {
    const names = this.#state.capabilities.mcp ? await this.mcp.provider?.servers() : undefined;
    // The stable SDK has no type for an MCP-over-ACP declaration.
    return (names ?? []).map((name) => {
      const hides =
        this.reconnector.gateway?.servers.includes(name) && this.mcp.provider?.owns?.(name);
      const meta = hides && { _meta: { [META]: { own: true } satisfies ServerMeta } };
      return { type: 'acp', name, serverId: name, ...meta } as never;
    });
  }

  #statusChanged(status: ClientState['status'], problem?: Problem): void {
    this.store.patch({ status, problem });
    if (!problem) return;
    const failed = status === 'error';
    for (const session of this.sessions.open)
      session.detach(failed ? 'failed' : 'waiting', problem);
    if (failed) this.mcp.abort(() => true);
  }

  #refusal(error: RequestError): ProblemError {
    if (error.code === AUTH_REQUIRED) {
      this.store.patch({ status: 'auth-required' });
      const message = 'The agent needs you to sign in.';
      const remedy = 'Sign in, then try again.';
      return new ProblemError({ code: 'auth-required', message, remedy, detail: error.message });
    }
    const stated = toProblem(error, '', '');
    if (stated.code) return new ProblemError(stated, { cause: error });
    const problem = {
      code: 'agent-error',
      message: `The agent answered with an error: ${describeError(error).replace(/\.?$/, '.')}`,
      remedy: 'Try again. If it goes on, check the agent’s own settings and logs.',
      ...given({ detail: error.data === undefined ? undefined : JSON.stringify(error.data) }),
    };
    return new ProblemError(problem, { cause: error });
  }
}

function parseMcpRequest(params: unknown): McpRequest {
  const { serverId, requestId, method } = (params ?? {}) as Partial<McpRequest>;
  if ([serverId, requestId, method].every((field) => typeof field === 'string')) {
    return params as McpRequest;
  }
  throw RequestError.invalidParams(undefined, 'mcp/message needs serverId, requestId and method');
}
