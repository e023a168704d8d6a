import * as mcp from '../../mcp/protocol.js';
import type { Json } from '../../mcp/protocol.js';
import { isOwnState } from '../../mcp/proxy/rounds.js';
import type { SidecarEvent } from '../../mcp/types.js';
import type { Elicit } from '../../mcp/upstream/mcp-client.js';
import type { McpCallContext, McpOutcome, McpRequest } from '../../transport/mcp.js';
import { CALL_ID, GIVEN_UP } from '../../transport/saved.js';
import { SingleRun } from '../relay/single-run.js';
import type { GatewaySidecar } from './gateway-sidecar.js';

export interface PageAnswer {
  readonly outcome: McpOutcome;
  /** The page has said which servers are its own, so this call was surely meant for the gateway's. */
  readonly isSure: boolean;
}

export interface ServerCallHost {
  readonly sidecar: GatewaySidecar;
  readonly askUser: Elicit;
  record(event: SidecarEvent): void;
  /** Resolves with undefined if no page is there, or if it goes before it answers. */
  askPage(request: McpRequest, context: McpCallContext): Promise<PageAnswer | undefined>;
}

const resultOf = (outcome: McpOutcome): Json | undefined =>
  'result' in outcome ? mcp.asJson(outcome.result) : undefined;

/** The state of a call that waits at the page for the agent's answer. A server's own state is not one. */
export function requestStateOf(outcome: McpOutcome): unknown {
  const result = resultOf(outcome);
  const waits = result?.resultType === 'input_required' && isOwnState(result.requestState);
  return waits ? result.requestState : undefined;
}

/**
 * An agent's call to a tool of one of the gateway's servers. A page's sidecar makes it if there is
 * one. The gateway's sidecar joins the same run to record its App, and answers if the page cannot.
 */
export class ServerCall {
  readonly #request: McpRequest;
  readonly #host: ServerCallHost;
  readonly #cancelled = new AbortController();
  readonly #run: SingleRun;
  #outcome: Promise<McpOutcome> | undefined;
  /** Set once the agent waits for the gateway's own answer. */
  #notify: McpCallContext['notify'] | undefined;
  /** The answer to the question that the page's sidecar has passed on to the agent. */
  #agentAnswer: Promise<Json> | undefined;
  #resolveAgentAnswer: ((answer: Json) => void) | undefined;

  constructor(request: McpRequest, host: ServerCallHost) {
    this.#request = request;
    this.#host = host;
    const ask: Elicit = (asked, signal) => {
      const known = this.#agentAnswer;
      this.#agentAnswer = undefined;
      return known ?? host.askUser(asked, signal);
    };
    this.#run = new SingleRun(this.#cancelled.signal, () => void this.#join(), ask);
  }

  cancel(): void {
    this.#cancelled.abort();
    this.#resolveAgentAnswer?.(mcp.NO_ANSWER);
    this.#run.close();
  }

  /** Answers the first request, or one that brings the answer to an `input_required` result. */
  async answer(request: McpRequest, { signal, notify }: McpCallContext): Promise<McpOutcome> {
    const cancel = (): void => this.cancel();
    signal.addEventListener('abort', cancel);
    if (signal.aborted) cancel();
    try {
      const [given] = Object.values(mcp.asJson(request.params?.inputResponses));
      this.#resolveAgentAnswer?.(mcp.isJson(given) ? given : mcp.NO_ANSWER);
      const context = { signal: this.#cancelled.signal, notify };
      const answer = await this.#host.askPage(this.#tagged(request), context);
      if (!answer || requestStateOf(answer.outcome) === undefined) {
        return await this.#finish(answer, notify).finally(() => this.#run.close());
      }
      this.#agentAnswer = new Promise((resolve) => (this.#resolveAgentAnswer = resolve));
      return answer.outcome;
    } finally {
      signal.removeEventListener('abort', cancel);
    }
  }

  async #finish(
    answer: PageAnswer | undefined,
    notify: McpCallContext['notify'],
  ): Promise<McpOutcome> {
    const result = answer && resultOf(answer.outcome);
    if (result && mcp.asJson(result._meta)[GIVEN_UP]) {
      this.cancel();
      await this.#outcome;
      return { result: mcp.withoutMeta(result, (key) => key === GIVEN_UP) };
    }
    // A failure may be only the page's, such as a cut of its relay socket.
    const failed = !result || result.isError === true;
    if (!answer || (failed && (answer.isSure || this.#run.started))) {
      this.#notify = notify;
      this.#run.detachPage();
      return this.#join();
    }
    // The agent goes on only once the App is recorded.
    await this.#outcome;
    return answer.outcome;
  }

  #join(): Promise<McpOutcome> {
    // With no capabilities, a server's question goes to the user and not back to the agent.
    const params = mcp.withMeta(this.#request.params ?? {}, { [mcp.CAPABILITIES_KEY]: {} });
    return (this.#outcome ??= this.#host.sidecar.handle(
      this.#tagged({ ...this.#request, params }),
      { signal: this.#cancelled.signal, notify: (...notice) => this.#notify?.(...notice) },
      this.#host.record,
    ));
  }

  #tagged(request: McpRequest): McpRequest {
    return { ...request, params: mcp.withMeta(request.params ?? {}, { [CALL_ID]: this.#run.id }) };
  }
}
