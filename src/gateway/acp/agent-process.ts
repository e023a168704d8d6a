import { PROTOCOL_VERSION } from '@agentclientprotocol/sdk';
import type { InitializeResponse, McpServer, SessionUpdate } from '@agentclientprotocol/sdk';
import type { Params } from '../../transport/json-rpc.js';
import type { Incoming } from '../../transport/peer.js';
import { ProblemError } from '../../transport/problem.js';
import type { Agent } from '../config/types.js';
import type { User } from '../core.js';
import { Kept } from '../heap.js';
import type { Relay, Tunnel } from '../mcp-types.js';
import type { Enforcer } from '../operator/enforcer.js';
import { systemPromptFor } from '../operator/session-start.js';
import { agentOverLimit, cannotContinue, tooManySessions } from '../problems.js';
import type { RequestMemory } from '../request-memory.js';
import type { McpRouter } from '../sidecar/mcp-router.js';
import { createTunnel } from '../tunnel/tunnel.js';
import { AgentPeer } from './agent-peer.js';
import type { AgentLaunch } from './agent-peer.js';
import { supportOf } from './agent-support.js';
import { MCP_MESSAGE } from './page-requests.js';
import type { PageRequests } from './page-requests.js';
import type { Setup } from './guards.js';
import type { Page } from './page.js';
import { RequestDispatcher } from './request-dispatcher.js';
import type { Requester } from './request-dispatcher.js';
import { pageWaitMs } from './unattended.js';

/** Sessions in one process, subagents included. */
const MAX_SESSIONS = 10_000;
const MAX_ID_LENGTH = 1024;
const MAX_EARLY_LENGTH = 8 * 2 ** 20;

/** What a process needs of a conversation that runs in it. */
export interface HostedConversation extends Requester {
  readonly metadata: Requester['metadata'] & { readonly prompted?: boolean };
  readonly releasedAt: number;
  abandon(): void;
  /** Throws if its user has no memory for it. */
  addSubagent(sessionId: string): void;
  /** Backpressure: pending while the store or the page is behind. */
  congestion(): Promise<void> | undefined;
  unbind(reason: Error): void;
}

export interface ProcessHost extends AgentLaunch {
  readonly enforcer: Enforcer;
  readonly memory: RequestMemory;
  /** The names of the gateway's MCP servers, and their relay. */
  readonly servers: readonly string[];
  relay(): Relay;
  /** The page of the connection that owns the process, if it is there. */
  page(): Page | undefined;
  broke(reason: ProblemError): void;
}

const isSessionId = (id: unknown): id is string =>
  typeof id === 'string' && id.length <= MAX_ID_LENGTH;

/** The update that shows in a conversation that another is missing from it. */
function skipNotice({ sessionId }: Params, { problem }: ProblemError): Params {
  const title = 'An update from the agent was skipped.';
  const description = problem.message;
  return {
    sessionId,
    update: { sessionUpdate: 'notice', severity: 'warning', title, description },
  };
}

/** One running agent: its sessions, and the routing of its updates to them. */
export class AgentProcess {
  readonly agent: Agent;
  readonly user: User;
  readonly stdio: AgentPeer;
  readonly enforcer: Enforcer;
  readonly asks: PageRequests;
  readonly mcp: McpRouter;
  readonly conversations = new Set<HostedConversation>();
  /** The agent's answer, once a client has asked. */
  initialized: Promise<Kept<InitializeResponse>> | undefined;
  support = supportOf();
  readonly #host: ProcessHost;
  readonly #dispatcher: RequestDispatcher;
  /** By the agent's own session ids, those of subagents included. */
  readonly #sessions = new Map<unknown, HostedConversation>();
  /** Updates for unknown sessions, kept while a `session/new` may still claim them. */
  #early: Kept<Params>[] = [];
  #earlyLength = 0;
  #opening = 0;
  /** The ids of new sessions whose updates are still kept in `#early`. */
  readonly #adopting = new Set<unknown>();
  /** Set while a message waits for the records before it. The agent is not read meanwhile. */
  #heldBack: Promise<unknown> | undefined;
  #tunnel: Tunnel | undefined;
  #ended: ProblemError | undefined;

  constructor(host: ProcessHost) {
    this.#host = host;
    this.agent = host.agent;
    this.user = host.user;
    this.#dispatcher = new RequestDispatcher({
      ...host,
      conversations: this.conversations,
      waitMs: pageWaitMs(host.settings.limits),
      find: (sessionId) => this.#sessions.get(sessionId),
      afterRecords: (send) => this.#afterRecords(send),
      throwIfEnded: () => this.#throwIfEnded(),
    });
    this.asks = this.#dispatcher.asks;
    this.mcp = this.#dispatcher.mcp;
    this.enforcer = host.enforcer;
    this.stdio = new AgentPeer(host, {
      request: (incoming) => this.#ask(incoming),
      notification: (method, params) => this.#notification(method, params),
      refused: (params, reason) => this.#notification('session/update', skipNotice(params, reason)),
      congestion: () => this.#congestion(),
      broke: (reason) => this.stop(reason),
    });
  }

  /** Only the first client's request reaches the agent. */
  initialize(given: Params): Promise<Kept<InitializeResponse>> {
    const params = { ...given, protocolVersion: PROTOCOL_VERSION };
    this.initialized ??= this.stdio
      .timed<InitializeResponse>('initialize', params)
      .then((answer) => {
        this.support = supportOf(answer.agentCapabilities);
        return new Kept(answer);
      });
    return this.initialized;
  }

  get busy(): boolean {
    return this.#opening > 0 || [...this.conversations].some(({ turns }) => turns.running);
  }

  /** Opens a new session. `adopt` must bind it, and runs before any of its updates is taken. */
  async create(setup: Setup, adopt: (id: string, answer: Params) => unknown): Promise<void> {
    if (this.#sessions.size >= MAX_SESSIONS) throw tooManySessions(MAX_SESSIONS);
    this.#opening++;
    try {
      const answer = await this.stdio.timed('session/new', await this.declare(setup));
      const { sessionId } = answer;
      if (!isSessionId(sessionId)) throw new Error('The agent gave its session no id.');
      // An agent that repeats an id has put the new session in the place of the old.
      this.#sessions.get(sessionId)?.unbind(cannotContinue(this.agent));
      this.#adopting.add(sessionId);
      try {
        await this.counting(answer, () => adopt(sessionId, answer));
      } finally {
        if (!this.has(sessionId)) this.stdio.models.forget(sessionId);
        this.#adopting.delete(sessionId);
      }
      for (const { value } of this.#takeEarly()) this.#notification('session/update', value);
    } catch (error) {
      // The next attempt gets a new process, unless this one still serves a conversation.
      const silent = error instanceof ProblemError && error.problem.code === 'agent-timeout';
      if (silent && this.conversations.size === 0) this.stop(error);
      throw error;
    } finally {
      if (--this.#opening === 0) this.#takeEarly();
    }
  }

  /** Counts an answer against its user's memory while `use` waits with it. */
  counting(answer: Params, use: () => unknown): Promise<unknown> {
    return this.#host.memory.during(this.user.id, answer, use);
  }

  /** Rewrites the page's MCP servers to tunnel endpoints, for an agent that lacks MCP over ACP. */
  async declare(setup: Setup): Promise<Setup> {
    this.#throwIfEnded();
    const { mcpOverAcp, mcpOverHttp } = this.support;
    const { settings, log } = this.#host;
    const { maxMessageBytes } = settings.limits;
    const declared = setup.mcpServers.map(async (server) => {
      if (mcpOverAcp || server.type !== 'acp') return server;
      const listener = this.stdio.sandbox?.tunnelListener;
      const send = this.#dispatcher.dispatchMcp;
      this.#tunnel ??= createTunnel({ send, listener, maxMessageBytes, log });
      return (await this.#tunnel.declare(server, mcpOverHttp ? 'http' : 'stdio')) as McpServer;
    });
    const systemPrompt = this.support.systemPrompt
      ? systemPromptFor(this.enforcer.user, setup.systemPrompt)
      : undefined;
    return {
      ...setup,
      systemPrompt,
      mcpServers: (await Promise.all(declared)) as Setup['mcpServers'],
    };
  }

  has(agentSessionId: string): boolean {
    return this.#sessions.has(agentSessionId);
  }

  add(conversation: HostedConversation): void {
    this.#throwIfEnded();
    this.conversations.add(conversation);
    this.#sessions.set(conversation.metadata.agentSessionId, conversation);
  }

  remove(conversation: HostedConversation, reason: Error): void {
    this.conversations.delete(conversation);
    for (const [id, owner] of this.#sessions) if (owner === conversation) this.#sessions.delete(id);
    this.stdio.models.forget(conversation.metadata.agentSessionId);
    this.asks.fail(reason, conversation);
    this.mcp.cancel(conversation);
    this.endDaemons();
  }

  /** A background process cannot be traced to a session, so it ends only with the last open one. */
  endDaemons(): void {
    const isInUse = ({ holder, turns, metadata }: HostedConversation): boolean =>
      Boolean((holder ?? turns.running) && metadata.prompted);
    void this.stdio.sandbox?.endOrphans(() => ![...this.conversations].some(isInUse));
  }

  /** Ends it through its connection, which tells the page why. */
  stop(reason: ProblemError): void {
    if (!this.#ended) this.#host.broke(reason);
  }

  async end(reason: ProblemError): Promise<void> {
    this.#ended = reason;
    const ended = this.stdio.end(reason);
    for (const conversation of this.conversations) conversation.unbind(reason);
    this.asks.fail(reason);
    await Promise.all([ended, this.mcp.close(), this.#tunnel?.close()]);
  }

  #notification(method: string, params: Params): void {
    const conversation = this.#sessions.get(params.sessionId);
    if (method === 'session/update') {
      if (conversation && !this.#adopting.has(params.sessionId)) this.#update(conversation, params);
      else if (this.#opening > 0) this.#keepEarly(params);
    } else if (!method.startsWith('_acp-elements/')) {
      this.#passOn(method, new Kept(conversation?.toClient(params) ?? params), conversation);
    }
  }

  /** Apart from its caller, where the waiting closure would keep the parsed message alive. */
  #passOn(method: string, params: Kept<Params>, conversation?: HostedConversation): void {
    void this.#afterRecords(() => {
      const page = conversation ? conversation.holder : this.#dispatcher.anyPage();
      page?.peer.notify(method, params.value);
    });
  }

  #keepEarly(params: Params): void {
    const kept = new Kept(params);
    this.#earlyLength += kept.length;
    if (this.#earlyLength <= MAX_EARLY_LENGTH) return void this.#early.push(kept);
    const limit = `${MAX_EARLY_LENGTH / 2 ** 20} MiB of updates before it answered session/new`;
    this.stop(agentOverLimit(this.agent, limit));
  }

  #takeEarly(): Kept<Params>[] {
    this.#earlyLength = 0;
    return this.#early.splice(0);
  }

  #update(conversation: HostedConversation, params: Params): void {
    const update = params.update as SessionUpdate | undefined;
    if (update?.sessionUpdate === 'subagent_update' && !this.#sessions.has(update.sessionId)) {
      if (!isSessionId(update.sessionId)) return;
      if (this.#sessions.size >= MAX_SESSIONS) {
        return this.stop(agentOverLimit(this.agent, `${MAX_SESSIONS} sessions and subagents`));
      }
      conversation.addSubagent(update.sessionId);
      this.#sessions.set(update.sessionId, conversation);
    }
    if (!this.enforcer.observe(conversation, params)) return;
    try {
      conversation.update(params);
    } catch (error) {
      // Its user has no room for these settings. The agent's other conversations go on.
      if (!(error instanceof ProblemError)) throw error;
      conversation.update(skipNotice(params, error));
    }
  }

  #ask({ method, params, signal }: Incoming): Promise<unknown> {
    const notify = (notice: Params): void => this.stdio.peer.notify(MCP_MESSAGE, notice);
    return this.#dispatcher.dispatch({ method, params, signal, notify });
  }

  #throwIfEnded(): void {
    if (this.#ended) throw this.#ended;
  }

  /** Updates reach a page only once they are stored, and no other message may overtake them. */
  async #afterRecords<Result>(send: () => Result): Promise<Awaited<Result>> {
    const waits = [...this.conversations].flatMap((conversation) => conversation.pending() ?? []);
    if (waits.length > 0 || this.#heldBack) {
      const held = (this.#heldBack = Promise.all([this.#heldBack, ...waits]));
      await held;
      if (this.#heldBack === held) this.#heldBack = undefined;
    }
    return await send();
  }

  #congestion(): Promise<void> | undefined {
    let congestion = this.#heldBack?.then(() => {}) ?? this.#host.page()?.congestion();
    for (const conversation of this.conversations) congestion ??= conversation.congestion();
    return congestion;
  }
}
