import type { Client, StandardSchemaV1, Transport } from '@modelcontextprotocol/client';
import { INTERNAL_ERROR, RpcError } from '../../transport/json-rpc.js';
import type { ProblemError } from '../../transport/problem.js';
import { Listeners } from '../../transport/store.js';
import { SignInError } from '../oauth/problems.js';
import * as mcp from '../protocol.js';
import type { Json, List, Progress, ServerInfo } from '../protocol.js';
import { CallRules } from './call-rules.js';
import { CheckedTransport, type TransportHooks } from './checked-transport.js';
import { ANSWER_MS, causeOf, connectClient, supportedVersions } from './handshake.js';
import type { Handshake, TransportSource } from './handshake.js';
import { keepListening, ResourceStream } from './listen.js';
import { LogLevel } from './log-level.js';
import { retryAfterLinks, runTask, sendWithInput, type CallContext } from './multi-step.js';
import { paramHeaders } from './param-headers.js';
import { Disconnected, explain, statusOf } from './problems.js';
import { AGENT_KEY, forServer, RELAY_CAPABILITY, withDefaults } from './questions.js';
import { repairResult } from './repair.js';
import { Roots } from './roots.js';
import { coalesced, throttled } from './throttle.js';

/** The longest that a timer can wait. The `Client` has no way to turn its timeout off. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;
const MAX_QUESTIONS = 32;
const MAX_WARNINGS = 100;

/** A proxy passes results on whole, where the SDK's schemas would drop what they do not know. */
const ANY_RESULT: StandardSchemaV1<Json> = {
  '~standard': { version: 1, vendor: 'acp-elements', validate: (v) => ({ value: v as Json }) },
};

export type Elicit = (params: Json, signal: AbortSignal) => Promise<Json>;

export interface RequestOptions {
  signal?: AbortSignal;
  onprogress?(progress: Progress): void;
  /** Answers the questions that the server is known to ask for this request. */
  elicit?: Elicit;
  /** Has the agent's model answer the server. Without it, sampling is refused. */
  sample?: Elicit;
}

export interface McpClientHandlers extends Pick<TransportHooks, 'trace'> {
  changed(list: List): void;
  /** A log message, or the update of a resource. */
  notified?(method: string, params: Json): void;
  /** Answers every other question. */
  elicit: Elicit;
  /** The folders of the open conversations. */
  roots(): readonly string[] | Promise<readonly string[]>;
  /** Something that the server sent was corrected or left out. */
  warn(message: string): void;
  closed(reason: ProblemError): void;
}

/** For the requests that the sidecar makes of its own accord. Tool calls may take any time. */
export const inTime = (): { signal: AbortSignal } => ({ signal: AbortSignal.timeout(ANSWER_MS) });

/** One connection to a server of any MCP version, on the SDK's `Client`. */
export class McpClient {
  readonly name: string;
  info: ServerInfo = { capabilities: {} };
  readonly #source: TransportSource;
  readonly #handlers: McpClientHandlers;
  readonly #roots: Roots;
  readonly #ended = new AbortController();
  /** More than one during a handshake, and while an expired session still has requests open. */
  readonly #transports = new Set<CheckedTransport>();
  readonly #requests = new Set<Promise<unknown>>();
  readonly #calls = new Set<Answerer>();
  readonly #callRules = new CallRules();
  readonly #changed = coalesced<List>((list) => {
    if (!this.#ended.signal.aborted) this.#handlers.changed(list);
  });
  readonly #warnings = new Set<string>();
  readonly #completions = new Listeners<void>();
  readonly #resources = new ResourceStream(() => this.#check());
  readonly #log = throttled((params: Json) => this.#handlers.notified?.(mcp.LOG, params));
  readonly #updated = coalesced((uri: string) => this.#handlers.notified?.(mcp.UPDATED, { uri }));
  #logLevel = new LogLevel();
  #handshake: Handshake | undefined;
  #renewing: Promise<void> | undefined;
  #checking = false;
  #questions = 0;

  constructor(name: string, source: TransportSource, handlers: McpClientHandlers) {
    this.name = name;
    this.#source = source;
    this.#handlers = handlers;
    this.#roots = new Roots(handlers.roots);
  }

  /** Rejects with a `ProblemError`, having closed; `closed` is only called after success. */
  async open(): Promise<void> {
    await this.#connect().catch((error: unknown) => {
      void this.close();
      throw explain(this.name, error);
    });
  }

  /**
   * The result keeps its `ttlMs`. Rejects with an `RpcError` if the server answers with one, else
   * with a `ProblemError` or the signal's reason.
   */
  async request(method: string, given: Json, options: RequestOptions): Promise<Json> {
    if (this.#modern && [mcp.SUBSCRIBE, mcp.UNSUBSCRIBE].includes(method)) {
      return this.#resources.set(this.#handshake!, String(given.uri), method === mcp.SUBSCRIBE);
    }
    const { [AGENT_KEY]: agent, [mcp.LOG_LEVEL_KEY]: level } = mcp.asJson(given._meta);
    const params = this.#relayed
      ? mcp.payloadOf(given)
      : await forServer(mcp.payloadOf(given), this.#modern, () => this.#roots.list());
    const rule = method === 'tools/call' ? this.#callRules.of(params.name) : {};
    const call = this.#startCall(options, paramHeaders(rule.marks, params.arguments));
    const open = { elicit: options.elicit, sample: options.sample };
    if (method === 'tools/call' || open.elicit) this.#calls.add(open);
    try {
      if (!this.#modern && (await this.#roots.changed())) await this.#announceRoots(call);
      const hasLevel = !this.#modern && !this.#relayed && this.info.capabilities.logging;
      if (hasLevel && this.#logLevel.lower(level))
        await call.send('logging/setLevel', { level }).catch(unlessAnswered);
      const asTask = !this.#modern && rule.needsTask;
      const { ttlMs, ...result } = await retryAfterLinks(call, () =>
        asTask ? runTask(call, params) : sendWithInput(call, method, params, agent),
      );
      if (method === 'tools/list')
        for (const tool of mcp.asItems(result.tools)) this.#callRules.remember(tool);
      return { ...mcp.payloadOf(result), ...(typeof ttlMs === 'number' && { ttlMs }) };
    } catch (error) {
      options.signal?.throwIfAborted();
      if (error instanceof RpcError || error instanceof SignInError) throw error;
      this.#check();
      throw explain(this.name, this.#ended.signal.aborted ? this.#ended.signal.reason : error);
    } finally {
      this.#calls.delete(open);
    }
  }

  async close(reason: Error = new Disconnected()): Promise<void> {
    const open = this.#handshake && !this.#ended.signal.aborted;
    this.#ended.abort(reason);
    this.#resources.close();
    const closing = [...this.#transports].map((transport) => transport.close(reason));
    if (open) this.#handlers.closed(explain(this.name, reason));
    await Promise.all(closing);
  }

  get #modern(): boolean {
    return this.#handshake?.client.getProtocolEra() === 'modern';
  }

  get #relayed(): boolean {
    return this.info.capabilities.experimental?.[RELAY_CAPABILITY] !== undefined;
  }

  async #connect(): Promise<void> {
    const handshake = await connectClient(this.#source, (client, inner) =>
      this.#prepare(client, inner),
    );
    const { client, transport } = handshake;
    if (transport.reason) throw transport.reason;
    this.#handshake = handshake;
    this.#logLevel = new LogLevel();
    client.onclose = () => void (this.#handshake === handshake && this.close(transport.reason));
    this.info = {
      capabilities: client.getServerCapabilities() ?? {},
      serverInfo: client.getServerVersion(),
      instructions: client.getInstructions(),
    };
    if (this.#modern) this.#listen(handshake);
  }

  #prepare(client: Client, inner: Transport): CheckedTransport {
    const http = !!inner.hasPerRequestStream;
    const warn = (message: string): void => {
      if (this.#warnings.size >= MAX_WARNINGS || this.#warnings.has(message)) return;
      this.#warnings.add(message);
      this.#handlers.warn(message);
    };
    const transport = new CheckedTransport(inner, {
      repair: (method, result) =>
        repairResult(method, result, { modern: client.getProtocolEra() === 'modern', http, warn }),
      trouble: () => this.#check(),
      trace: this.#handlers.trace,
    });
    this.#transports.add(transport);
    if (this.#ended.signal.aborted) void transport.close();
    client.fallbackRequestHandler = ({ method, params }, { mcpReq: { signal } }) => {
      // Before MCP 2026-07-28, a question does not say which call it belongs to.
      const [only] = this.#calls.size === 1 ? this.#calls : [];
      const sample = [...this.#calls].findLast((call) => call.sample)?.sample;
      return this.#answer(method, params, signal, { elicit: only?.elicit, sample });
    };
    client.fallbackNotificationHandler = async ({ method, params = {} }) => {
      if (method === mcp.LOG) this.#log(mcp.withoutMeta(params, () => true));
      if (method === mcp.UPDATED && typeof params.uri === 'string') this.#updated(params.uri);
      if (method === 'notifications/elicitation/complete') this.#completions.emit();
      const list = mcp.changedList(method);
      if (list) this.#changed(list);
    };
    return transport;
  }

  #startCall(
    { signal: own, onprogress, ...answerer }: RequestOptions,
    headers: Headers,
  ): CallContext {
    const signal = own ?? new AbortController().signal;
    const options = {
      onprogress: onprogress && throttled(onprogress),
      headers: this.#modern ? headers : {},
    };
    return {
      signal,
      onprogress: options.onprogress,
      send: (method, params, until = signal) =>
        this.#send(method, params, { ...options, signal: until }),
      answer: (method, params) => this.#answer(method, params, signal, answerer),
      linkCompleted: (ms) =>
        new Promise<void>((resolve, reject) => {
          const stop = this.#completions.add(resolve);
          mcp.delay(ms, signal).then(resolve, reject).finally(stop);
        }),
    };
  }

  async #answer(
    method: unknown,
    params: unknown,
    signal: AbortSignal,
    { elicit = this.#handlers.elicit, sample }: Answerer,
  ): Promise<Json> {
    if (method === 'roots/list') return this.#roots.list();
    const ask = method === mcp.ELICIT ? elicit : method === mcp.SAMPLE && sample;
    if (!ask) throw mcp.unknownMethod(String(method));
    if (this.#questions >= MAX_QUESTIONS) {
      throw new RpcError(INTERNAL_ERROR, `${MAX_QUESTIONS} questions already wait for an answer.`);
    }
    this.#questions++;
    const answer = await ask(mcp.asJson(params), signal).finally(() => this.#questions--);
    return withDefaults(mcp.asJson(params), answer);
  }

  async #send(method: string, params: Json, options: SendOptions): Promise<Json> {
    const handshake = this.#handshake!;
    try {
      return await this.#sendOn(handshake, method, params, options);
    } catch (error) {
      // A server that has restarted has lost the session, or has another version. It ran nothing.
      const expired = handshake.transport.sessionId && [400, 404].includes(statusOf(error));
      if (!expired && !supportedVersions(error)) throw error;
      if (handshake === this.#handshake) this.#renewing ??= this.#renew(handshake);
      await this.#renewing;
      return this.#sendOn(this.#handshake!, method, params, options);
    }
  }

  #sendOn(handshake: Handshake, method: string, params: Json, options: SendOptions): Promise<Json> {
    const how = { ...options, timeout: NO_TIMEOUT_MS, allowInputRequired: true };
    const request = handshake.client
      .request({ method, params }, ANY_RESULT, how)
      .catch((error: unknown) => {
        options.signal?.throwIfAborted();
        throw causeOf(error, handshake.transport);
      })
      .finally(() => this.#requests.delete(request));
    this.#requests.add(request);
    return request;
  }

  async #renew(old: Handshake): Promise<void> {
    const earlier = [...this.#requests];
    await this.#connect().finally(() => (this.#renewing = undefined));
    void Promise.allSettled(earlier)
      .then(() => old.transport.close())
      .then(() => this.#transports.delete(old.transport));
    // Probes first. With a server that forgets every session, each listing would cause another renewal.
    await this.#sendOn(this.#handshake!, this.#probeMethod, {}, inTime()).catch(unlessAnswered);
    for (const list of mcp.LISTS) this.#changed(list);
  }

  get #probeMethod(): string {
    return this.#modern ? 'server/discover' : 'ping';
  }

  /** The ping lets the server ask for the new roots before the request that needs them arrives. */
  async #announceRoots(call: CallContext): Promise<void> {
    await this.#handshake!.client.sendRootsListChanged().catch(() => undefined);
    await call.send('ping', {}).catch(unlessAnswered);
  }

  /** HTTP has no connection to lose, so after a failure this finds out whether the server is there. */
  #check(): void {
    const http = this.#handshake?.transport.hasPerRequestStream;
    if (!http || this.#checking || this.#ended.signal.aborted) return;
    this.#checking = true;
    void this.#send(this.#probeMethod, {}, inTime())
      .catch(unlessAnswered)
      .catch((error: unknown) => this.close(explain(this.name, error)))
      .finally(() => (this.#checking = false));
  }

  #listen(handshake: Handshake): void {
    const lists = mcp.LISTS.filter((list) => this.info.capabilities[list]?.listChanged);
    const hooks = {
      opened: (again: boolean) => again && lists.forEach((list) => this.#changed(list)),
      lost: () => this.#check(),
    };
    if (lists.length > 0)
      void keepListening(handshake, mcp.toFilter(lists), hooks, this.#ended.signal);
  }
}

type Headers = Record<string, string>;
type Answerer = Pick<RequestOptions, 'elicit' | 'sample'>;
type SendOptions = Omit<RequestOptions, keyof Answerer> & { headers?: Headers };

/** Rethrows unless the error shows that the server is up: a JSON-RPC error, a sign-in or a 429. */
function unlessAnswered(error: unknown): void {
  const answered = error instanceof RpcError || error instanceof SignInError;
  if (!answered && statusOf(error) !== 429) throw error;
}
