import { once, setMaxListeners } from 'node:events';
import type { IncomingHttpHeaders } from 'node:http';
import { keepAlive } from '../../mcp/progress.js';
import * as mcp from '../../mcp/protocol.js';
import type { Json, List, Progress } from '../../mcp/protocol.js';
import { randomId } from '../../transport/id.js';
import { RpcError, toErrorObject } from '../../transport/json-rpc.js';
import type { McpCallContext, McpHandler, McpOutcome } from '../../transport/mcp.js';
import { Listeners } from '../../transport/store.js';
import { LegacySession, type Ask, type AgentRequest } from './legacy-session.js';
import { checkEnvelope, isModern, statusFor } from './modern.js';
import type { Reply } from './reply.js';
import { watchLists, watchResources, type Listen } from './watch.js';

/** Few agents end their sessions, so beyond this many the oldest without a stream are forgotten. */
const MAX_SESSIONS = 256;

/** The URL of one server. Passes MCP 2026-07-28 through, and translates earlier versions. */
export class TunnelRoute {
  serverId: string;
  readonly #send: McpHandler;
  readonly #closing: AbortSignal;
  readonly #changes = new Listeners<List>();
  readonly #sessions = new Map<string | undefined, LegacySession>();
  #watching = false;

  constructor(serverId: string, send: McpHandler, closing: AbortSignal) {
    this.serverId = serverId;
    this.#send = send;
    this.#closing = closing;
    setMaxListeners(0, closing);
  }

  async post(headers: IncomingHttpHeaders, message: Json, reply: Reply): Promise<void> {
    const sessionId = headers['mcp-session-id']?.toString();
    const { id, method } = message;
    const params = mcp.asJson(message.params);
    const session = this.#sessions.get(sessionId);
    if (sessionId !== undefined && !session && method !== 'initialize') return gone(reply);
    if (method === undefined || id === undefined) {
      session?.receive(message);
      return reply.end();
    }
    if (typeof method !== 'string' || (typeof id !== 'string' && typeof id !== 'number')) {
      return reply.refuse(400, mcp.INVALID_REQUEST, 'The message is not a JSON-RPC request.');
    }
    const error = checkEnvelope(headers, method, params);
    if (error) return reply.end({ id, error }, 400);

    // Before the first list is asked for, so that no change after it is missed.
    this.#watch();
    const call = { id, method, params };
    if (method === 'subscriptions/listen') return this.#listen(call, reply);
    const progress = keepAlive(params, reply.notify);
    const notify: McpCallContext['notify'] = (method, params) =>
      method === mcp.PROGRESS
        ? progress.report(mcp.asJson(params) as unknown as Progress)
        : reply.notify(method, params);
    const ask: Ask = (method, params, signal = reply.signal) =>
      this.#toPage({ id, method, params }, { signal, notify });
    reply.signal.addEventListener('abort', progress.stop);
    try {
      const outcome = await this.#answer(call, session, ask, reply);
      reply.end({ id, ...outcome }, isModern(params) ? statusFor(outcome) : 200);
    } finally {
      progress.stop();
    }
  }

  get(sessionId: string | undefined, reply: Reply): void {
    if (sessionId === undefined) return reply.refuse(405, mcp.INVALID_REQUEST, 'Use POST.');
    const session = this.#sessions.get(sessionId);
    return session ? session.stream(reply) : gone(reply);
  }

  delete(sessionId: string | undefined, reply: Reply): void {
    this.#sessions.get(sessionId)?.close();
    return this.#sessions.delete(sessionId) ? reply.end(undefined, 200) : gone(reply);
  }

  #answer(
    call: AgentRequest,
    known: LegacySession | undefined,
    ask: Ask,
    reply: Reply,
  ): Promise<McpOutcome> {
    if (isModern(call.params)) return ask(call.method, call.params);
    if (call.method !== 'initialize')
      return (known ?? new LegacySession({})).serve(call, ask, reply);
    const session = new LegacySession(call.params, (uri, updated, signal) =>
      watchResources(this.#listenAtPage, [uri], updated, AbortSignal.any([signal, this.#closing])),
    );
    const id = randomId();
    reply.header('mcp-session-id', id);
    this.#sessions.set(id, session);
    for (const [oldId, old] of this.#sessions) {
      if (this.#sessions.size <= MAX_SESSIONS) break;
      if (!old.idle || old === session) continue;
      old.close();
      this.#sessions.delete(oldId);
    }
    return session.serve(call, ask, reply);
  }

  async #toPage(
    { id, method, params }: AgentRequest,
    context: McpCallContext,
  ): Promise<McpOutcome> {
    // The agent's own id gives the order of its calls, which their arrival does not.
    const requestId = `${randomId()}:${id}`;
    const request = { serverId: this.serverId, requestId, method, params };
    // The page is not trusted to answer in the right shape.
    const { result, error } = mcp.asJson(await this.#send(request, context));
    return error ? { error: toErrorObject(RpcError.from(error)) } : { result: mcp.asJson(result) };
  }

  readonly #listenAtPage: Listen = (params, context) =>
    this.#toPage({ id: 'watch', method: 'subscriptions/listen', params }, context);

  #watch(): void {
    if (this.#watching) return;
    this.#watching = true;
    watchLists(
      this.#listenAtPage,
      (list) => {
        this.#changes.emit(list);
        for (const session of this.#sessions.values()) session.changed(list);
      },
      this.#closing,
    );
  }

  /** Answered here, so that the agent's subscription outlives any page. */
  async #listen({ id, params }: AgentRequest, reply: Reply): Promise<void> {
    const lists = mcp.fromFilter(params.notifications);
    const _meta = { [mcp.SUBSCRIPTION_KEY]: id };
    const uris = mcp.urisOf(params.notifications);
    let acknowledged = false;
    const updated = (uri: string): unknown =>
      acknowledged && reply.notify(mcp.UPDATED, { uri, _meta });
    if (uris.length > 0) {
      const outcome = await mcp.settle(() =>
        watchResources(this.#listenAtPage, uris, updated, reply.signal),
      );
      if ('error' in outcome) return reply.end({ id, ...outcome });
    }
    const resources = uris.length > 0 && { resourceSubscriptions: uris };
    reply.notify(mcp.ACKNOWLEDGED, {
      notifications: { ...mcp.toFilter(lists), ...resources },
      _meta,
    });
    acknowledged = true;
    const stop = this.#changes.add((list) => {
      if (lists.includes(list)) reply.notify(mcp.changeMethod(list), { _meta });
    });
    if (!reply.signal.aborted) await once(reply.signal, 'abort');
    stop();
  }
}

function gone(reply: Reply): void {
  reply.refuse(404, mcp.INVALID_REQUEST, 'There is no such session. Initialize a new one.');
}
