import { isRecord } from './checks.js';
import { errorResponse, INVALID_REQUEST, requestCancelled, RpcError } from './json-rpc.js';
import type { Message, Params, Received, RequestId } from './json-rpc.js';
import { ProblemError } from './problem.js';

const CANCEL = { acp: '$/cancel_request', mcp: 'notifications/cancelled' };
export const MAX_OPEN_REQUESTS = 1024;
/** A request is refused while those that are open came to more text than this. */
const MAX_OPEN_LENGTH = 32 * 2 ** 20;
/** A request's id and method stay in memory until it is answered. */
const MAX_NAME_LENGTH = 4096;

export interface Incoming {
  readonly method: string;
  readonly params: Params;
  /** Aborts when the sender cancels. */
  readonly signal: AbortSignal;
  /** Answers now, for a handler that has more to send after its answer. */
  reply(result: unknown): void;
}

export interface PeerHandlers {
  request(incoming: Incoming): unknown;
  notification?(method: string, params: Params): void;
}

export interface PeerOptions extends PeerHandlers {
  /** If it throws or rejects for a request, the request fails. */
  send(message: Message): unknown;
  /**
   * How cancellation works. In `acp`, the default, a cancelled request is still answered, and work
   * outlives the connection. In `mcp` it fails at once, and closing aborts the work.
   */
  dialect?: keyof typeof CANCEL;
}

const tooManyRequests = (): ProblemError =>
  new ProblemError({
    code: 'too-many-requests',
    message: `A connection is at its limit of ${MAX_OPEN_REQUESTS} open requests, or of ${MAX_OPEN_LENGTH / 2 ** 20} MiB in them.`,
    remedy: 'Wait for the answers to earlier requests.',
  });

const nameTooLong = (): RpcError =>
  new RpcError(
    INVALID_REQUEST,
    `An id or a method may have at most ${MAX_NAME_LENGTH} characters.`,
  );

/**
 * One end of a JSON-RPC connection. Those of the SDKs are no use to a proxy: they drop what their
 * schemas do not know, and neither keep answers in order with notifications nor let a request
 * outlive the connection.
 */
export class Peer {
  readonly #options: PeerOptions;
  readonly #cancel: string;
  readonly #mcp: boolean;
  readonly #sent = new Map<unknown, { resolve(value: never): void; reject(why: unknown): void }>();
  /** By controller, since a sender may repeat an id. */
  readonly #serving = new Map<AbortController, RequestId>();
  #servingLength = 0;
  #nextId = 0;
  #closed: Error | undefined;

  constructor(options: PeerOptions) {
    this.#options = options;
    this.#cancel = CANCEL[options.dialect ?? 'acp'];
    this.#mcp = options.dialect === 'mcp';
  }

  /** Whether a request of the other end is being served. */
  get serving(): boolean {
    return this.#serving.size > 0;
  }

  /** Rejects with an {@link RpcError}, the refusal of its answer, or the reason for closing. */
  request<Result = Params>(method: string, params?: object, signal?: AbortSignal): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.#closed) throw this.#closed;
      if (signal?.aborted) throw this.#mcp ? signal.reason : requestCancelled();
      if (this.#sent.size >= MAX_OPEN_REQUESTS) throw tooManyRequests();
      const id = this.#nextId++;
      const cancel = (): void => {
        this.notify(this.#cancel, { requestId: id });
        if (this.#mcp) pending.reject(signal?.reason);
      };
      const settling = (settle: (outcome: never) => void) => (outcome: unknown) => {
        this.#sent.delete(id);
        signal?.removeEventListener('abort', cancel);
        settle(outcome as never);
      };
      const pending = { resolve: settling(resolve), reject: settling(reject) };
      signal?.addEventListener('abort', cancel);
      this.#sent.set(id, pending);
      this.#send({ id, method, ...(params && { params }) }, pending.reject);
    });
  }

  notify(method: string, params?: object): void {
    this.#send({ method, ...(params && { params }) });
  }

  /** A refused request or answer fails with the refusal, and a refused notification is dropped. */
  receive({ message, refusal, length = 0 }: Received): void {
    if (this.#closed) return;
    const { id, method } = message;
    const params = isRecord(message.params) ? message.params : {};
    if (method === undefined) {
      const pending = this.#sent.get(id);
      if (refusal ?? message.error) pending?.reject(refusal ?? RpcError.from(message.error));
      else pending?.resolve((message.result ?? {}) as never);
    } else if (id !== undefined) {
      const full = this.#serving.size >= MAX_OPEN_REQUESTS || this.#servingLength > MAX_OPEN_LENGTH;
      if (refusal ?? full) this.refuse(id, refusal ?? tooManyRequests());
      else if (Math.max(String(id).length, method.length) > MAX_NAME_LENGTH)
        this.refuse(id, nameTooLong());
      else void this.#serve(id, method, params, length);
    } else if (method === this.#cancel) {
      for (const [work, served] of this.#serving) if (served === params.requestId) work.abort();
    } else if (!refusal) this.#options.notification?.(method, params);
  }

  refuse(id: RequestId, error: unknown): void {
    this.#send(errorResponse(id, error));
  }

  /** Fails every request that is open or yet to be made. */
  close(reason: Error): void {
    this.#closed ??= reason;
    for (const { reject } of this.#sent.values()) reject(reason);
    if (this.#mcp) for (const work of this.#serving.keys()) work.abort();
  }

  async #serve(id: RequestId, method: string, params: Params, length: number): Promise<void> {
    const work = new AbortController();
    const { signal } = work;
    let answered = false;
    const answer = (response: Message): void => {
      if (answered || (this.#mcp && signal.aborted)) return;
      answered = true;
      this.#send(response, (error) => this.refuse(id, error));
    };
    const reply = (result: unknown): void => answer({ id, result: result ?? {} });
    this.#serving.set(work, id);
    this.#servingLength += length;
    try {
      reply(await this.#options.request({ method, params, signal, reply }));
    } catch (error) {
      answer(errorResponse(id, error));
    }
    this.#serving.delete(work);
    this.#servingLength -= length;
  }

  /** Without `failed`, nothing waits for the message, and the transport reports its own faults. */
  #send(message: Message, failed: (error: unknown) => void = () => {}): void {
    if (this.#closed) return;
    try {
      const sending = this.#options.send({ jsonrpc: '2.0', ...message });
      if (sending instanceof Promise) sending.catch(failed);
    } catch (error) {
      failed(error);
    }
  }
}
