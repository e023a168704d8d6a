import { randomUUID } from 'node:crypto';
import { needsSignIn } from '../../mcp/oauth/tracker.js';
import * as mcp from '../../mcp/protocol.js';
import type { Json } from '../../mcp/protocol.js';
import type { RequestOptions } from '../../mcp/upstream/mcp-client.js';
import { REPEAT_KEY, REPEAT_MS, resultLost } from '../../mcp/upstream/repeat.js';
import { toErrorObject } from '../../transport/json-rpc.js';
import type { McpOutcome } from '../../transport/mcp.js';
import { Kept } from '../heap.js';

/** Past either limit the oldest results are dropped. Their ids stay, so that none runs again. */
const MAX_RESULTS = 256;
const MAX_LENGTH = 16 * 2 ** 20;
const MAX_IDS = 10_000;
const MAX_ID_LENGTH = 200;
const MAX_RUNNING = 1024;

type Send = (params: Json, options: RequestOptions) => Promise<Json>;

interface RunningCall {
  readonly result: Promise<Json>;
  readonly controller: AbortController;
  /** The latest request for it, which gets its progress and questions. */
  caller: RequestOptions;
  /** Runs while its page is disconnected. */
  expiry?: NodeJS.Timeout;
}

interface EndedCall {
  readonly outcome: Kept<McpOutcome>;
  readonly expiry: NodeJS.Timeout;
}

export const isRepeatable = (method: string, params: Json): boolean =>
  method === 'tools/call' && REPEAT_KEY in mcp.asJson(params._meta);

/** Makes a page's own tool calls to one server idempotent, so that it can repeat one after a cut. */
export class KeptCalls {
  /** Changes when ids are forgotten. A page that sees a new one no longer starts a repeated call. */
  epoch = randomUUID();
  readonly #running = new Map<string, RunningCall>();
  readonly #results = new Map<string, EndedCall>();
  readonly #endedIds = new Set<string>();
  #length = 0;

  /** `isCut` tells a caller whose socket has closed from one that has cancelled. */
  async call(
    params: Json,
    caller: RequestOptions,
    isCut: () => boolean,
    send: Send,
  ): Promise<Json> {
    const repeat = mcp.asJson(mcp.asJson(params._meta)[REPEAT_KEY]);
    const id = String(repeat.id).slice(0, MAX_ID_LENGTH);
    const outcome = this.#results.get(id)?.outcome.value;
    if (outcome) return mcp.unwrap(outcome);
    if (!this.#running.has(id) && (repeat.joinOnly || this.#endedIds.has(id))) throw resultLost();
    caller.signal?.throwIfAborted();
    const run = this.#running.get(id) ?? this.#start(id, params, caller, send);
    run.caller = caller;
    clearTimeout(run.expiry);
    caller.signal?.addEventListener('abort', () => {
      if (run.caller !== caller || !this.#running.has(id)) return;
      if (isCut()) run.expiry = setTimeout(() => run.controller.abort(), REPEAT_MS).unref();
      else run.controller.abort();
    });
    return run.result;
  }

  #start(id: string, params: Json, caller: RequestOptions, send: Send): RunningCall {
    if (this.#running.size >= MAX_RUNNING) {
      throw new mcp.RpcError(mcp.INTERNAL_ERROR, `${MAX_RUNNING} calls are running already.`);
    }
    const controller = new AbortController();
    const untagged = mcp.withoutMeta(params, (key) => key === REPEAT_KEY);
    const result = send(untagged, {
      signal: controller.signal,
      onprogress: caller.onprogress && ((progress) => run.caller.onprogress?.(progress)),
      elicit: (...question) => run.caller.elicit!(...question),
      sample: (...question) => run.caller.sample!(...question),
    });
    const run: RunningCall = { result, controller, caller };
    const stop = (): void => {
      clearTimeout(run.expiry);
      this.#running.delete(id);
    };
    this.#running.set(id, run);
    result.then(
      (value) => {
        stop();
        this.#keep(id, { result: value });
      },
      (error: unknown) => {
        stop();
        // A call that needs a sign-in has not run, and its page sends it again afterwards.
        if (!needsSignIn(error)) this.#keep(id, { error: toErrorObject(error) });
      },
    );
    return run;
  }

  #keep(id: string, given: McpOutcome): void {
    const outcome = new Kept(given);
    const { length } = outcome;
    if (this.#endedIds.size >= MAX_IDS) {
      this.#endedIds.clear();
      this.epoch = randomUUID();
    }
    this.#endedIds.add(id);
    for (const oldest of this.#results.keys()) {
      if (this.#results.size < MAX_RESULTS && this.#length + length <= MAX_LENGTH) break;
      this.#dropResult(oldest);
    }
    const expiry = setTimeout(() => this.#dropResult(id), REPEAT_MS).unref();
    this.#results.set(id, { outcome, expiry });
    this.#length += length;
  }

  #dropResult(id: string): void {
    const { expiry, outcome } = this.#results.get(id)!;
    clearTimeout(expiry);
    this.#results.delete(id);
    this.#length -= outcome.length;
  }
}
