import type { JSONRPCMessage, Transport, TransportSendOptions } from '@modelcontextprotocol/client';
import type { McpOutcome } from '../../transport/mcp.js';
import { ProblemError } from '../../transport/problem.js';
import { asJson, CANCEL, PROGRESS, settle, unwrap, withMeta } from '../protocol.js';
import type { Json, Progress } from '../protocol.js';
import { Disconnected } from './problems.js';

/** The relay's last word on a connection, with a `Problem`: why its server has gone. */
export const SERVER_GONE = 'notifications/acp-elements/server_gone';

export interface RpcHandlers {
  request(method: string, params: Json, signal: AbortSignal): unknown;
  notification?(method: string, params: Json): void;
  /** The transport has had trouble, and may or may not still work. */
  trouble?(): void;
  closed(reason: Error): void;
  trace?(direction: 'in' | 'out', message: unknown): void;
}

export interface RpcOptions {
  signal?: AbortSignal;
  onprogress?(progress: Progress): void;
  headers?: Record<string, string>;
  /** Cancels by dropping the HTTP request alone, with no notification. */
  dropOnly?: boolean;
}

interface Pending {
  answer(outcome: McpOutcome): void;
  fail(reason: unknown): void;
  onprogress?(progress: Progress): void;
}

/**
 * JSON-RPC with MCP's progress and cancellation, over any of the SDK's transports. The SDK's own
 * `Client` checks and reshapes each result; a proxy has to pass them on as they are.
 *
 * A transport says why it is closing by giving `onerror` a `ProblemError` first.
 */
export class Rpc {
  readonly #transport: Transport;
  readonly #handlers: RpcHandlers;
  readonly #pending = new Map<unknown, Pending>();
  readonly #serving = new Map<unknown, AbortController>();
  #lastId = 0;
  #ended: Error | undefined;

  constructor(transport: Transport, handlers: RpcHandlers) {
    this.#transport = transport;
    this.#handlers = handlers;
    transport.onmessage = (message) => this.#receive(asJson(message));
    transport.onclose = () => this.#end(new Disconnected());
    transport.onerror = (error) => {
      if (error instanceof ProblemError) this.#end(error);
      else if (!this.#ended) handlers.trouble?.();
    };
  }

  /** Rejects with the peer's error, the signal's reason, or what the transport threw. */
  async request(method: string, params?: Json, options: RpcOptions = {}): Promise<Json> {
    const { signal, onprogress, headers, dropOnly } = options;
    signal?.throwIfAborted();
    const id = ++this.#lastId;
    const stream = this.#transport.hasPerRequestStream ? new AbortController() : undefined;
    const cancel = (): void => {
      this.#pending.get(id)?.fail(signal?.reason);
      const told = dropOnly && stream ? Promise.resolve() : this.notify(CANCEL, { requestId: id });
      // A server leaves the stream of a cancelled request open, and a browser has few to spare.
      void told.then(() => stream?.abort());
    };
    signal?.addEventListener('abort', cancel);
    try {
      const outcome = await new Promise<McpOutcome>((answer, fail) => {
        this.#pending.set(id, { answer, fail, onprogress });
        const sent = onprogress ? withMeta(params, { progressToken: id }) : params;
        const onRequestStreamEnd = (): void => fail(new Disconnected());
        const how = { headers, requestSignal: stream?.signal, onRequestStreamEnd };
        this.#send({ id, method, ...(sent && { params: sent }) }, how).catch(fail);
      });
      return asJson(unwrap(outcome));
    } finally {
      this.#pending.delete(id);
      signal?.removeEventListener('abort', cancel);
    }
  }

  /** Never rejects: a transport reports its own failures, and nothing waits for an answer. */
  notify(method: string, params?: Json): Promise<void> {
    return this.#send({ method, ...(params && { params }) }).catch(() => undefined);
  }

  async close(reason: Error = new Disconnected()): Promise<void> {
    this.#end(reason);
    await this.#transport.close();
  }

  async #send(fields: Json, options?: TransportSendOptions): Promise<void> {
    if (this.#ended) throw this.#ended;
    const message = { jsonrpc: '2.0', ...fields } as JSONRPCMessage;
    this.#handlers.trace?.('out', message);
    await this.#transport.send(message, options);
  }

  #receive(message: Json): void {
    if (this.#ended) return;
    this.#handlers.trace?.('in', message);
    const { id, method } = message;
    const params = asJson(message.params);
    if (typeof method !== 'string') this.#pending.get(id)?.answer(message as McpOutcome);
    else if (id !== undefined) void this.#serve(id, method, params);
    else if (method === CANCEL) this.#serving.get(params.requestId)?.abort();
    else if (method !== PROGRESS) this.#handlers.notification?.(method, params);
    else {
      const { progressToken, ...progress } = params;
      this.#pending.get(progressToken)?.onprogress?.(progress as unknown as Progress);
    }
  }

  async #serve(id: unknown, method: string, params: Json): Promise<void> {
    const work = new AbortController();
    this.#serving.set(id, work);
    const outcome = await settle(() =>
      method === 'ping' ? {} : this.#handlers.request(method, params, work.signal),
    );
    this.#serving.delete(id);
    if (!work.signal.aborted) await this.#send({ id, ...outcome }).catch(() => undefined);
  }

  #end(reason: Error): void {
    if (this.#ended) return;
    this.#ended = reason;
    for (const { fail } of this.#pending.values()) fail(reason);
    for (const work of this.#serving.values()) work.abort();
    this.#handlers.closed(reason);
  }
}
