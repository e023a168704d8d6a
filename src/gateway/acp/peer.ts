import { RequestError } from '@agentclientprotocol/sdk';
import { messageOf, ProblemError } from '../../transport/problem.js';

const CANCEL = '$/cancel_request';
const INTERNAL_ERROR = -32603;
const RPC_CODES: Record<string, number> = {
  'bad-request': -32602,
  'no-folder': -32602,
  'outside-roots': -32602,
  'server-not-allowed': -32602,
  'method-not-allowed': -32601,
  'session-not-found': -32002,
  'session-not-open': -32002,
  'auth-required': -32000,
};

export type Params = Record<string, unknown>;

export interface Incoming {
  readonly method: string;
  readonly params: Params;
  /** Aborts when the sender cancels. It does not when the sender goes away. */
  readonly signal: AbortSignal;
  /** Answers now, for a handler that has more to send after its answer. */
  reply(result: unknown): void;
}

export interface PeerHandlers {
  request(incoming: Incoming): unknown;
  notification(method: string, params: Params): void;
}

interface Message {
  id?: unknown;
  method?: unknown;
  params?: unknown;
  result?: unknown;
  error?: { code?: number; message?: string; data?: unknown };
}

/**
 * One end of a JSON-RPC connection. The SDK's is no use to a proxy: it drops what its schemas do
 * not know, and it neither keeps answers in order with notifications nor lets a request outlive it.
 */
export class Peer {
  readonly #write: (text: string) => void;
  readonly #handlers: PeerHandlers;
  readonly #sent = new Map<unknown, (outcome: Message | Error) => void>();
  readonly #received = new Map<unknown, AbortController>();
  #nextId = 0;
  #closed: Error | undefined;

  constructor(write: (text: string) => void, handlers: PeerHandlers) {
    this.#write = write;
    this.#handlers = handlers;
  }

  /** Whether a request of the other end is being served. */
  get serving(): boolean {
    return this.#received.size > 0;
  }

  /** Aborting asks the other end to cancel. Its answer still settles the promise. */
  request<Result = Params>(method: string, params: object, signal?: AbortSignal): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.#closed) throw this.#closed;
      if (signal?.aborted) throw RequestError.requestCancelled();
      const id = this.#nextId++;
      const text = JSON.stringify({ jsonrpc: '2.0', id, method, params });
      const cancel = (): void => this.notify(CANCEL, { requestId: id });
      signal?.addEventListener('abort', cancel);
      this.#sent.set(id, (outcome) => {
        this.#sent.delete(id);
        signal?.removeEventListener('abort', cancel);
        if (outcome instanceof Error) return reject(outcome);
        if (!outcome.error) return resolve((outcome.result ?? {}) as Result);
        const { code = INTERNAL_ERROR, message = 'Error', data } = outcome.error;
        reject(new RequestError(code, message, data));
      });
      this.#write(text);
    });
  }

  notify(method: string, params: object): void {
    this.#send({ method, params });
  }

  /** With `refusal`, a request or an answer fails with it, and a notification is dropped. */
  receive(text: string, refusal?: Error): 'call' | 'answer' | 'noise' {
    const message = parse(text);
    const { id, method } = message;
    if (typeof method !== 'string') {
      if (id === undefined || !('result' in message || 'error' in message)) return 'noise';
      this.#sent.get(id)?.(refusal ?? message);
      return 'answer';
    }
    const params = (message.params instanceof Object ? message.params : {}) as Params;
    if (id !== undefined && refusal) this.refuse(id, refusal);
    else if (id !== undefined) void this.#serve(id, method, params);
    else if (method === CANCEL) this.#received.get(params.requestId)?.abort();
    else if (!refusal) this.#handlers.notification(method, params);
    return 'call';
  }

  refuse(id: unknown, error: unknown): void {
    this.#send({ id, error: toRpcError(error) });
  }

  /** Fails every request that is open or yet to be made. */
  close(reason: Error): void {
    this.#closed ??= reason;
    for (const settle of this.#sent.values()) settle(reason);
  }

  async #serve(id: unknown, method: string, params: Params): Promise<void> {
    const controller = new AbortController();
    let answered = false;
    const reply = (result: unknown): void => {
      if (!answered) this.#send({ id, result: result ?? {} });
      answered = true;
    };
    this.#received.set(id, controller);
    try {
      reply(await this.#handlers.request({ method, params, signal: controller.signal, reply }));
    } catch (error) {
      if (!answered) this.refuse(id, error);
    }
    this.#received.delete(id);
  }

  #send(message: Message): void {
    if (!this.#closed) this.#write(JSON.stringify({ jsonrpc: '2.0', ...message }));
  }
}

function parse(text: string): Message {
  try {
    return Object(JSON.parse(text)) as Message;
  } catch {
    return {};
  }
}

export function toRpcError(error: unknown): { code: number; message: string; data?: unknown } {
  if (error instanceof RequestError) return error.toErrorResponse();
  if (!(error instanceof ProblemError)) return { code: INTERNAL_ERROR, message: messageOf(error) };
  const { message, problem } = error;
  return { code: RPC_CODES[problem.code] ?? INTERNAL_ERROR, message, data: { problem } };
}
