import { randomId } from '../../transport/id.js';
import { asJson, isJson, NO_ANSWER, type Json } from '../protocol.js';
import type { RequestOptions } from '../upstream/mcp-client.js';

/** How long a call waits for an agent to come back with the user's answer. */
const PARKED_MS = 30 * 60_000;
const MAX_PARKED = 256;
const KEY = 'answer';
const STATE_PREFIX = 'acp-elements:';

/** One of the agent's requests for a call: the first, or one that brings an answer. */
export type Round = Required<Pick<RequestOptions, 'signal' | 'onprogress'>>;

type Ask = (method: string, params: Json) => Promise<Json>;

/** False for a state that a server has given, which goes back to it. */
export const isOwnState = (state: unknown): boolean =>
  typeof state === 'string' && state.startsWith(STATE_PREFIX);

interface Question {
  readonly method: string;
  readonly params: Json;
  answer(result: Json): void;
}

class Run {
  readonly controller = new AbortController();
  readonly questions: Question[] = [];
  round?: Round;
  wake?: () => void;
  result?: Promise<Json>;
  expiry?: ReturnType<typeof setTimeout>;
}

/**
 * Lets a server put a question to the agent, which MCP-over-ACP has no request for: the agent's
 * request is answered `input_required`, and the call waits here for the one that brings the answer.
 */
export class Rounds {
  readonly #parked = new Map<unknown, Run>();

  start(round: Round, call: (options: Round, ask: Ask) => Promise<Json>): Promise<Json> {
    const run = new Run();
    const ask: Ask = (method, params) =>
      new Promise((answer) => {
        run.questions.push({ method, params, answer });
        run.wake?.();
        run.controller.signal.addEventListener('abort', () => answer(NO_ANSWER));
      });
    const { signal } = run.controller;
    run.result = call({ signal, onprogress: (progress) => run.round?.onprogress(progress) }, ask);
    return this.#play(run, round);
  }

  /** Undefined if the call that these params answer is no longer here. */
  resume({ requestState, inputResponses }: Json, round: Round): Promise<Json> | undefined {
    const run = this.#take(requestState);
    const answer = asJson(inputResponses)[KEY];
    run?.questions.shift()?.answer(isJson(answer) ? answer : NO_ANSWER);
    return run && this.#play(run, round);
  }

  close(): void {
    for (const state of this.#parked.keys()) this.#take(state)?.controller.abort();
  }

  #take(state: unknown): Run | undefined {
    const run = this.#parked.get(state);
    this.#parked.delete(state);
    clearTimeout(run?.expiry);
    return run;
  }

  async #play(run: Run, round: Round): Promise<Json> {
    run.round = round;
    round.signal.addEventListener('abort', () => run.round === round && run.controller.abort());
    const asked = new Promise<void>((wake) => {
      run.wake = wake;
      if (run.questions.length > 0) wake();
    });
    const result = await Promise.race([run.result, asked]);
    run.round = undefined;
    if (result) return result;
    const [oldest] = this.#parked.size >= MAX_PARKED ? this.#parked.keys() : [];
    this.#take(oldest)?.controller.abort();
    const requestState = STATE_PREFIX + randomId();
    this.#parked.set(requestState, run);
    run.expiry = setTimeout(() => this.#take(requestState)?.controller.abort(), PARKED_MS);
    const { method, params } = run.questions[0] ?? {};
    const inputRequests = { [KEY]: { method, params } };
    return { resultType: 'input_required', inputRequests, requestState };
  }
}
