import type { Logger } from 'pino';
import { asJson } from '../../mcp/protocol.js';
import { ModelOption } from '../../session/model-option.js';
import { refused } from '../../transport/json-rpc.js';
import type { Params, Received } from '../../transport/json-rpc.js';
import { Peer } from '../../transport/peer.js';
import type { PeerHandlers } from '../../transport/peer.js';
import { ProblemError } from '../../transport/problem.js';
import type { GatewaySettings } from '../config/settings.js';
import type { Agent } from '../config/types.js';
import { AgentSandbox } from '../isolation/agent-sandbox.js';
import type { Occupant } from '../isolation/agent-sandbox.js';
import { withSandboxHint } from '../isolation/problems.js';
import { agentEnded, agentSilent, tooLargeToKeep } from '../problems.js';
import { StdioProcess } from '../stdio/stdio-process.js';
import { isState } from './session-settings.js';

const MAX_KEPT_MIB = 2;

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
  readonly models = new ModelOption();
  readonly #agent: Agent;
  readonly #startMs: number;
  readonly #process: StdioProcess;
  /** The open requests whose answers are only passed on. */
  readonly #vendorRequests = new Set<unknown>();

  constructor(launch: AgentLaunch, handlers: AgentPeerHandlers) {
    const { agent, settings, log } = launch;
    const { env, limits, isolation } = settings;
    this.sandbox = isolation && new AgentSandbox(isolation, launch, handlers.broke);
    this.#agent = agent;
    this.#startMs = limits.startMs;
    this.peer = new Peer({
      ...handlers,
      send: (message) => {
        this.models.outgoing(message);
        const { id, method } = message;
        if (id !== undefined && method?.startsWith('_')) this.#vendorRequests.add(id);
        return this.#process.send(message);
      },
    });
    this.#process = new StdioProcess(
      this.sandbox?.command ?? { ...agent, env: { ...env, ...agent.env } },
      {
        name: `The agent "${agent.title}"`,
        maxMessageBytes: limits.maxMessageBytes,
        lowPriority: settings.hasUsers,
        log,
        congestion: handlers.congestion,
        receive: (given) => {
          const received = this.#limitKept(given);
          const { message, refusal } = received;
          this.models.incoming(message);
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
      const answer = this.peer.request(method, params).then(asJson) as Promise<Result>;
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

  /** Capabilities, a session's state and the outcomes of turns stay in memory with their conversation. */
  #limitKept(received: Received): Received {
    const { id, method, params } = received.message;
    const isAnswer = method === undefined && !this.#vendorRequests.delete(id);
    if ((received.length ?? 0) <= MAX_KEPT_MIB * 2 ** 20) return received;
    const isKept = isAnswer || isState(Object(Object(params).update));
    return isKept ? refused(received.message, tooLargeToKeep(MAX_KEPT_MIB)) : received;
  }
}
