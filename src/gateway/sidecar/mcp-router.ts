import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { McpCall } from '../../mcp/match.js';
import * as mcp from '../../mcp/protocol.js';
import { toolCallIdOf } from '../../mcp/proxy/calls.js';
import { isOwnState } from '../../mcp/proxy/rounds.js';
import type { SidecarEvent } from '../../mcp/types.js';
import type { Elicit } from '../../mcp/upstream/mcp-client.js';
import { META } from '../../transport/extensions.js';
import type { Params } from '../../transport/json-rpc.js';
import type { McpCallContext, McpOutcome, McpRequest } from '../../transport/mcp.js';
import { messageOf } from '../../transport/problem.js';
import { MCP_MESSAGE } from '../acp/page-requests.js';
import type { Asker, PageRequest, PageRequests } from '../acp/page-requests.js';
import { heapSize, Kept } from '../heap.js';
import type { Relay } from '../mcp-types.js';
import type { AppRecorder } from './app-recorder.js';
import { GatewaySidecar } from './gateway-sidecar.js';
import { requestStateOf, ServerCall } from './server-call.js';
import type { PageAnswer } from './server-call.js';

/** An MCP call can arrive 500 ms before the ACP tool call that shows its conversation. */
const ATTRIBUTION_MS = 1000;
const POLL_MS = 20;
const MAX_LISTS = 1024;
const MAX_LISTS_LENGTH = 8 * 2 ** 20;
/** A request whose server, tool and ids take more goes to the page, and nothing of it is kept. */
const MAX_NAMES_BYTES = 4096;
const LISTED = ['server/discover', ...mcp.LIST_FIELDS.keys()];

/** What the router needs of a conversation. */
export interface McpCaller extends Asker {
  readonly id: string;
  readonly turns: { readonly running: boolean };
  readonly saved: { readonly apps: AppRecorder };
  /** The servers that its last page runs itself. They hide the gateway's of the same name. */
  readonly pageServers: readonly string[];
  pending(): Promise<void> | undefined;
}

export interface McpRouterHost {
  readonly asks: PageRequests;
  readonly conversations: ReadonlySet<McpCaller>;
  /** The names of the gateway's servers. */
  readonly servers: readonly string[];
  relay(): Relay;
  /** Counts against the user's memory until the result is called. Throws if that is full. */
  hold(content: unknown): () => void;
  /** The page that reaches the servers through that relay. */
  page(): McpCaller['audience'];
}

type McpAsk = PageRequest & { conversation?: McpCaller };

/** Decides who answers an agent's MCP requests: a page, or with none there the gateway. */
export class McpRouter {
  readonly #host: McpRouterHost;
  readonly #sidecar: GatewaySidecar;
  readonly #calls = new Map<ServerCall, McpCaller>();
  /** The calls that wait for the agent to bring an answer, by `requestState`. */
  readonly #parked = new Map<unknown, ServerCall>();
  /** Frees the memory of each call that has waited. It outlives the request that was counted. */
  readonly #held = new Map<ServerCall, () => void>();
  /** A page's last answer to each list request, served while no page is connected. */
  readonly #lists = new Map<string, Kept<unknown>>();
  #listsLength = 0;

  constructor(host: McpRouterHost) {
    this.#host = host;
    this.#sidecar = new GatewaySidecar(
      () => host.relay(),
      (server) => (asked, signal) => this.#askUser(server, this.#likeliest())(asked, signal),
    );
  }

  handle(ask: McpAsk): Promise<unknown> {
    const request = ask.params as unknown as McpRequest;
    const { serverId, method, requestId } = request;
    const names = [serverId, requestId, toolCallIdOf(request), mcp.asJson(request.params).name];
    const isPlain = typeof serverId === 'string' && heapSize(names) <= MAX_NAMES_BYTES;
    if (!isPlain || method === 'subscriptions/listen') return this.#host.asks.add(ask);
    return method === 'tools/call' ? this.#callTool(ask) : this.#request(ask);
  }

  /** Cancels a conversation's calls to the gateway's servers. Some agents do not. */
  cancel(conversation: McpCaller): void {
    for (const [call, owner] of this.#calls) {
      if (owner !== conversation) continue;
      call.cancel();
      this.#forget(call);
    }
    for (const [state, call] of this.#parked)
      if (!this.#calls.has(call)) this.#parked.delete(state);
  }

  close(): Promise<void> {
    return this.#sidecar.close();
  }

  async #request(ask: McpAsk): Promise<unknown> {
    const { asks, conversations } = this.#host;
    const request = ask.params as unknown as McpRequest;
    const { serverId, method } = request;
    if (this.#isOwn(serverId, ask.conversation ? [ask.conversation] : [...conversations])) {
      const answer = await asks.offer(ask);
      return answer ? answer.result : this.#sidecar.handle(request, contextOf(ask));
    }
    if (!LISTED.includes(method) || request.params?.cursor) return asks.add(ask);
    const key = `${method} ${serverId}`;
    const last = this.#lists.get(key);
    const outcome = last ? ((await asks.offer(ask))?.result ?? last.value) : await asks.add(ask);
    if (mcp.asJson(outcome).result) this.#keepList(key, new Kept(outcome));
    return outcome;
  }

  #keepList(key: string, list: Kept<unknown>): void {
    const last = this.#lists.get(key);
    const length = this.#listsLength - (last?.length ?? 0) + list.length;
    if (length > MAX_LISTS_LENGTH || (!last && this.#lists.size >= MAX_LISTS)) return;
    this.#lists.set(key, list);
    this.#listsLength = length;
  }

  async #callTool(ask: McpAsk): Promise<unknown> {
    const given = ask.params as unknown as McpRequest;
    const { requestState, name, arguments: input } = mcp.asJson(given.params);
    const parked = this.#parked.get(requestState);
    this.#parked.delete(requestState);
    if (parked) return this.#answer(parked, given, ask);
    if (isOwnState(requestState)) return this.#host.asks.add(ask);

    const { serverId: server, requestId } = given;
    const call: McpCall = {
      server,
      tool: String(name),
      arguments: mcp.asJson(input),
      requestId: String(requestId),
      toolCallId: toolCallIdOf(given),
    };
    const sure = ask.conversation ?? (await this.#attribute(call));
    const conversation = sure ?? this.#likeliest();
    const record = conversation?.saved.apps.track(call);
    if (!conversation || !record) return this.#host.asks.add(ask);
    const request = { ...given, sessionId: given.sessionId ?? conversation.id };
    const toPage = sure ? { ...ask, conversation, params: request } : ask;
    if (!this.#isOwn(server, [conversation])) return this.#host.asks.add(toPage);

    const serverCall = this.#startCall(request, conversation, record);
    if (await this.#sidecar.mayHaveTool(server, name)) {
      // An older page cannot join a run, and another connection's page has its own servers.
      const page = this.#host.page();
      const isSure =
        page?.takesValues === true &&
        page === conversation.audience &&
        this.#host.relay().isOpenAtPage(server);
      serverCall.mayStartAlone = isSure && this.#sidecar.hasPlainTool(server, name);
      return this.#answer(serverCall, request, ask);
    }
    serverCall.cancel();
    this.#forget(serverCall);
    return this.#host.asks.add(toPage);
  }

  #startCall(
    first: McpRequest,
    conversation: McpCaller,
    record: (event: SidecarEvent) => void,
  ): ServerCall {
    const askPage = async (
      request: McpRequest,
      { signal, notify }: McpCallContext,
    ): Promise<PageAnswer | undefined> => {
      const answer = await this.#host.asks
        .offer({
          method: MCP_MESSAGE,
          params: { ...request, sessionId: first.sessionId },
          conversation,
          signal,
          notify: ({ method, params }) => notify(String(method), params as Params | undefined),
        })
        .catch(() => undefined);
      if (!answer) return undefined;
      return { outcome: mcp.asJson(answer.result) as McpOutcome, isSure: answer.page.takesValues };
    };
    const askUser = this.#askUser(first.serverId, conversation);
    const call = new ServerCall(first, { sidecar: this.#sidecar, askUser, record, askPage });
    this.#calls.set(call, conversation);
    return call;
  }

  async #answer(call: ServerCall, request: McpRequest, ask: McpAsk): Promise<McpOutcome> {
    const conversation = this.#calls.get(call);
    let outcome = await call.answer(request, contextOf(ask));
    const requestState = requestStateOf(outcome);
    if (requestState === undefined) this.#forget(call);
    else outcome = this.#park(call, requestState) ?? outcome;
    await conversation?.pending();
    return outcome;
  }

  /** Returns the call's failure if it cannot wait. */
  #park(call: ServerCall, requestState: unknown): McpOutcome | undefined {
    if (!this.#calls.has(call)) return undefined;
    try {
      if (!this.#held.has(call)) this.#held.set(call, this.#host.hold(call.request));
      return void this.#parked.set(requestState, call);
    } catch (error) {
      call.cancel();
      this.#forget(call);
      return { result: mcp.toolError(messageOf(error)) };
    }
  }

  #forget(call: ServerCall): void {
    this.#held.get(call)?.();
    this.#held.delete(call);
    this.#calls.delete(call);
  }

  /** Puts a server's question to the user as a form of the conversation, which waits for a page. */
  #askUser(server: string, conversation: McpCaller | undefined): Elicit {
    return async (asked, signal) => {
      if (!conversation) return mcp.NO_ANSWER;
      const defaults = asked.mode === 'url' ? { elicitationId: randomUUID() } : { mode: 'form' };
      const _meta = { [META]: { server } };
      const params = { ...asked, ...defaults, sessionId: conversation.id, _meta };
      const ask = { method: mcp.ELICIT, params, conversation, signal };
      return this.#host.asks.add(ask).then(mcp.asJson, () => mcp.NO_ANSWER);
    };
  }

  #isOwn(server: string, conversations: readonly McpCaller[]): boolean {
    const isHidden = conversations.some(({ pageServers }) => pageServers.includes(server));
    return this.#host.servers.includes(server) && !isHidden;
  }

  get #running(): McpCaller[] {
    return [...this.#host.conversations].filter(({ turns }) => turns.running);
  }

  /** The conversation of a call that names none, as most do, if its tool calls tell. */
  async #attribute(call: McpCall): Promise<McpCaller | undefined> {
    for (let waited = 0; waited < ATTRIBUTION_MS; waited += POLL_MS) {
      const running = this.#running;
      if (running.length <= 1) return running[0];
      const scores = running.map(({ saved }) => saved.apps.expects(call));
      const best = Math.max(...scores);
      if (best > 0) return running[scores.indexOf(best)];
      await delay(POLL_MS);
    }
    return undefined;
  }

  #likeliest(): McpCaller | undefined {
    const running = this.#running;
    const among = running.length > 0 ? running : [...this.#host.conversations];
    return among.findLast(({ audience }) => audience) ?? among.at(-1);
  }
}

function contextOf({
  params: { serverId, requestId },
  signal,
  notify,
}: PageRequest): McpCallContext {
  return { signal, notify: (method, params) => notify?.({ serverId, requestId, method, params }) };
}
