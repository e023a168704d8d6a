import { randomUUID } from 'node:crypto';
import { needsSignIn } from '../../mcp/oauth/tracker.js';
import * as mcp from '../../mcp/protocol.js';
import type { Json, Progress } from '../../mcp/protocol.js';
import type { Elicit, RequestOptions } from '../../mcp/upstream/mcp-client.js';
import { CALL_ID, callIdOf } from '../../transport/saved.js';
import { heapSize } from '../heap.js';

/** The page's sidecar, the gateway's, and the page's again after a sign-in. */
const MAX_CALLERS = 3;
/** What a sidecar may add to the agent's request. */
const ADDED_BYTES = 4096;

type Send = (params: Json, options: RequestOptions) => Promise<Json>;

/** By id, for the whole process: a page calls through its own connection's relay, which may not be the agent's. */
const open = new Map<string, SingleRun>();

/**
 * One tool call of an agent, which the page's sidecar and the gateway's may both send to the
 * server. The first starts it, each gets its result, and neither ends it by going away.
 */
export class SingleRun {
  readonly id = randomUUID();
  /** The gateway's sidecar starts it. The page's may follow, and is then the one to try again. */
  isGatewayFirst = false;
  readonly #maxCopyBytes: number;
  #copies = 0;
  readonly #signal: AbortSignal;
  readonly #onStart: () => void;
  readonly #askUser: Elicit;
  #callers: RequestOptions[] = [];
  readonly #pageGone = new AbortController();
  #result: Promise<Json> | undefined;
  #wasRefused = false;
  #wake: (() => void) | undefined;

  /** `signal` cancels the call. `askUser` takes the server's questions when no page's sidecar does. */
  constructor(request: object, signal: AbortSignal, onStart: () => void, askUser: Elicit) {
    this.#maxCopyBytes = heapSize(request) + ADDED_BYTES;
    this.#signal = signal;
    this.#onStart = onStart;
    this.#askUser = askUser;
    open.set(this.id, this);
  }

  get started(): boolean {
    return this.#result !== undefined;
  }

  takesCopy(params: Json): boolean {
    return ++this.#copies <= MAX_CALLERS && heapSize(params) <= this.#maxCopyBytes;
  }

  /** Withdraws any question from the page's sidecar, and asks it again. */
  detachPage(): void {
    this.#pageGone.abort();
    this.#wake?.();
  }

  /** A page's request that is still on its way is refused from now on. */
  close(): void {
    open.delete(this.id);
    this.detachPage();
  }

  join(params: Json, caller: RequestOptions, send: Send): Promise<Json> {
    this.#callers = [...this.#callers.slice(1 - MAX_CALLERS), caller];
    if (this.#result && !this.#mayRetry) return this.#follow();
    if (this.#wasRefused) this.isGatewayFirst = false;
    this.#wasRefused = false;
    this.#result = send(params, {
      signal: this.#signal,
      onprogress: (progress: Progress) => this.#callers.forEach((to) => to.onprogress?.(progress)),
      elicit: (asked, signal) => this.#elicit(caller, asked, signal),
      sample: caller.sample,
    });
    this.#result.catch((error: unknown) => (this.#wasRefused = needsSignIn(error)));
    this.#wake?.();
    this.#onStart();
    return this.#result;
  }

  /** A call that was refused for want of a sign-in has not run, and its page sends it again. */
  get #mayRetry(): boolean {
    return this.#wasRefused && !this.#pageGone.signal.aborted && !this.#signal.aborted;
  }

  async #follow(): Promise<Json> {
    const result = this.#result!;
    await result.catch(() => undefined);
    if (this.#mayRetry && !this.isGatewayFirst)
      await new Promise<void>((wake) => (this.#wake = wake));
    return this.#result === result ? result : this.#follow();
  }

  async #elicit({ elicit }: RequestOptions, asked: Json, signal: AbortSignal): Promise<Json> {
    try {
      const pageGone = this.#pageGone.signal;
      if (elicit && !pageGone.aborted && !this.isGatewayFirst)
        return await elicit(asked, AbortSignal.any([signal, pageGone]));
    } catch {
      signal.throwIfAborted();
    }
    return this.#askUser(asked, signal);
  }
}

/** Whether this is one of the few copies of an agent's call, whose memory was counted as it came in. */
export const isCountedCopy = (params: Json): boolean =>
  open.get(callIdOf(params) ?? '')?.takesCopy(params) ?? false;

/** Starts or joins the {@link SingleRun} that `params` name. */
export async function sendOnce(params: Json, caller: RequestOptions, send: Send): Promise<Json> {
  const run = open.get(callIdOf(params) ?? '');
  if (!run) throw new mcp.RpcError(mcp.INVALID_PARAMS, 'This call has already ended.');
  const plain = mcp.withoutMeta(params, (key) => key === CALL_ID);
  return run.join(plain, caller, send);
}
