import * as mcp from '../../mcp/protocol.js';
import type { Json } from '../../mcp/protocol.js';
import { isOwnState } from '../../mcp/proxy/rounds.js';
import type { SidecarEvent } from '../../mcp/types.js';
import type { Elicit } from '../../mcp/upstream/mcp-client.js';
import type { McpCallContext, McpOutcome, McpRequest } from '../../transport/mcp.js';
import { CALL_ID, GIVEN_UP } from '../../transport/saved.js';
import { SingleRun } from '../relay/single-run.js';
import type { GatewaySidecar } from './gateway-sidecar.js';

/** How long a call may run before the page is told of it. */
const HEAD_START_MS = 100;
/** How long a run that has been answered stays open for the page's sidecar. */
const FOLLOW_MS = 5000;
/** The sidecar's own are far shorter. */
const MAX_STATE_LENGTH = 200;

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
  const { resultType, requestState: state } = resultOf(outcome) ?? {};
  const isOwn = isOwnState(state) && String(state).length <= MAX_STATE_LENGTH;
  return resultType === 'input_required' && isOwn ? state : undefined;
}

/** Only the page's sidecar passes a server's questions, sampling and log messages on to the agent. */
function hearsFromServer({ params }: McpRequest): boolean {
  const meta = mcp.asJson(params?._meta);
  const { elicitation, sampling } = mcp.asJson(meta[mcp.CAPABILITIES_KEY]);
  return Boolean(elicitation ?? sampling ?? meta[mcp.LOG_LEVEL_KEY]);
}

const hasFailed = (outcome: McpOutcome): boolean =>
  (resultOf(outcome) ?? { isError: true }).isError === true;

/**
 * An agent's call to a tool of one of the gateway's servers. A page's sidecar makes it if there is
 * one. The gateway's sidecar joins the same run to record its App, and answers if the page cannot.
 */
export class ServerCall {
  /** The tool has no App, so the agent need not wait for the page to get a quick and plain result. */
  mayStartAlone = false;
  readonly request: McpRequest;
  #showsApp = false;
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
    this.request = request;
    this.#host = host;
    const ask: Elicit = (asked, signal) => {
      const known = this.#agentAnswer;
      this.#agentAnswer = undefined;
      return known ?? host.askUser(asked, signal);
    };
    this.#run = new SingleRun(request, this.#cancelled.signal, () => void this.#join(), ask);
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
      const quick = this.mayStartAlone && !hearsFromServer(request) && (await this.#alone(notify));
      if (quick) return quick;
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

  /** Starts the run. Resolves with nothing if it is slow, fails or embeds an App: the page then joins it. */
  async #alone(notify: McpCallContext['notify']): Promise<McpOutcome | undefined> {
    this.mayStartAlone = false;
    this.#run.isGatewayFirst = true;
    this.#notify = notify;
    const succeeded = this.#join().then((outcome) => {
      if (!hasFailed(outcome)) return outcome;
      // The page may try again, after a sign-in or with a new connection.
      this.#outcome = undefined;
      this.#run.isGatewayFirst &&= this.#run.started;
      return undefined;
    });
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<undefined>(
      (end) => (timer = setTimeout(() => end(undefined), HEAD_START_MS)),
    );
    const outcome = await Promise.race([succeeded, late]).finally(() => clearTimeout(timer));
    this.#notify = undefined;
    if (!outcome || this.#showsApp) return undefined;
    setImmediate(() => void this.#letPageFollow());
    return outcome;
  }

  /** The page's sidecar sees every call. It gets this run's result, and nobody waits for its answer. */
  async #letPageFollow(): Promise<void> {
    const context = { signal: AbortSignal.timeout(FOLLOW_MS), notify: () => undefined };
    await this.#host.askPage(this.#tagged(this.request), context);
    this.#run.close();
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
    if (!answer || (hasFailed(answer.outcome) && (answer.isSure || this.#run.started))) {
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
    const params = mcp.withMeta(this.request.params ?? {}, { [mcp.CAPABILITIES_KEY]: {} });
    return (this.#outcome ??= this.#host.sidecar.handle(
      this.#tagged({ ...this.request, params }),
      { signal: this.#cancelled.signal, notify: (...notice) => this.#notify?.(...notice) },
      (event) => {
        this.#showsApp ||= event.type === 'app-call';
        this.#host.record(event);
      },
    ));
  }

  #tagged(request: McpRequest): McpRequest {
    return { ...request, params: mcp.withMeta(request.params ?? {}, { [CALL_ID]: this.#run.id }) };
  }
}
