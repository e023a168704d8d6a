import {
  PROTOCOL_VERSION,
  type AnyMessage,
  type ClientApp,
  type ClientCapabilities,
  type ClientConnection,
  type InitializeResponse,
  type Stream,
} from '@agentclientprotocol/sdk';
import { Backoff } from '../transport/backoff.js';
import { isRecord } from '../transport/checks.js';
import type { AcpAddress } from '../transport/acp-address.js';
import {
  BATCH,
  GUEST,
  META,
  ownMeta,
  PING,
  PROBLEM,
  type ClientHello,
  type GatewayHello,
} from '../transport/extensions.js';
import { randomId } from '../transport/id.js';
import { errorResponse } from '../transport/json-rpc.js';
import { jsonProblem } from '../transport/json.js';
import { PartJoiner } from '../transport/parts.js';
import { ProblemError, toProblem, type Problem } from '../transport/problem.js';
import { intercept, tapOutgoing, type WireEvent } from '../transport/streams.js';
import { VERSION } from '../transport/version.js';
import { ModelOption } from './model-option.js';

export interface ReconnectorHost {
  readonly capabilities: ClientCapabilities;
  readonly endpoint?: AcpAddress;
  readonly reconnectMs: number;
  app(): Promise<ClientApp>;
  open(): Stream | Promise<Stream>;
  /** Whether the open sessions would survive a new connection. */
  canReconnect(): boolean;
  wire(event: WireEvent): void;
  /** A message from the agent was over a limit, and was skipped. */
  refused(problem: Problem): void;
  /** Returns true for a notification that the SDK need not see. */
  take(method: string, params: unknown): boolean;
  /** Brings the sessions back. The connection counts as up when this resolves. */
  opened(response: InitializeResponse): Promise<void>;
  /** Returns a function to call once everything sent so far is known to have arrived. */
  checkpoint(): (() => void) | undefined;
  changed(status: 'connecting' | 'ready' | 'reconnecting' | 'error', problem?: Problem): void;
}

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5000;
/** An agent that `npx` must first download starts slowly; a socket that hangs should be tried again soon. */
const START_TIMEOUT_MS = 180_000;
const RETRY_TIMEOUT_MS = 15_000;

export const CONNECTION_LOST: Problem = {
  code: 'connection-lost',
  message: 'The connection to the agent was lost.',
  remedy: 'Check that the agent and the network are up, then connect again.',
};
export const CLIENT_CLOSED: Problem = {
  code: 'closed',
  message: 'The client was closed.',
  remedy: 'Create a new client to go on.',
};
export const timedOut = (method: string, ms: number): ProblemError =>
  new ProblemError({
    code: 'agent-timeout',
    message: `The agent did not answer ${method} within ${ms / 1000} s.`,
    remedy: 'Check the agent’s logs, then try again.',
  });
const TRANSIENT = ['unreachable', 'connection-lost', 'token-failed'];

/** The traffic is shown and recorded. */
function withoutApiKey(message: AnyMessage): AnyMessage {
  const { method, params } = message as { method?: string; params?: object };
  if (method !== 'authenticate') return message;
  return { ...message, params: { ...params, _meta: undefined } } as AnyMessage;
}

/** Keeps one initialized ACP connection up: opens it, watches it, and opens it again when it drops. */
export class Reconnector {
  connection: ClientConnection | undefined;
  gateway: GatewayHello | undefined;
  /** Otherwise, instructions go with a prompt. */
  takesSystemPrompt = false;
  readonly #host: ReconnectorHost;
  readonly #hello: ClientHello = { instance: randomId(), batch: true, parts: true, saved: true };
  #ready: Promise<void> | undefined;
  /** What the gateway said before it closed the socket. */
  #closeReason: Problem | undefined;
  #heard = false;
  #closed = false;
  #wake: (() => void) | undefined;

  constructor(host: ReconnectorHost) {
    this.#host = host;
  }

  /** Resolves once the connection is up. After a failure, it starts a new attempt. */
  connect(): Promise<void> {
    if (this.#closed) return Promise.reject(new ProblemError(CLIENT_CLOSED));
    if (this.#ready) return this.#ready;
    const ready = (this.#ready = this.#establish(0));
    this.#host.changed('connecting');
    return ready;
  }

  /** After a request failed with its connection: resolves once the connection is back, and starts no new attempt. */
  async recovered(): Promise<void> {
    // A request that was slow to fail may find the next connection in place.
    if (this.connection?.signal.aborted) await this.connection.closed;
    if (this.#closed) throw new ProblemError(CLIENT_CLOSED);
    await (this.#ready ?? Promise.reject(new ProblemError(this.#closeReason ?? CONNECTION_LOST)));
  }

  close(): void {
    this.#closed = true;
    this.connection?.close();
    this.#wake?.();
  }

  async #establish(retryForMs: number): Promise<void> {
    const deadline = Date.now() + retryForMs;
    const backoff = new Backoff(FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
    for (;;) {
      await (retryForMs > 0 ? this.#pause(backoff.next()) : undefined);
      try {
        return await this.#open(retryForMs > 0 ? RETRY_TIMEOUT_MS : START_TIMEOUT_MS);
      } catch (error) {
        this.connection?.close();
        if (this.#closed) throw new ProblemError(CLIENT_CLOSED);
        const problem = toProblem(error, 'connect-failed', 'Check the agent, then try again.');
        if (this.#host.endpoint?.tryHttp(problem)) continue;
        if (TRANSIENT.includes(problem.code) && Date.now() < deadline) continue;
        if (await this.#host.endpoint?.retriesAsGuest(problem)) continue;
        this.#fail(problem);
        throw new ProblemError(problem, { cause: error });
      }
    }
  }

  async #open(timeoutMs: number): Promise<void> {
    const host = this.#host;
    const app = await host.app();
    this.#closeReason = undefined;
    if (this.#closed) throw new ProblemError(CLIENT_CLOSED);
    const models = new ModelOption();
    const stream = tapOutgoing(await host.open(), ({ direction, message }) => {
      if (!this.gateway) models.outgoing(message);
      host.wire({ direction, message: withoutApiKey(message) });
    });
    const parts = new PartJoiner();
    const filter = (piece: AnyMessage): AnyMessage | undefined => {
      this.#heard = true;
      const whole = parts.take(piece);
      const message = whole === undefined ? whole : this.#limit(whole, stream.send);
      if (!this.gateway) models.incoming(message);
      return message === undefined || this.#take(message) ? undefined : message;
    };
    const connection = app.connect(intercept(stream, filter));
    this.connection = connection;
    if (this.#closed) throw new ProblemError(CLIENT_CLOSED);

    const response = await this.#initialize(connection, timeoutMs);
    this.gateway = ownMeta<GatewayHello>(response);
    this.takesSystemPrompt = Boolean(
      Object(response.agentCapabilities?.sessionCapabilities).systemPrompt,
    );
    if (this.gateway) this.#startHeartbeat(connection, this.gateway.heartbeatMs);
    await host.opened(response);
    if (connection.signal.aborted) throw new ProblemError(this.#closeReason ?? CONNECTION_LOST);
    connection.signal.addEventListener('abort', () => this.#dropped());
    host.changed('ready');
  }

  async #initialize(connection: ClientConnection, timeoutMs: number): Promise<InitializeResponse> {
    let late = false;
    const timer = setTimeout(() => ((late = true), connection.close()), timeoutMs);
    let response: InitializeResponse;
    try {
      response = await connection.agent.request('initialize', {
        protocolVersion: PROTOCOL_VERSION,
        clientInfo: { name: 'acp-elements', version: VERSION },
        clientCapabilities: this.#host.capabilities,
        _meta: { [META]: { ...this.#hello, standby: this.#host.endpoint?.guest.standby?.() } },
      });
    } catch (error) {
      if (!connection.signal.aborted || this.#closed) throw error;
      const silent = late && timeoutMs === START_TIMEOUT_MS;
      if (silent) throw timedOut('initialize', timeoutMs);
      const problem =
        this.#closeReason ?? (await this.#host.endpoint?.diagnose()) ?? CONNECTION_LOST;
      throw new ProblemError(problem, { cause: error });
    } finally {
      clearTimeout(timer);
    }
    if (response.protocolVersion === PROTOCOL_VERSION) return response;
    throw new ProblemError({
      code: 'unsupported-version',
      message: `The agent speaks ACP version ${response.protocolVersion}, not ${PROTOCOL_VERSION}.`,
      remedy: `Use a version of the agent that supports ACP version ${PROTOCOL_VERSION}.`,
    });
  }

  /** A gateway has applied the limits already, and its batches add levels of their own. */
  #limit(message: AnyMessage, send: (message: AnyMessage) => void): AnyMessage | undefined {
    const refusal = this.gateway ? undefined : jsonProblem(message);
    if (!refusal) return message;
    this.#host.refused(refusal.problem);
    const { id, method } = message as { id?: unknown; method?: unknown };
    if (typeof id !== 'string' && typeof id !== 'number') return undefined;
    const response = errorResponse(id, refusal) as AnyMessage;
    if (method === undefined) return response;
    send(response);
    return undefined;
  }

  #take(message: AnyMessage): boolean {
    const notice = isRecord(message) && !('id' in message) ? message : undefined;
    if (notice?.method === BATCH && this.gateway) {
      for (const each of (notice.params as { messages: AnyMessage[] }).messages) this.#take(each);
      return true;
    }
    if (notice?.method === GUEST) {
      this.#host.endpoint?.becomeGuest(String(Object(notice.params).token));
      return true;
    }
    this.#host.wire({ direction: 'in', message });
    if (!notice) return false;
    if (notice.method !== PROBLEM) return this.#host.take(notice.method, notice.params);
    this.#closeReason = notice.params as Problem;
    return true;
  }

  /** A dead network causes no close event, so a connection that is silent for an interval after a ping is closed. */
  #startHeartbeat(connection: ClientConnection, intervalMs: number): void {
    const timer = setInterval(() => {
      if (!this.#heard) return connection.close();
      this.#heard = false;
      connection.agent.request(PING, {}).then(this.#host.checkpoint(), () => undefined);
    }, intervalMs);
    void connection.closed.then(() => clearInterval(timer));
  }

  #dropped(): void {
    if (this.#closed) return;
    const host = this.#host;
    // A user has ended the agent, so that a new one can go on.
    if (this.#closeReason?.code === 'agent-ended') this.#closeReason = undefined;
    if (this.#closeReason || host.reconnectMs <= 0 || !host.canReconnect()) {
      return this.#fail(this.#closeReason ?? CONNECTION_LOST);
    }
    this.#ready = this.#establish(host.reconnectMs);
    // The outcome is in the client's state, whether or not anyone waits for it.
    this.#ready.catch(() => undefined);
    host.changed('reconnecting', CONNECTION_LOST);
  }

  #fail(problem: Problem): void {
    this.#ready = undefined;
    this.#host.changed('error', problem);
  }

  #pause(ms: number): Promise<void> {
    const page = globalThis as Partial<EventTarget>;
    return new Promise((resolve) => {
      const wake = (this.#wake = (): void => {
        clearTimeout(timer);
        page.removeEventListener?.('online', wake);
        resolve();
      });
      const timer = setTimeout(wake, ms);
      page.addEventListener?.('online', wake);
    });
  }
}
