import { toErrorObject } from '../../transport/json-rpc.js';
import type { Params } from '../../transport/json-rpc.js';
import type { McpHandler, McpOutcome } from '../../transport/mcp.js';
import type { User } from '../core.js';
import type { Enforcer } from '../operator/enforcer.js';
import type { Asking } from '../operator/permissions.js';
import type { RequestMemory } from '../request-memory.js';
import { McpRouter } from '../sidecar/mcp-router.js';
import type { McpCaller, McpRouterHost } from '../sidecar/mcp-router.js';
import { isToolCall, MCP_MESSAGE, PageRequests, PERMISSION } from './page-requests.js';
import type { PageRequest } from './page-requests.js';
import type { Page } from './page.js';

/** What the dispatcher needs of a conversation. */
export interface Requester extends McpCaller {
  readonly metadata: { readonly agentSessionId: string; readonly cwd?: string };
  update(params: Params): void;
  toClient(params: Params): Params;
}

export interface DispatcherHost extends Omit<McpRouterHost, 'asks' | 'hold'> {
  readonly user: User;
  readonly enforcer: Enforcer;
  readonly memory: RequestMemory;
  readonly conversations: ReadonlySet<Requester>;
  /** How long a request that is not a question waits for a page. */
  readonly waitMs: number;
  /** By the agent's own session id. */
  find(sessionId: unknown): Requester | undefined;
  /** Calls `send` once the updates that came before are stored. */
  afterRecords(send: () => Promise<unknown>): Promise<unknown>;
  throwIfEnded(): void;
}

/** Takes an agent's requests through the operator's policy, to the page or server that answers them. */
export class RequestDispatcher {
  readonly asks: PageRequests;
  readonly mcp: McpRouter;
  readonly #host: DispatcherHost;

  constructor(host: DispatcherHost) {
    this.#host = host;
    this.asks = new PageRequests((ask) => this.#route(ask), host.waitMs);
    const hold = (content: unknown): (() => void) => host.memory.hold(host.user.id, content, true);
    this.mcp = new McpRouter({ ...host, asks: this.asks, hold });
  }

  dispatch(ask: PageRequest): Promise<unknown> {
    const host = this.#host;
    return host.memory.during(host.user.id, ask.params, () =>
      host.afterRecords(() => this.#judge(ask)),
    );
  }

  /** For the MCP requests that come through the tunnel. */
  readonly dispatchMcp: McpHandler = (request, context) => {
    const notify = ({ method, params }: Params): void =>
      context.notify(String(method), (params ?? undefined) as Params | undefined);
    const ask = { method: MCP_MESSAGE, params: { ...request }, signal: context.signal, notify };
    return this.dispatch(ask).then(
      (outcome) => outcome as McpOutcome,
      (error: unknown) => ({ error: toErrorObject(error) }),
    );
  };

  /** Where a message that names no session goes. */
  anyPage(): Page | undefined {
    const host = this.#host;
    return host.page() ?? [...host.conversations].find(({ holder }) => holder)?.holder;
  }

  #running(): Requester[] {
    return [...this.#host.conversations].filter(({ turns }) => turns.running);
  }

  #judge(ask: PageRequest): Promise<unknown> {
    this.#host.throwIfEnded();
    const conversation = this.#host.find(ask.params.sessionId);
    const params = conversation?.toClient(ask.params) ?? ask.params;
    const own = { ...ask, conversation, params };
    const send = (): Promise<unknown> =>
      ask.method === MCP_MESSAGE ? this.mcp.handle(own) : this.asks.add(own);
    const { permissions } = this.#host.enforcer;
    if (ask.method === PERMISSION) {
      conversation?.saved.apps.announce(Object(params.toolCall));
      return permissions.judgePermission(ask.params, this.#asking(conversation), ask.signal);
    }
    if (!isToolCall(ask)) return send();
    // A call through the tunnel names no session, and is taken for that of a running turn.
    return permissions.duringCall(params, this.#asking(conversation ?? this.#running()[0]), send);
  }

  #asking(conversation: Requester | undefined): Asking {
    const sessionId = conversation?.metadata.agentSessionId;
    return {
      sessionId: conversation?.id ?? '',
      cwd: conversation?.metadata.cwd,
      ask: async (given, signal) => {
        this.#host.throwIfEnded();
        const params = conversation?.toClient({ sessionId, ...given }) ?? given;
        return this.asks.add({ method: PERMISSION, params, signal, conversation });
      },
      notice(title) {
        const update = { sessionUpdate: 'notice', severity: 'warning', title };
        conversation?.update({ sessionId, update });
      },
    };
  }

  #route(ask: PageRequest): Page | undefined {
    // An agent lists tools while it opens a session, and cannot wait for that session's page.
    if (ask.method === MCP_MESSAGE && !isToolCall(ask)) {
      return ask.conversation?.holder ?? this.anyPage();
    }
    if (ask.conversation) return ask.conversation.audience;
    const running = this.#running();
    if (!isToolCall(ask) || running.length === 0) return this.anyPage();
    // A call through the tunnel names no session, so it goes to a page that is watching a turn.
    const pages = running.map(({ audience }) => audience).filter(Boolean);
    return pages.find((page) => page === this.#host.page()) ?? pages[0];
  }
}
