import type { Logger } from 'pino';
import type { Params } from '../../transport/json-rpc.js';
import { Peer } from '../../transport/peer.js';
import type { PeerHandlers } from '../../transport/peer.js';
import { ProblemError } from '../../transport/problem.js';
import type { Settings } from '../config/settings.js';
import type { Agent } from '../config/types.js';
import { agentEnded, agentSilent } from '../problems.js';
import { StdioProcess } from '../stdio/stdio-process.js';

export interface AgentLinkHandlers extends PeerHandlers {
  /** A notification was over a limit. Its params hold only the session's id. */
  refused?(params: Params, reason: ProblemError): void;
  /** Holds back the agent's next message until it resolves. */
  congestion(): Promise<void> | undefined;
  /** The process has exited, or cannot be kept. */
  broke(reason: ProblemError): void;
}

/** JSON-RPC over the stdio of an agent's process. */
export class AgentLink {
  readonly peer: Peer;
  readonly #agent: Agent;
  readonly #startMs: number;
  readonly #process: StdioProcess;

  constructor(agent: Agent, { env, limits }: Settings, log: Logger, handlers: AgentLinkHandlers) {
    this.#agent = agent;
    this.#startMs = limits.startMs;
    this.peer = new Peer({ ...handlers, send: (message) => this.#process.send(message) });
    this.#process = new StdioProcess(
      { ...agent, env: { ...env, ...agent.env } },
      {
        name: `The agent "${agent.title}"`,
        maxMessageBytes: limits.maxMessageBytes,
        log,
        congestion: handlers.congestion,
        receive: (received) => {
          const { message, refusal } = received;
          if (refusal && message.id === undefined)
            handlers.refused?.(Object(message.params), refusal);
          else this.peer.receive(received);
        },
      },
    );
    this.#process.log.info('agent started');
    void this.#process.closed.then((end) => {
      const stopped = end instanceof ProblemError;
      handlers.broke(stopped ? end : agentEnded(agent, end, this.#process.stderrTail()));
    });
  }

  /** A request that the agent must answer within `limits.startMs`. */
  timed<Result = Params>(method: string, params: object): Promise<Result> {
    return new Promise((resolve, reject) => {
      const late = (): void =>
        reject(agentSilent(this.#agent, method, this.#startMs, this.#process.stderrTail()));
      const timer = setTimeout(late, this.#startMs);
      const answer = this.peer.request<Result>(method, params);
      answer.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }

  async end(reason: ProblemError): Promise<void> {
    this.peer.close(reason);
    await this.#process.end();
    const { code, detail } = reason.problem;
    this.#process.log.info({ reason: code, detail }, 'agent ended');
  }
}
