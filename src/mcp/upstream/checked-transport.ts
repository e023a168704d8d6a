import { isJSONRPCResponse, SseError } from '@modelcontextprotocol/client';
import type { JSONRPCMessage, Transport, TransportSendOptions } from '@modelcontextprotocol/client';
import {
  checkMessage,
  errorResponse,
  RpcError,
  toErrorObject,
  type Message,
} from '../../transport/json-rpc.js';
import { ProblemError } from '../../transport/problem.js';
import { SignInError } from '../oauth/problems.js';
import { asJson, CANCEL, problemError, SERVER_GONE, type Json } from '../protocol.js';
import { Disconnected, ResponseTooLarge } from './problems.js';

/** Sent for the `Client`'s first id, which is 0: hand-written servers often take that for none. */
const FIRST_ID = 1_000_000_000;

export interface TransportHooks {
  /** Corrects a result before the SDK validates it. */
  repair(method: string, result: Json): Json;
  /** The transport has reported an error, and may or may not still work. */
  trouble(): void;
  trace?(direction: 'in' | 'out', message: unknown): void;
}

interface OpenRequest {
  readonly method: string;
  readonly stream: AbortController;
  resolve(): void;
  reject(reason: unknown): void;
}

/**
 * Stands between the SDK's `Client` and a server's transport. It applies the limits on JSON, and
 * fails a request whose answer is refused or lost, for which the `Client` would wait for ever: the
 * `send` of a request settles only with its answer.
 *
 * A transport says why it is closing by giving `onerror` a `ProblemError` first.
 */
export class CheckedTransport implements Transport {
  onmessage?: Transport['onmessage'];
  onclose?: () => void;
  /** Why it has closed. */
  reason: Error | undefined;
  readonly hasPerRequestStream: boolean | undefined;
  readonly #inner: Transport;
  readonly #hooks: TransportHooks;
  readonly #open = new Map<unknown, OpenRequest>();
  #failStart: ((reason: unknown) => void) | undefined;
  #closing: Promise<void> | undefined;

  constructor(inner: Transport, hooks: TransportHooks) {
    this.#inner = inner;
    this.#hooks = hooks;
    this.hasPerRequestStream = inner.hasPerRequestStream;
    inner.onmessage = (message) => this.#receive(message);
    inner.onclose = () => void this.close();
    inner.onerror = (error) => {
      if (error instanceof SignInError) return;
      if (error instanceof ResponseTooLarge && error.id !== undefined) this.#fail(error.id, error);
      // An HTTP+SSE stream would reconnect by itself, to a session that has had no handshake.
      else if (error instanceof ProblemError || error instanceof SseError) void this.close(error);
      else if (!this.reason) hooks.trouble();
    };
  }

  get sessionId(): string | undefined {
    return this.#inner.sessionId;
  }

  setProtocolVersion(version: string): void {
    this.#inner.setProtocolVersion?.(version);
  }

  start(): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.reason) throw this.reason;
      this.#failStart = reject;
      this.#inner.start().then(resolve, reject);
    });
  }

  async send(given: JSONRPCMessage, options: TransportSendOptions = {}): Promise<void> {
    if (this.reason) throw this.reason;
    const first = 'method' in given && 'id' in given && given.id === 0;
    const message = first ? { ...given, id: FIRST_ID } : given;
    this.#hooks.trace?.('out', message);
    const { id, method, params } = message as Message;
    if (id === undefined || method === undefined) {
      const cancelled = method === CANCEL ? this.#take(asJson(params).requestId) : undefined;
      // A server leaves the stream of a cancelled request open, and a browser has few to spare.
      return this.#inner.send(message, options).finally(() => cancelled?.stream.abort());
    }
    return new Promise((resolve, reject) => {
      const stream = new AbortController();
      this.#open.set(id, { method, stream, resolve, reject });
      options.requestSignal?.addEventListener('abort', () => this.#fail(id, new Disconnected()));
      const onRequestStreamEnd = (): void => this.#fail(id, new Disconnected());
      this.#inner
        .send(message, { ...options, requestSignal: stream.signal, onRequestStreamEnd })
        .catch((error: unknown) => this.#fail(id, error));
    });
  }

  async close(reason: Error = new Disconnected()): Promise<void> {
    if (!this.reason) {
      this.reason = reason;
      this.#failStart?.(reason);
      this.#closing = this.#inner.close();
      this.onclose?.();
    }
    await this.#closing;
  }

  #receive(raw: unknown): void {
    const received = this.reason ? undefined : checkMessage(raw);
    if (!received) return;
    const { id, method, params, result, error } = received.message;
    if (received.refusal) {
      if (id === undefined) return;
      if (method === undefined) return this.#fail(id, received.refusal);
      this.send(errorResponse(id, received.refusal) as JSONRPCMessage).catch(() => undefined);
      return;
    }
    this.#hooks.trace?.('in', raw);
    // The `Client` calls its handlers later, by when the close that follows has ended its requests.
    if (method === SERVER_GONE) return void this.close(problemError(params));
    if (method !== undefined) return this.onmessage?.(raw as JSONRPCMessage);
    const request = this.#open.get(id);
    if (!request) return;
    // Rebuilt, because the `Client` ignores a response with a field too many or too few.
    const outcome = error
      ? { error: toErrorObject(RpcError.from(error)) }
      : { result: this.#hooks.repair(request.method, asJson(result)) };
    const response = { jsonrpc: '2.0', id: id === FIRST_ID ? 0 : id, ...outcome };
    if (!isJSONRPCResponse(response)) return this.#fail(id, new Error('Not a valid response'));
    this.#take(id)?.resolve();
    this.onmessage?.(response);
  }

  #take(id: unknown): OpenRequest | undefined {
    const request = this.#open.get(id);
    this.#open.delete(id);
    return request;
  }

  #fail(id: unknown, reason: unknown): void {
    const request = this.#take(id);
    request?.reject(reason);
    request?.stream.abort();
  }
}
