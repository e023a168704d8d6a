import type { Logger } from 'pino';
import { ModelOption } from '../../session/model-option.js';
import type { Params } from '../../transport/json-rpc.js';
import { Peer } from '../../transport/peer.js';
import type { PeerHandlers } from '../../transport/peer.js';
import { ProblemError } from '../../transport/problem.js';
import type { GatewaySettings } from '../config/settings.js';
import type { Agent } from '../config/types.js';
import { AgentSandbox } from '../isolation/agent-sandbox.js';
import type { Occupant } from '../isolation/agent-sandbox.js';
import { withSandboxHint } from '../isolation/problems.js';
import { agentEnded, agentSilent } from '../problems.js';
import { StdioProcess } from '../stdio/stdio-process.js';

export interface AgentPeerHandlers extends PeerHandlers {
  /** A notification was over a limit. Its params hold only the session's id. */
  refused?(params: Params, reason: ProblemError): void;
  /** Holds back the agent's next message until it resolves. */
  congestion(): Promise<void> | undefined;
  /** The process has exited, or cannot be kept. */
  broke(reason: ProblemError): void;
}

/** Which agent to start, and for whom. */
export interface AgentLaunch extends Occupant {
  readonly settings: GatewaySettings;
  readonly log: Logger;
}

/** JSON-RPC over the stdio of an agent's process. */
export class AgentPeer {
  readonly peer: Peer;
  readonly sandbox: AgentSandbox | undefined;
  readonly #agent: Agent;
  readonly #startMs: number;
  readonly #process: StdioProcess;

  constructor(launch: AgentLaunch, handlers: AgentPeerHandlers) {
    const { agent, settings, log } = launch;
    const { env, limits, isolation } = settings;
    this.sandbox = isolation && new AgentSandbox(isolation, launch, handlers.broke);
    this.#agent = agent;
    this.#startMs = limits.startMs;
    const models = new ModelOption();
    this.peer = new Peer({
      ...handlers,
      send: (message) => {
        models.outgoing(message);
        return this.#process.send(message);
      },
    });
    this.#process = new StdioProcess(
      this.sandbox?.command ?? { ...agent, env: { ...env, ...agent.env } },
      {
        name: `The agent "${agent.title}"`,
        maxMessageBytes: limits.maxMessageBytes,
        lowPriority: Boolean(settings.authenticate ?? settings.guests),
        log,
        congestion: handlers.congestion,
        receive: (received) => {
          const { message, refusal } = received;
          models.incoming(message);
          if (refusal && message.id === undefined)
            handlers.refused?.(Object(message.params), refusal);
          else this.peer.receive(received);
        },
      },
    );
    this.#process.log.info('agent started');
    void this.#process.closed.then((end) => {
      if (end instanceof ProblemError) return handlers.broke(end);
      const reason = agentEnded(
        agent,
        this.sandbox?.exitOf(end) ?? end,
        this.#process.stderrTail(),
      );
      handlers.broke(this.sandbox ? withSandboxHint(reason) : reason);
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
    if (this.sandbox) await this.sandbox.terminate();
    await this.#process.end();
    const { code, detail } = reason.problem;
    this.#process.log.info({ reason: code, detail }, 'agent ended');
  }
}
