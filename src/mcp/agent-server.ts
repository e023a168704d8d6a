import type { Tool } from '@modelcontextprotocol/client';
import type { McpCallContext, McpOutcome, McpRequest } from '../transport/mcp.js';
import { messageOf } from '../transport/problem.js';
import { Listeners } from '../transport/store.js';
import { VERSION } from '../transport/version.js';
import { isAppUri, isVisibleTo, resultForAgent, toolForAgent } from './app-metadata.js';
import { keepAlive } from './progress.js';
import * as mcp from './protocol.js';
import type { Json, List, Progress, ServerInfo } from './protocol.js';
import { PAGE_SERVER, type LocalTool, type ServerState } from './types.js';

export interface Upstreams {
  /** `info` is absent until the server has been reached. */
  find(server: string): { state: ServerState; info?: ServerInfo } | undefined;
  forward(
    request: McpRequest,
    signal: AbortSignal,
    onprogress: (progress: Progress) => void,
  ): Promise<Json>;
}

/** How long a list waits for a server whose last one has expired. */
const REFRESH_MS = 3000;
const UNCACHED = { ttlMs: 0, cacheScope: 'private' };
const CACHEABLE = /\/(list|read|discover)$/;

/**
 * The MCP server that the agent talks to. It answers for the page's tools and for what is already
 * known of each upstream, so that no list waits long for a server; the rest goes to the engine.
 */
export class AgentServer {
  readonly #upstreams: Upstreams;
  readonly #local = new Map<string, readonly LocalTool[]>();
  readonly #changes = new Listeners<{ server: string; list: List }>();
  readonly #notices = new Listeners<{ server: string; method: string; params: Json }>();
  readonly #closing = new Listeners<void>();

  constructor(upstreams: Upstreams) {
    this.#upstreams = upstreams;
  }

  setLocalTools(server: string, tools: readonly LocalTool[]): void {
    const listed = (): string => JSON.stringify(this.#local.get(server) ?? []);
    const before = listed();
    this.#local.set(server, tools);
    if (listed() !== before) this.changed(server, 'tools');
  }

  changed(server: string, list: List): void {
    this.#changes.emit({ server, list });
  }

  /** A server's log message, or the update of one of its resources. */
  notified(server: string, method: string, params: Json): void {
    this.#notices.emit({ server, method, params });
  }

  close(): void {
    this.#closing.emit();
  }

  async handle(request: McpRequest, context: McpCallContext): Promise<McpOutcome> {
    const outcome = await mcp.settle(async () => {
      context.signal.throwIfAborted();
      const result = await this.#answer(request, context);
      const final = result.resultType === undefined && CACHEABLE.test(request.method);
      return { resultType: 'complete', ...(final && UNCACHED), ...result };
    });
    return context.signal.aborted
      ? { error: { code: mcp.CANCELLED, message: 'The request was cancelled.' } }
      : outcome;
  }

  async #answer(request: McpRequest, context: McpCallContext): Promise<Json> {
    const { serverId: server, method } = request;
    const params = mcp.asJson(request.params);
    const requested = mcp.asJson(params._meta)[mcp.VERSION_KEY] ?? mcp.MODERN_VERSION;
    if (requested !== mcp.MODERN_VERSION) {
      const data = { supported: [mcp.MODERN_VERSION], requested };
      throw new mcp.RpcError(mcp.UNSUPPORTED_VERSION, 'Unsupported protocol version', data);
    }
    if (method === 'tools/list') await this.#refreshTools(request, context.signal);
    // A server that the page has taken away stays declared, so it is one with nothing to offer.
    const upstream = this.#upstreams.find(server);
    const tools = upstream?.state.tools ?? [];
    const local = this.#localTools(server, tools);

    if (method === 'server/discover') return describe(server, upstream?.info);
    if (method === 'subscriptions/listen') return this.#listen(request, context);
    if (method === mcp.SUBSCRIBE || method === mcp.UNSUBSCRIBE) throw mcp.unknownMethod(method);
    if (method === 'tools/list') {
      const own = [...local].map(([name, { definition }]) => ({ ...definition, name }));
      const shown = tools.filter((tool) => isVisibleTo('model', tool));
      const listed = shown.map((tool) => toolForAgent(tool, false));
      return { tools: [...listed, ...own.map((tool) => toolForAgent(tool, true))] };
    }
    const field = mcp.LIST_FIELDS.get(method);
    const list = method.split('/')[0] as List;
    if (field && !(upstream?.state.status === 'ready' && upstream.info?.capabilities[list])) {
      return { [field]: [] };
    }

    const { signal } = context;
    const progress = keepAlive(params, context.notify);
    signal.addEventListener('abort', progress.stop);
    const stopLogs = this.#passLogs(request, context);
    try {
      const tool = method === 'tools/call' ? local.get(params.name as string) : undefined;
      if (tool) return await callLocal(tool, request, signal);
      if (upstream) return await this.#upstreams.forward(request, signal, progress.report);
      if (server !== PAGE_SERVER) {
        throw new mcp.RpcError(mcp.SERVER_UNAVAILABLE, `The page has no MCP server “${server}”.`);
      }
      if (method !== 'tools/call') throw mcp.unknownMethod(method);
      throw new mcp.RpcError(mcp.INVALID_PARAMS, `Unknown tool: ${String(params.name)}`);
    } finally {
      stopLogs?.();
      progress.stop();
      signal.removeEventListener('abort', progress.stop);
    }
  }

  /** A log message does not say which request it belongs to, so each that asks for logs gets it. */
  #passLogs(
    { serverId, params: asked }: McpRequest,
    { notify }: McpCallContext,
  ): (() => void) | undefined {
    const least = mcp.LOG_LEVELS.indexOf(mcp.asJson(asked?._meta)[mcp.LOG_LEVEL_KEY]);
    if (least < 0) return undefined;
    return this.#notices.add(({ server, method, params }) => {
      const wanted = method === mcp.LOG && mcp.LOG_LEVELS.indexOf(params.level) >= least;
      if (server === serverId && wanted) notify(method, params);
    });
  }

  async #refreshTools(request: McpRequest, signal: AbortSignal): Promise<void> {
    const { state, info } = this.#upstreams.find(request.serverId) ?? {};
    if (state?.status !== 'ready' || !info?.toolsExpire) return;
    const done = new AbortController();
    const listing = this.#upstreams.forward(request, signal, () => undefined);
    // Otherwise the last list stands.
    await Promise.race([listing, mcp.delay(REFRESH_MS, done.signal)]).catch(() => undefined);
    done.abort();
  }

  /** By the name that the agent knows. One that a server's tool has taken gets a prefix. */
  #localTools(server: string, upstream: readonly Tool[]): Map<string, LocalTool> {
    const named = new Map<string, LocalTool>();
    for (const tool of this.#local.get(server) ?? []) {
      let { name } = tool.definition;
      while (named.has(name) || upstream.some((taken) => taken.name === name)) name = `app_${name}`;
      if (isVisibleTo('model', tool.definition)) named.set(name, tool);
    }
    return named;
  }

  async #listen(request: McpRequest, { signal, notify }: McpCallContext): Promise<Json> {
    const lists = mcp.fromFilter(request.params?.notifications);
    const _meta = { [mcp.SUBSCRIPTION_KEY]: request.requestId };
    const known = this.#upstreams.find(request.serverId) !== undefined;
    const uris = mcp.urisOf(request.params?.notifications).filter((uri) => known && !isAppUri(uri));
    const stops = [
      this.#notices.add(({ server, method, params: { uri } }) => {
        // An update may name something below the resource that was asked for.
        const wanted = method === mcp.UPDATED && uris.some((one) => String(uri).startsWith(one));
        if (server === request.serverId && wanted) notify(method, { uri, _meta });
      }),
      this.#changes.add(({ server, list }) => {
        if (server === request.serverId && lists.includes(list)) {
          notify(mcp.changeMethod(list), { _meta });
        }
      }),
    ];
    const ended = new Promise<unknown>((end) => {
      stops.push(this.#closing.add(end));
      signal.addEventListener('abort', end);
    });
    // With no signal, or the engine could count a subscription that is never taken back.
    const send = (method: string, uri: string): Promise<Json> =>
      this.#upstreams.forward(
        { ...request, method, params: { uri } },
        new AbortController().signal,
        () => undefined,
      );
    try {
      for (const uri of uris) {
        await send(mcp.SUBSCRIBE, uri);
        stops.push(() => void send(mcp.UNSUBSCRIBE, uri).catch(() => undefined));
      }
      const resources = uris.length > 0 && { resourceSubscriptions: uris };
      notify(mcp.ACKNOWLEDGED, { notifications: { ...mcp.toFilter(lists), ...resources }, _meta });
      await ended;
    } finally {
      for (const stop of stops) stop();
    }
    return { _meta };
  }
}

function describe(name: string, info: ServerInfo | undefined): Json {
  // Any server can gain an App's tools, and one that has not been reached may turn out to have anything.
  const offers = (list: List): unknown =>
    list === 'tools' || (info ? info.capabilities[list] : name !== PAGE_SERVER);
  const lists = mcp.LISTS.filter(offers).map((list) => [list, { listChanged: true }]);
  return {
    supportedVersions: [mcp.MODERN_VERSION],
    capabilities: {
      ...Object.fromEntries(lists),
      ...(info?.capabilities.resources?.subscribe && {
        resources: { listChanged: true, subscribe: true },
      }),
      ...(info?.capabilities.logging && { logging: {} }),
      ...(info?.capabilities.completions && { completions: {} }),
    },
    ...(info?.instructions && { instructions: info.instructions }),
    _meta: { [mcp.SERVER_KEY]: { name, version: VERSION, ...info?.serverInfo } },
  };
}

/** Ends with the signal even if the tool takes no notice of it. */
function callLocal(tool: LocalTool, request: McpRequest, signal: AbortSignal): Promise<Json> {
  return new Promise<Json>((resolve, reject) => {
    signal.addEventListener('abort', reject);
    tool.call(mcp.asJson(request.params?.arguments), { signal, request }).then(resolve, reject);
  }).then(resultForAgent, (error: unknown) => mcp.toolError(messageOf(error)));
}
