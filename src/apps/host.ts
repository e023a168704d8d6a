import type { ElicitResult } from '@modelcontextprotocol/client';
import type { Client, ClientEvents, ClientState, Session } from '../session/types.js';
import type { ElicitationQuestion } from '../session/types.js';
import { createSidecar } from '../sidecar-worker/sidecar.js';
import {
  PAGE_SERVER,
  type AppCallStart,
  type HttpServer,
  type LocalTool,
  type ServerSource,
  type Sidecar,
  type SidecarEvent,
  type TrafficRecord,
} from '../mcp/types.js';
import { withoutMeta } from '../mcp/protocol.js';
import { randomId } from '../transport/id.js';
import type { McpHandler } from '../transport/mcp.js';
import type { Problem } from '../transport/problem.js';
import { CALL_ID, callIdOf } from '../transport/saved.js';
import { Listeners, WritableStore } from '../transport/store.js';
import { CallKeeper } from './call-keeper.js';
import { AppCallList } from './calls.js';
import { guarded, toLocalTools } from './page-tools.js';
import { Placement, sessionsFor } from './placement.js';
import { toSources } from './servers.js';
import { shareHost } from './shared-host.js';
import type { AppCall, AppHost, AppHostOptions, AppHostState, PageTool, Servers } from './types.js';

const NO_MCP: Problem = {
  code: 'apps-off',
  message: 'Apps and page tools are off, because this endpoint does not support MCP over ACP.',
  remedy: 'Run the agent behind `acp-elements serve`, which adds it to any agent.',
};

interface Launch {
  readonly controller: AbortController;
  readonly session?: Session;
  started(): void;
}

/** Offers MCP servers and page tools to a client's agent, and tracks the Apps that it calls. */
export function createAppHost(options: AppHostOptions = {}): AppHost {
  const { client, storage, workerUrl, WebSocket } = options;
  if (!client) return new LiveAppHost(options, () => storage);
  return shareHost(
    client,
    options,
    (scope) => new LiveAppHost({ client, workerUrl, WebSocket }, scope),
  );
}

class LiveAppHost implements AppHost {
  readonly sidecar: Sidecar;
  readonly #store = new WritableStore<AppHostState>({
    servers: [],
    calls: [],
    silent: [],
    unsaved: [],
    missing: [],
  });
  readonly getSnapshot = this.#store.getSnapshot;
  readonly subscribe = this.#store.subscribe;
  readonly #client: Client | undefined;
  readonly #keeper: CallKeeper;
  readonly #calls = new AppCallList((call) => {
    this.#store.patch({ calls: this.#calls.all });
    if (call) this.#keeper.save(call);
  });
  readonly #placement = new Placement(this.#calls);
  readonly #traffic = new Listeners<TrafficRecord>();
  readonly #launches = new Map<string, Launch>();
  /** The id under which each of the sidecar's running calls is shown. */
  readonly #shownAs = new Map<string, string>();
  readonly #appTools = new Map<string, { server: string; tools: readonly LocalTool[] }>();
  readonly #stops: (() => void)[] = [];
  readonly #closed = new AbortController();
  #own: Record<string, ServerSource>;
  #names: string[] = [];
  #hasTools = false;
  #ready: Promise<void> = Promise.resolve();
  #seen: Pick<ClientState, 'gateway' | 'sessions'> = { sessions: [] };

  constructor(
    { client, servers, tools, workerUrl, WebSocket }: AppHostOptions,
    storageScope: () => string | undefined,
  ) {
    this.#client = client;
    this.#keeper = new CallKeeper(this.#calls, this.#store, storageScope, client, (call) =>
      this.#ready.then(() => this.sidecar.launch(call)),
    );
    this.#own = toSources(servers);
    this.sidecar = createSidecar({
      workerUrl,
      WebSocket,
      relay: client && (() => client.relay()),
      roots: () => this.#seen.sessions.map((session) => session.getSnapshot().cwd).filter(Boolean),
      signInScope: () => {
        const scope = storageScope();
        return scope && JSON.stringify([scope, this.#seen.gateway?.user]);
      },
      onEvent: (event) => this.#heard(event),
      elicit:
        client &&
        ((server, params, signal) => {
          const asked =
            params.mode === 'url'
              ? { mode: 'url', url: params.url }
              : { mode: 'form', schema: params.requestedSchema };
          const question = { ...asked, server, message: params.message } as ElicitationQuestion;
          return client.elicit(question, signal) as Promise<ElicitResult>;
        }),
    });
    this.setTools(tools);
    this.#connectServers();
    // The user may have signed in from another tab.
    globalThis.addEventListener?.('focus', () => this.#checkSignIns(), {
      signal: this.#closed.signal,
    });
    if (!client) return;
    this.#stops.push(
      client.provide({
        servers: () => this.#ready.then(() => [...this.#names, PAGE_SERVER]),
        owns: (name) => Object.hasOwn(this.#own, name),
        handle: (request, context) => this.#handle(client, request, context),
      }),
      client.subscribe((state) => this.#clientChanged(state)),
      client.on('update', (event) => this.#updated(event)),
      client.on('permission', ({ session, request }) =>
        this.#placement.permissionAsked(session, request.toolCallId),
      ),
      client.on('turn-end', ({ session }) => this.#placement.turnEnded(session)),
      client.on('deleted', ({ sessionId }) => this.#keeper.forget(sessionId)),
    );
  }

  [Symbol.asyncIterator](): AsyncIterator<AppHostState> {
    return this.#store[Symbol.asyncIterator]();
  }

  setServers(servers: Servers | undefined): void {
    this.#own = toSources(servers);
    this.#connectServers();
  }

  setTools(tools: readonly PageTool[] | undefined): void {
    const local = toLocalTools(tools).map((tool) => guarded(tool, PAGE_SERVER, this.#client));
    this.sidecar.setLocalTools(PAGE_SERVER, local);
    this.#hasTools = local.length > 0;
    this.#explain();
  }

  async launch(call: Parameters<AppHost['launch']>[0], session?: Session): Promise<string> {
    await this.#ready;
    const id = randomId();
    const controller = new AbortController();
    await new Promise<void>((started, failed) => {
      this.#launches.set(id, { controller, session, started });
      this.sidecar
        .launch({ ...call, id, arguments: call.arguments ?? {} }, controller.signal)
        .catch((error: unknown) => {
          this.#launches.delete(id);
          failed(error);
        });
    });
    return id;
  }

  async signIn(server: string): Promise<void> {
    // Before anything is awaited, or the browser would block it.
    const popup = globalThis.open?.('', '_blank', 'popup,width=520,height=720');
    const { startSignIn } = await import('./sign-in.js');
    const { sidecar } = this;
    const relayed = !Object.hasOwn(this.#own, server);
    const { signal } = this.#closed;
    await startSignIn({ server, relayed, sidecar, client: this.#client, popup, signal });
  }

  async signOut(server: string): Promise<void> {
    await this.sidecar.signIn(server, { action: 'sign-out' });
  }

  async dismissSignIn(server: string): Promise<void> {
    await this.sidecar.signIn(server, { action: 'dismiss' });
  }

  secrets(): string[] {
    return Object.values(this.#own).flatMap((source) =>
      Object.values((source as Partial<HttpServer>).headers ?? {}),
    );
  }

  adopt(call: AppCall): void {
    this.#calls.put(call);
  }

  keep(key: string, call: AppCall): void {
    this.#keeper.keepInBrowser(key, call);
  }

  recall(key: string): Promise<AppCall | undefined> {
    return this.#keeper.recall(key);
  }

  remove(callId: string): void {
    this.#launches.get(callId)?.controller.abort();
    this.setAppTools(callId, []);
    this.#calls.remove(({ id }) => id === callId);
  }

  setViewState(callId: string, viewState: Record<string, unknown> | null): void {
    this.#calls.change(callId, { viewState });
  }

  setStorage(callId: string, storage: AppCall['storage']): void {
    this.#calls.change(callId, { storage });
  }

  setAppTools(callId: string, tools: readonly LocalTool[]): void {
    const server = this.#appTools.get(callId)?.server ?? this.#calls.get(callId)?.server;
    const had = this.#appTools.delete(callId);
    if (server === undefined || (!had && tools.length === 0)) return;
    if (tools.length > 0) this.#appTools.set(callId, { server, tools });
    // Where two live Apps have a tool of the same name, the later one's is meant.
    const byName = new Map(
      [...this.#appTools.values()]
        .flatMap((app) => (app.server === server ? app.tools : []))
        .map((tool) => [tool.definition.name, guarded(tool, server, this.#client)]),
    );
    this.sidecar.setLocalTools(server, [...byName.values()]);
  }

  onTraffic(listener: (record: TrafficRecord) => void): () => void {
    const stop = this.#traffic.add(listener);
    this.sidecar.trace(true);
    return () => {
      stop();
      this.sidecar.trace(this.#traffic.size > 0);
    };
  }

  close(): void {
    for (const stop of this.#stops.splice(0)) stop();
    this.#closed.abort();
    this.sidecar.close();
    this.#keeper.close();
    this.#store.end();
  }

  async #handle(
    client: Client,
    ...[request, context]: Parameters<McpHandler>
  ): ReturnType<McpHandler> {
    await this.#ready;
    // After a reload, a call that waited for the page comes before its conversation has loaded.
    if (request.method === 'tools/call') {
      for await (const { sessions } of client) if (sessions.length > 0) break;
    }
    // A server that the page has since put in the place of the gateway's is the page's to record.
    const isOwn =
      Object.hasOwn(this.#own, request.serverId) && callIdOf(request.params) !== undefined;
    const params = isOwn ? withoutMeta(request.params!, (key) => key === CALL_ID) : request.params;
    return this.sidecar.handle({ ...request, params }, context);
  }

  #connectServers(): void {
    const relayed = (this.#seen.gateway?.servers ?? []).map((name) => [name, 'relay']);
    const sources = { ...Object.fromEntries(relayed), ...this.#own };
    this.#names = Object.keys(sources);
    const { servers } = this.getSnapshot();
    const kept = servers.filter(({ name }) => this.#names.includes(name));
    if (kept.length < servers.length) this.#store.patch({ servers: kept });
    this.#ready = this.sidecar.setServers(sources);
    this.#restore();
    this.#explain();
  }

  #checkSignIns(): void {
    for (const { name, signIn } of this.getSnapshot().servers) {
      if (signIn) this.sidecar.signIn(name, { action: 'status' }).catch(() => undefined);
    }
  }

  #explain(): void {
    const state = this.#client?.getSnapshot();
    const wanted = this.#names.length > 0 || this.#hasTools;
    const known = state !== undefined && state.sessions.length > 0;
    const problem = wanted && known && !state.capabilities.mcp ? NO_MCP : undefined;
    if (problem !== this.getSnapshot().problem) this.#store.patch({ problem });
  }

  #clientChanged({ gateway, sessions }: ClientState): void {
    const before = this.#seen;
    this.#seen = { gateway, sessions };
    if (before.gateway && gateway?.user !== before.gateway.user) this.sidecar.reset();
    if (gateway !== before.gateway) this.#connectServers();
    if (sessions === before.sessions) return;
    this.#explain();
    for (const gone of before.sessions.filter((session) => !sessions.includes(session))) {
      this.#placement.turnEnded(gone);
      this.#keeper.leave(gone);
      this.#calls.remove(({ sessionId }) => sessionId === gone.id);
    }
    this.#restore();
  }

  #restore(): void {
    for (const session of this.#seen.sessions) this.#keeper.open(session, this.#names.length > 0);
  }

  #updated({ session, update, replay }: ClientEvents['update']): void {
    const changed = update.sessionUpdate === 'tool_call_update';
    if (replay || !(changed || update.sessionUpdate === 'tool_call')) return;
    const news = !changed ? 'announced' : update.rawInput != null ? 'streamed' : 'other';
    this.#placement.changed(session, update.toolCallId, news, this.getSnapshot().servers);
  }

  #heard(event: SidecarEvent): void {
    if (event.type === 'traffic') this.#traffic.emit(event.record);
    else if (event.type === 'silent') this.#store.patch({ silent: event.calls });
    else if (event.type === 'app-call') this.#shownAs.set(event.call.id, this.#started(event.call));
    else if (event.type === 'server') {
      const known = new Map(this.getSnapshot().servers.map((server) => [server.name, server]));
      known.set(event.server.name, event.server);
      this.#store.patch({ servers: this.#names.flatMap((name) => known.get(name) ?? []) });
    } else if (event.type === 'app-end') {
      const end =
        'result' in event
          ? ({ status: 'done', result: event.result } as const)
          : ({ status: 'cancelled', reason: event.cancelled } as const);
      const id = this.#shownAs.get(event.id) ?? event.id;
      // A failure may be only this page's. The gateway's record then has the true outcome.
      const failed = !('result' in event) || event.result.isError;
      if (!(failed && this.#calls.get(id)?.byGateway)) this.#calls.change(id, end);
      this.#shownAs.delete(event.id);
      this.#launches.delete(event.id);
    }
  }

  #started(start: AppCallStart): string {
    const launch = this.#launches.get(start.id);
    const recorded = this.#calls.all.findLast(({ id, recordId = id }) => recordId === start.id);
    if (recorded) return recorded.id;
    if (!launch && this.#client) {
      return this.#placement.start(start, sessionsFor(this.#client, start.sessionId));
    }
    const { id, server, tool, resourceUri, arguments: input } = start;
    const state = launch?.session?.getSnapshot();
    const place = { sessionId: state?.id, position: state?.timeline.length ?? 0 };
    this.#calls.put({
      id,
      server,
      tool,
      resourceUri,
      arguments: input,
      status: 'running',
      ...place,
    });
    launch?.started();
    return id;
  }
}
