import { randomId } from '../transport/id.js';
import type { McpHandler } from '../transport/mcp.js';
import { messageOf, ProblemError } from '../transport/problem.js';
import { callIdOf, GIVEN_UP } from '../transport/saved.js';
import { AgentServer, type Upstreams } from '../mcp/agent-server.js';
import { CallWatch } from './call-watch.js';
import type { EngineClient } from './engine-client.js';
import { SIGN_IN_REQUIRED, type SignInAnswer } from '../mcp/oauth/types.js';
import { LISTS, toolError, withMeta, type Json, type ServerInfo } from '../mcp/protocol.js';
import type * as api from '../mcp/types.js';
import type { ServerSource, ServerState, Sidecar, SidecarOptions } from '../mcp/types.js';

/** How long a slow server holds up a new session. It joins later, with a list change. */
const PATIENCE_MS = 15_000;

interface Entry {
  readonly source: ServerSource;
  state: ServerState;
  info?: ServerInfo;
  /** Whether the engine has this entry, rather than none or an earlier one of the same name. */
  added: boolean;
  started?: Promise<void>;
}

/** Makes the proxy between an agent and its MCP servers. It loads nothing until it has a server. */
export function createSidecar(options: SidecarOptions): Sidecar {
  return new Facade(options);
}

class Facade implements Sidecar {
  readonly #options: SidecarOptions;
  readonly #servers = new Map<string, Entry>();
  readonly #agent = new AgentServer({
    find: (name) => this.#servers.get(name),
    forward: (...call) => this.#forward(...call),
  });
  readonly #watch = new CallWatch((calls) => this.#options.onEvent({ type: 'silent', calls }));
  #engineClient: Promise<EngineClient> | undefined;
  #tracing = false;
  #closed = false;

  constructor(options: SidecarOptions) {
    this.#options = options;
  }

  readonly handle: McpHandler = (request, context) => this.#agent.handle(request, context);

  async setServers(servers: Record<string, ServerSource>): Promise<void> {
    if (this.#closed) return;
    const wanted = new Map(Object.entries(servers));
    for (const [name, { source }] of this.#servers) {
      if (same(source, wanted.get(name))) continue;
      this.#servers.delete(name);
      this.#ifLoaded((loaded) => loaded.remove(name));
      for (const list of LISTS) this.#agent.changed(name, list);
    }
    for (const [name, source] of wanted) {
      const entry = this.#servers.get(name);
      if (!entry) this.#add(name, source);
      // The set is given again when the gateway has named its user, which is the moment to try its
      // relay, and that user's sign-ins.
      else if (waitsForGateway(entry.state)) {
        entry.started = patiently(this.reconnect(name));
      }
    }
    await Promise.all([...this.#servers.values()].map(({ started }) => started));
  }

  async reconnect(server: string): Promise<void> {
    const entry = this.#servers.get(server);
    if (entry?.added) await (await this.#engine()).reconnect(server);
    else if (entry) await this.#add(server, entry.source).started;
  }

  async signIn(...command: Parameters<Sidecar['signIn']>): Promise<SignInAnswer> {
    return (await this.#engine()).signIn(...command);
  }

  setLocalTools(server: string, tools: readonly api.LocalTool[]): void {
    this.#agent.setLocalTools(server, tools);
  }

  async template(server: string, uri: string, maxBytes?: number): Promise<api.AppTemplate> {
    return (await this.#engine()).template(server, uri, maxBytes);
  }

  async launch(...[call, signal]: Parameters<Sidecar['launch']>): Promise<void> {
    const engine = await this.#engine();
    const { id, server, tool } = call;
    return this.#watch.run({ id, server, tool }, signal, (either) => engine.launch(call, either));
  }

  cancel(id: string): void {
    this.#watch.cancel(id);
  }

  setSilenceLimit(ms: number | undefined): void {
    this.#watch.setLimit(ms);
  }

  async appRequest(...request: Parameters<Sidecar['appRequest']>): Promise<unknown> {
    return (await this.#engine()).appRequest(...request);
  }

  async openView(...view: Parameters<Sidecar['openView']>): Promise<void> {
    return (await this.#engine()).openView(...view);
  }

  async exchanges(): Promise<api.Exchange[]> {
    return (await this.#engineClient)?.exchanges() ?? [];
  }

  reset(): void {
    void this.setServers({});
    this.#ifLoaded((loaded) => loaded.reset());
  }

  trace(on: boolean): void {
    this.#tracing = on;
    this.#ifLoaded((loaded) => loaded.trace(on));
  }

  close(): void {
    this.#closed = true;
    this.#servers.clear();
    this.#agent.close();
    this.#watch.close();
    this.#ifLoaded((loaded) => loaded.close());
    this.#engineClient = undefined;
  }

  async #forward(...[request, signal, report]: Parameters<Upstreams['forward']>): Promise<Json> {
    const engine = await this.#engine();
    if (request.method !== 'tools/call') return engine.forward(request, signal, report);
    const call = {
      id: randomId(),
      server: request.serverId,
      tool: String(request.params?.name),
      sessionId: request.sessionId ?? undefined,
    };
    return this.#watch.run(call, signal, async (either) => {
      try {
        return await engine.forward(request, either, (progress) => {
          this.#watch.heard(call.id);
          report(progress);
        });
      } catch (error) {
        if (!either.aborted || signal.aborted) throw error;
        const result = toolError(
          `The user cancelled this call, because the server “${call.server}” had gone silent. It may have run.`,
        );
        return callIdOf(request.params) ? withMeta(result, { [GIVEN_UP]: true }) : result;
      }
    });
  }

  /** The caller's options, with the signs of life passed to the watch. */
  #engineOptions(): SidecarOptions {
    const { elicit, onEvent } = this.#options;
    return {
      ...this.#options,
      onEvent: (event) =>
        event.type === 'progress' ? this.#watch.heard(event.id) : onEvent(event),
      elicit:
        elicit && ((server, ...rest) => this.#watch.whileAsking(server, elicit(server, ...rest))),
    };
  }

  #add(name: string, source: ServerSource): Entry {
    const entry: Entry = { source, state: { name, status: 'connecting', tools: [] }, added: false };
    const current = (): boolean => this.#servers.get(name) === entry;
    const start = async (): Promise<void> => {
      try {
        const engine = this.#engine();
        // Not before the caller of `setServers` has gone on: it may not be ready for events.
        queueMicrotask(() => current() && this.#update(entry.state));
        const loaded = await engine;
        if (!current()) return;
        entry.added = true;
        await loaded.add(name, source, (state, info) => current() && this.#update(state, info));
      } catch (error) {
        const { problem } = error as ProblemError;
        if (current()) this.#update({ ...entry.state, status: 'failed', problem });
      }
    };
    this.#servers.set(name, entry);
    entry.started = patiently(start());
    return entry;
  }

  #update(state: ServerState, info?: ServerInfo): void {
    Object.assign(this.#servers.get(state.name)!, { state, info });
    this.#watch.setSigningIn(state.name, !!state.signIn?.waiting);
    this.#options.onEvent({ type: 'server', server: state });
  }

  #ifLoaded(use: (loaded: EngineClient) => void): void {
    // A failure to load is reported as each server's problem.
    this.#engineClient?.then(use, () => undefined);
  }

  #engine(): Promise<EngineClient> {
    if (this.#closed) return Promise.reject(new Error('The sidecar is closed.'));
    return (this.#engineClient ??= import('./engine-client.js')
      .then(async ({ connectEngine }) => {
        const loaded = await connectEngine(this.#engineOptions(), this.#agent);
        loaded.trace(this.#tracing);
        return loaded;
      })
      .catch((error: unknown) => {
        this.#engineClient = undefined;
        throw new ProblemError({
          code: 'sidecar-failed',
          message: 'The code that connects MCP servers did not load.',
          remedy: 'Check the network and the page’s script-src policy, then reload the page.',
          detail: messageOf(error),
        });
      }));
  }
}

const waitsForGateway = ({ problem }: ServerState): boolean =>
  !!problem && (problem.code.startsWith('relay-') || problem.code === SIGN_IN_REQUIRED);

function patiently(work: Promise<void>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, PATIENCE_MS);
    const done = (): void => resolve(clearTimeout(timer));
    work.then(done, done);
  });
}

function same(a: ServerSource, b: ServerSource | undefined): boolean {
  const key = (source: ServerSource | undefined): unknown =>
    typeof source === 'object' && !('connect' in source)
      ? JSON.stringify([source.url, Object.entries(source.headers ?? {}).sort(), source.oauth])
      : source;
  return key(a) === key(b);
}
