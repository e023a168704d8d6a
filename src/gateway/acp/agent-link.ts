import { setImmediate as nextTask } from 'node:timers/promises';
import type { Logger } from 'pino';
import { messageOf, ProblemError } from '../../transport/problem.js';
import type { Settings } from '../config/settings.js';
import type { Agent } from '../config/types.js';
import { readLines } from '../lines.js';
import { agentEnded, agentSilent } from '../problems.js';
import { spawnGroup } from '../process.js';
import type { ProcessGroup } from '../process.js';
import { Peer } from './peer.js';
import type { PeerHandlers } from './peer.js';

const NOISE_LOGGED = 200;

export interface AgentLinkHandlers extends PeerHandlers {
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
  readonly #group: ProcessGroup;
  readonly #log: Logger;

  constructor(agent: Agent, { env, limits }: Settings, log: Logger, handlers: AgentLinkHandlers) {
    const group = spawnGroup({ ...agent, env: { ...env, ...agent.env } });
    this.#agent = agent;
    this.#startMs = limits.startMs;
    this.#group = group;
    this.#log = log.child({ pid: group.pid });
    this.#log.info('agent started');
    this.peer = new Peer((text) => {
      // An agent that has stopped reading would make this process hold all that its client sends.
      if (group.stdin.writableLength <= 2 * limits.maxMessageBytes) group.stdin.write(`${text}\n`);
      else void group.end();
    }, handlers);
    void this.#run(limits.maxMessageBytes, handlers);
  }

  /** A request that the agent must answer within the time that it has to start. */
  timed<Result>(method: string, params: object): Promise<Result> {
    return new Promise((resolve, reject) => {
      const late = (): void =>
        reject(agentSilent(this.#agent, this.#startMs, this.#group.stderrTail()));
      const timer = setTimeout(late, this.#startMs);
      const answer = this.peer.request<Result>(method, params);
      answer.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }

  async end(reason: ProblemError): Promise<void> {
    this.peer.close(reason);
    await this.#group.end();
    this.#log.info({ reason: reason.problem.code, detail: reason.problem.detail }, 'agent ended');
  }

  async #run(maxBytes: number, handlers: AgentLinkHandlers): Promise<void> {
    const group = this.#group;
    let exited = false;
    // What is left in the pipe of a process that has gone is not worth holding back.
    let wake: (() => void) | undefined;
    void group.stopped.then(() => ((exited = true), wake?.()));
    try {
      for await (const line of readLines(group.stdout, maxBytes)) {
        // Whoever awaits an answer acts on it before the next message is looked at.
        if (this.#take(line) === 'answer') await nextTask();
        const congestion = exited ? undefined : handlers.congestion();
        if (congestion) await new Promise<void>((go) => void congestion.then((wake = go)));
      }
    } catch (error) {
      if (error instanceof ProblemError) return handlers.broke(error);
    }
    // With its stdout closed it is of no use, but its own exit code says more than our signal.
    const timer = setTimeout(() => void group.end(), 1000);
    const exit = await group.exited;
    clearTimeout(timer);
    handlers.broke(agentEnded(this.#agent, exit, group.stderrTail()));
  }

  #take(line: string): ReturnType<Peer['receive']> {
    try {
      const kind = this.peer.receive(line);
      if (kind !== 'noise' || !line.trim()) return kind;
      this.#log.warn({ line: line.slice(0, NOISE_LOGGED) }, 'noise on stdout skipped');
    } catch (error) {
      if (error instanceof ProblemError) throw error;
      this.#log.warn({ cause: messageOf(error) }, 'agent message skipped');
    }
    return 'noise';
  }
}
