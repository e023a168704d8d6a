import type { IncomingMessage } from 'node:http';
import type { Params } from '../../transport/json-rpc.js';
import type { Incoming } from '../../transport/peer.js';
import { toProblem } from '../../transport/problem.js';
import { MCP_MESSAGE } from '../acp/page-requests.js';
import type { Address } from '../acp/connection.js';
import type { Page, PageHandlers } from '../acp/page.js';
import type { PostgresStore } from '../store/postgres/postgres-store.js';
import type { Peers } from './peers.js';
import { untilTakeover } from './placement.js';
import { Visit } from './visit.js';

const OPENS = ['session/load', 'session/resume'];
const CLOSES = ['session/close', 'session/delete'];
/** After these the conversation may be free, or have another owner. */
const TRY_AGAIN = ['conversation-moved', 'owner-unreachable'];

const codeOf = (error: unknown): string => toProblem(error, '', '').code;

export interface RemoteServices {
  readonly store: PostgresStore;
  readonly peers: Peers;
  readonly path: string;
  readonly signal: AbortSignal;
}

/**
 * Sends a page's messages about a conversation that another gateway has leased to that gateway.
 * The rest go to `local`. One socket may so hold conversations on several gateways.
 */
export class RemoteConversations implements PageHandlers {
  readonly #services: RemoteServices;
  readonly #local: PageHandlers;
  readonly #address: Address;
  readonly #request: IncomingMessage;
  readonly #page: () => Page;
  readonly #visits = new Set<Visit>();

  /** `request` is the one that let the user in. */
  constructor(
    services: RemoteServices,
    local: PageHandlers,
    client: { address: Address; request: IncomingMessage; page(): Page },
  ) {
    this.#services = services;
    this.#local = local;
    this.#address = client.address;
    this.#request = client.request;
    this.#page = client.page;
  }

  readonly request = (incoming: Incoming): unknown => {
    const { params } = incoming;
    if (typeof params.sessionId !== 'string') return this.#local.request(incoming);
    return this.#route(incoming, params.sessionId);
  };

  readonly notification = (method: string, params: Params): void => {
    const visit = this.#holding(params);
    // It names no session. Each gateway knows whether it belongs to a request of its own.
    if (method === MCP_MESSAGE) for (const each of this.#visits) each.notify(method, params);
    else if (visit) return visit.notify(method, params);
    this.#local.notification?.(method, params);
  };

  readonly left = (): void => {
    for (const visit of this.#visits) visit.close();
    this.#local.left();
  };

  #holding({ sessionId, agent = this.#address.agent?.name }: Params): Visit | undefined {
    if (agent !== this.#address.agent?.name) return undefined;
    return [...this.#visits].find(({ sessionIds }) => sessionIds.has(sessionId));
  }

  async #route(incoming: Incoming, sessionId: string): Promise<void> {
    await untilTakeover(this.#services.signal, async () => {
      if (this.#page().closed) return true;
      let visit = this.#holding(incoming.params);
      try {
        if (!visit) return (incoming.reply(await this.#local.request(incoming)), true);
      } catch (error) {
        if (codeOf(error) !== 'conversation-in-use') throw error;
      }
      visit ??= await this.#visitOwner(incoming.params, sessionId);
      return visit && this.#send(visit, incoming, sessionId);
    });
  }

  async #visitOwner(params: Params, sessionId: string): Promise<Visit | undefined> {
    const { store, peers, path } = this.#services;
    const [page, agent] = [this.#page(), this.#address.agent?.name ?? ''];
    const scope = { user: this.#address.user.id, agent: String(params.agent ?? agent) };
    const owner = await store.ownerOf(scope, sessionId);
    const peer = owner && owner.id !== store.heartbeat.id ? await peers.reach(owner) : undefined;
    if (!peer || page.closed || this.#holding(params)) return undefined;
    const visitor = { page, agent, request: this.#request };
    const visit: Visit = new Visit(peers, peer, path, visitor, () => this.#visits.delete(visit));
    this.#visits.add(visit);
    return visit;
  }

  /** Resolves with undefined if the request must be routed anew. */
  async #send(
    visit: Visit,
    { method, params, signal, reply }: Incoming,
    id: string,
  ): Promise<true | undefined> {
    const opens = OPENS.includes(method) && !visit.sessionIds.has(id);
    if (opens) visit.sessionIds.add(id);
    try {
      reply(await visit.request(method, params, signal));
      if (CLOSES.includes(method)) visit.sessionIds.clear();
      return true;
    } catch (error) {
      if (opens) visit.sessionIds.clear();
      if (TRY_AGAIN.includes(codeOf(error))) return undefined;
      throw error;
    } finally {
      visit.closeIfUnused();
    }
  }
}
