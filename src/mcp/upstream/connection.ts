import type { Transport } from '@modelcontextprotocol/client';
import { ProblemError, type Problem } from '../../transport/problem.js';
import { VERSION } from '../../transport/version.js';
import { APP_MIME_TYPE, UI_EXTENSION } from '../app-metadata.js';
import * as mcp from '../protocol.js';
import type { Json, List, ServerInfo } from '../protocol.js';
import { paramHeaders } from './http.js';
import { explain, statusOf } from './problems.js';
import { Rpc, SERVER_GONE, type RpcHandlers, type RpcOptions } from './rpc.js';

/** Long, because a command such as `npx` may have to install the server first. */
const ANSWER_MS = 60_000;
const RELISTEN_MS = 1000;
const MAX_ROUNDS = 16;
const ROUND_PACE_MS = 250;

const CLIENT = { name: 'acp-elements', version: VERSION };
const CAPABILITIES = {
  elicitation: { form: {}, url: {} },
  extensions: { [UI_EXTENSION]: { mimeTypes: [APP_MIME_TYPE] } },
};
const ENVELOPE = {
  [mcp.VERSION_KEY]: mcp.MODERN_VERSION,
  [mcp.CLIENT_KEY]: CLIENT,
  [mcp.CAPABILITIES_KEY]: CAPABILITIES,
};

export type Elicit = (params: Json, signal: AbortSignal) => Promise<Json>;

export interface RequestOptions extends Pick<RpcOptions, 'signal' | 'onprogress'> {
  /** Answers the questions that the server is known to ask for this request. */
  elicit?: Elicit;
}

export interface ConnectionHandlers extends Pick<RpcHandlers, 'trace'> {
  changed(list: List): void;
  /** Answers every other question. */
  elicit: Elicit;
  closed(reason: ProblemError): void;
}

/** For the requests that the sidecar makes of its own accord. Tool calls may take any time. */
export const inTime = (): { signal: AbortSignal } => ({ signal: AbortSignal.timeout(ANSWER_MS) });

const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/** One connection to a server of either MCP generation. Its callers need not know which. */
export class Connection {
  info: ServerInfo = { capabilities: {} };
  readonly #name: string;
  readonly #transport: Transport;
  readonly #handlers: ConnectionHandlers;
  readonly #rpc: Rpc;
  readonly #calls = new Set<{ elicit?: Elicit }>();
  readonly #inputSchemas = new Map<unknown, unknown>();
  #open = false;
  #modern = false;
  #renewing: Promise<void> | undefined;
  #checking = false;

  constructor(name: string, transport: Transport, handlers: ConnectionHandlers) {
    this.#name = name;
    this.#transport = transport;
    this.#handlers = handlers;
    this.#rpc = new Rpc(transport, {
      request: (method, params, signal) => {
        // The older protocol does not say which call a question belongs to.
        const [only] = this.#calls.size === 1 ? this.#calls : [];
        return this.#ask({ method, params }, { signal, elicit: only?.elicit });
      },
      notification: (method, params) => {
        if (method === SERVER_GONE) void this.close(new ProblemError(params as unknown as Problem));
        const list = mcp.changedList(method);
        if (list) handlers.changed(list);
      },
      trouble: () => this.#check(),
      closed: (reason) => {
        if (!this.#open) return;
        this.#open = false;
        handlers.closed(explain(name, reason));
      },
      trace: handlers.trace,
    });
  }

  /** Shakes hands. Rejects with a `ProblemError`, having closed; `closed` is only called after success. */
  async open(): Promise<void> {
    // Over HTTP, a server of both generations serves the older one with no session, and so with no
    // list changes. Elsewhere the older one goes first, because old servers exit on anything else.
    const http = this.#transport.hasPerRequestStream;
    try {
      await this.#transport.start();
      await (http ? this.#discover() : this.#initialize()).catch((error: unknown) => {
        if (mcp.asJson(error).name === 'TimeoutError') throw error;
        if (http) return this.#initialize();
        if (!(error instanceof mcp.RpcError)) throw error;
        return this.#discover().catch(() => Promise.reject(error));
      });
    } catch (error) {
      void this.close();
      throw explain(this.#name, error);
    }
    this.#open = true;
    if (this.#modern) void this.#listen();
  }

  /** Rejects with an `RpcError` if the server answers with one, else with a `ProblemError` or the signal's reason. */
  async request(method: string, params: Json, options: RequestOptions): Promise<Json> {
    const call = { elicit: options.elicit };
    if (method === 'tools/call' || call.elicit) this.#calls.add(call);
    try {
      const result = await this.#converse(method, mcp.payloadOf(params), options);
      if (method === 'tools/list') {
        for (const tool of mcp.asItems(result.tools)) {
          this.#inputSchemas.set(tool.name, tool.inputSchema);
        }
      }
      return mcp.payloadOf(result);
    } catch (error) {
      if (error instanceof mcp.RpcError || options.signal?.aborted) throw error;
      this.#check();
      throw explain(this.#name, error);
    } finally {
      this.#calls.delete(call);
    }
  }

  close(reason?: ProblemError): Promise<void> {
    return this.#rpc.close(reason);
  }

  async #initialize(): Promise<void> {
    const hello = { protocolVersion: mcp.legacyVersion(), capabilities: CAPABILITIES };
    const result = await this.#rpc.request(
      'initialize',
      { ...hello, clientInfo: CLIENT },
      inTime(),
    );
    this.#transport.setProtocolVersion?.(String(result.protocolVersion));
    this.info = toInfo(result, result.serverInfo);
    await this.#rpc.notify('notifications/initialized');
  }

  async #discover(): Promise<void> {
    const result = await this.#rpc.request('server/discover', { _meta: ENVELOPE }, inTime());
    if (![result.supportedVersions].flat().includes(mcp.MODERN_VERSION)) {
      throw new mcp.RpcError(mcp.UNSUPPORTED_VERSION, 'Unsupported protocol version');
    }
    this.#modern = true;
    this.info = toInfo(result, mcp.asJson(result._meta)[mcp.SERVER_KEY]);
  }

  /** A newer server asks its questions by answering `input_required`, and is then asked again. */
  async #converse(method: string, params: Json, options: RequestOptions): Promise<Json> {
    let retry: Json = {};
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const result = await this.#send(method, { ...params, ...retry }, options);
      if (result.resultType !== 'input_required') return result;
      const inputResponses: Json = {};
      const questions = Object.entries(mcp.asJson(result.inputRequests));
      for (const [key, asked] of questions) inputResponses[key] = await this.#ask(asked, options);
      if (questions.length === 0) await pause(ROUND_PACE_MS);
      retry = { inputResponses, requestState: result.requestState };
    }
    throw new mcp.RpcError(mcp.INTERNAL_ERROR, `Input was required ${MAX_ROUNDS} times in a row.`);
  }

  async #ask(question: unknown, { elicit, signal }: RequestOptions): Promise<Json> {
    const { method, params } = mcp.asJson(question);
    if (method !== mcp.ELICIT) throw mcp.unknownMethod(String(method));
    const ask = elicit ?? this.#handlers.elicit;
    return ask(mcp.asJson(params), signal ?? new AbortController().signal);
  }

  async #send(method: string, params: Json, options: RpcOptions): Promise<Json> {
    if (this.#modern) {
      const schema = method === 'tools/call' && this.#inputSchemas.get(params.name);
      const how = { ...options, headers: paramHeaders(schema, params.arguments), dropOnly: true };
      return this.#rpc.request(method, mcp.withMeta(params, ENVELOPE), how);
    }
    const session = this.#transport.sessionId;
    try {
      return await this.#rpc.request(method, params, options);
    } catch (error) {
      // A server that has restarted does not know the session. It has run nothing, so asking again is safe.
      if (!session || ![400, 404].includes(statusOf(error) ?? 0)) throw error;
      if (session === this.#transport.sessionId) this.#renewing ??= this.#renew();
      await this.#renewing;
      return this.#rpc.request(method, params, options);
    }
  }

  async #renew(): Promise<void> {
    await this.#initialize().finally(() => (this.#renewing = undefined));
    // While a server takes a new session and then disowns it, listing again would never end.
    await this.#rpc.request('ping', {}, inTime()).catch((error: unknown) => {
      if (!(error instanceof mcp.RpcError)) throw error;
    });
    for (const list of mcp.LISTS) this.#handlers.changed(list);
  }

  /** HTTP has no connection to lose, so after a failure this finds out whether the server is still there. */
  #check(): void {
    if (!this.#open || this.#checking || !this.#transport.hasPerRequestStream) return;
    this.#checking = true;
    void this.#send(this.#modern ? 'server/discover' : 'ping', {}, inTime())
      .catch((error: unknown) => {
        if (!(error instanceof mcp.RpcError)) void this.close(explain(this.#name, error));
      })
      .finally(() => (this.#checking = false));
  }

  async #listen(): Promise<void> {
    const lists = mcp.LISTS.filter((list) => this.info.capabilities[list]?.listChanged);
    const params = { notifications: mcp.toFilter(lists) };
    for (let again = false; lists.length > 0 && this.#open; again = true) {
      const ended = this.#send('subscriptions/listen', params, {}).catch((error: unknown) => error);
      if (again) for (const list of lists) this.#handlers.changed(list);
      const reason = await ended;
      if (!this.#open || reason instanceof mcp.RpcError || statusOf(reason)) return;
      this.#check();
      await pause(RELISTEN_MS);
    }
  }
}

function toInfo({ capabilities, instructions }: Json, serverInfo: unknown): ServerInfo {
  return {
    capabilities: mcp.asJson(capabilities),
    serverInfo: serverInfo as ServerInfo['serverInfo'],
    instructions: typeof instructions === 'string' ? instructions : undefined,
  };
}

const MAX_PAGES = 200;

/** Every item of a paged list. */
export async function listAll(connection: Connection, list: List): Promise<Json[]> {
  const items: Json[] = [];
  const cursors = new Set<unknown>();
  let cursor: unknown;
  while (connection.info.capabilities[list] && !cursors.has(cursor) && cursors.size < MAX_PAGES) {
    cursors.add(cursor);
    const page = await connection.request(`${list}/list`, cursor ? { cursor } : {}, inTime());
    items.push(...mcp.asItems(page[list]));
    cursor = page.nextCursor || undefined;
  }
  return items;
}
