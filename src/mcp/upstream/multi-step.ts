// The ways in which a server makes one call take several requests. To the caller it stays one.
import { Backoff } from '../../transport/backoff.js';
import { INTERNAL_ERROR, RpcError } from '../../transport/json-rpc.js';
import { asItems, asJson, delay, ELICIT, type Json, type Progress } from '../protocol.js';
import { canAnswer, INPUT_KEY } from './questions.js';

const MAX_ROUNDS = 16;
const MIN_PAUSE_MS = 250;
const MAX_PAUSE_MS = 5000;
const URL_REQUIRED = -32042;
/** How long the user has to finish at a link that they have opened. */
const LINK_MS = 10 * 60_000;
const TASK_TTL_MS = 60 * 60_000;

/** One call's view of its connection. */
export interface CallContext {
  readonly signal: AbortSignal;
  send(method: string, params: Json, signal?: AbortSignal): Promise<Json>;
  /** Answers a request of the server's. */
  answer(method: unknown, params: unknown): Promise<Json>;
  onprogress?(progress: Progress): void;
  /** Waits for `ms`, or until the server reports a URL elicitation as complete. */
  linkCompleted(ms: number): Promise<void>;
}

/**
 * MCP 2026-07-28 asks its questions by answering `input_required`, and is then asked again.
 * If an `agent` with these capabilities can answer them all, that is left to it.
 */
export async function sendWithInput(
  call: CallContext,
  method: string,
  params: Json,
  agent?: unknown,
): Promise<Json> {
  let retry: Json = {};
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const result = await call.send(method, { ...params, ...retry });
    if (result.resultType !== 'input_required') return result;
    const { inputRequests, requestState } = result;
    const questions = Object.entries(asJson(inputRequests));
    const forAgent = ([, asked]: [string, unknown]): boolean =>
      canAnswer(agent, asJson(asked).method, asJson(asked).params);
    if (questions.length > 0 && questions.every(forAgent)) {
      return { [INPUT_KEY]: { inputRequests, requestState } };
    }
    const answers = new Map<string, Json>();
    for (const [key, asked] of questions) {
      call.signal.throwIfAborted();
      answers.set(key, await call.answer(asJson(asked).method, asJson(asked).params));
    }
    if (answers.size === 0) await delay(MIN_PAUSE_MS, call.signal);
    retry = { inputResponses: Object.fromEntries(answers), requestState };
  }
  throw new RpcError(INTERNAL_ERROR, `Input was required ${MAX_ROUNDS} times in a row.`);
}

/**
 * Error -32042 holds links that the user must visit before the call can run. Accepting only opens a
 * link, so the call is tried again until they have finished there.
 */
export async function retryAfterLinks(call: CallContext, send: () => Promise<Json>): Promise<Json> {
  const backoff = new Backoff(2000, MAX_PAUSE_MS);
  // By message, since each attempt may come with a new URL and id.
  const shown = new Set<unknown>();
  let deadline = Infinity;
  for (;;) {
    try {
      return await send();
    } catch (error) {
      const required = error instanceof RpcError && error.code === URL_REQUIRED;
      const links = required ? asItems(asJson(error.data).elicitations) : [];
      if (links.length === 0) throw error;
      // Not -32042 again, or the next proxy or the agent would show the same link.
      const refusal = (why: string): RpcError =>
        new RpcError(INTERNAL_ERROR, `${(error as Error).message} (${why})`);
      for (const link of links) {
        if (shown.has(link.message)) continue;
        if (shown.add(link.message).size > MAX_ROUNDS) throw refusal('it asks for too many links');
        const { action } = await call.answer(ELICIT, { ...link, mode: 'url' });
        if (action !== 'accept') throw refusal('the user did not open the link');
        deadline = Date.now() + LINK_MS;
      }
      if (Date.now() > deadline) throw refusal('the user did not finish at the link');
      await call.linkCompleted(backoff.next());
    }
  }
}

/** Calls a tool that runs only as a task of MCP 2025-11-25, and waits for its result. */
export async function runTask(call: CallContext, params: Json): Promise<Json> {
  const created = await call.send('tools/call', { ...params, task: { ttl: TASK_TTL_MS } });
  let task = asJson(created.task);
  const { taskId } = task;
  // The gateway runs the task itself, and answers the page with its result.
  if (taskId === undefined) return created;
  try {
    // In any other state, `tasks/result` delivers the questions or the result.
    for (let polls = 1; task.status === 'working'; polls++) {
      const pauseMs = Math.max(Number(task.pollInterval) || 0, MIN_PAUSE_MS);
      await delay(Math.min(pauseMs, MAX_PAUSE_MS), call.signal);
      const before = task.statusMessage;
      task = await call.send('tasks/get', { taskId });
      const message = task.statusMessage;
      if (typeof message === 'string' && message !== before) {
        call.onprogress?.({ progress: polls, message });
      }
    }
    return await call.send('tasks/result', { taskId });
  } catch (error) {
    call.send('tasks/cancel', { taskId }, AbortSignal.timeout(MAX_PAUSE_MS)).catch(() => undefined);
    throw error;
  }
}
