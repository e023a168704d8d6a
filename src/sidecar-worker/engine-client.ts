import type { ElicitRequest } from '@modelcontextprotocol/client';
import { transfer } from 'comlink';
import type { McpRequest } from '../transport/mcp.js';
import { messageOf, ProblemError } from '../transport/problem.js';
import { connectPeer, ignore, type PortPeer } from './bridge/peer.js';
import type { EngineApi, EngineSource, FacadeApi } from './engine-api.js';
import { startEngine } from './launcher.js';
import { PortTransport } from './port-transport.js';
import { SignInStorage } from './sign-in-storage.js';
import type { AgentServer } from '../mcp/agent-server.js';
import type { SignInAnswer, SignInCommand } from '../mcp/oauth/types.js';
import { NO_ANSWER, settle, unwrap } from '../mcp/protocol.js';
import type { Json, Progress, ServerInfo } from '../mcp/protocol.js';
import type * as api from '../mcp/types.js';

/** Where a server's notifications go. */
type Agent = Pick<AgentServer, 'changed' | 'notified'>;
type OnState = (state: api.ServerState, info?: ServerInfo) => void;

interface Server {
  readonly source: api.ServerSource;
  readonly onState: OnState;
  /** An in-page server's end of its connection. */
  transport?: PortTransport;
}

/** Starts the engine and connects to it. */
export async function connectEngine(
  options: api.SidecarOptions,
  agent: Agent,
): Promise<EngineClient> {
  const { port, stop } = await startEngine(options);
  return new EngineClient(port, stop, options, agent);
}

/** The page's end of the engine: its calls as plain methods, and the answers to what it asks back. */
export class EngineClient {
  readonly #peer: PortPeer<EngineApi>;
  readonly #servers = new Map<string, Server>();
  readonly #progress = new Map<number, (progress: Progress) => void>();
  readonly #signIns: SignInStorage;
  #lastTicket = 0;

  constructor(port: MessagePort, stop: () => void, options: api.SidecarOptions, agent: Agent) {
    this.#signIns = new SignInStorage(() => options.signInScope?.());
    const facade: FacadeApi = {
      state: ({ state, info }) => this.#servers.get(state.name)?.onState(state, info),
      changed: ({ server, list }) => agent.changed(server, list),
      notified: ({ server, method, params }) => agent.notified(server, method, params),
      progress: ({ ticket, progress }) => this.#progress.get(ticket)?.(progress),
      event: (event) => options.onEvent(event),
      roots: () => options.roots?.() ?? [],
      loadSignIn: (server) => this.#signIns.load(server),
      saveSignIn: ({ server, text }) => this.#signIns.save(server, text),
      relay: () => settle(() => options.relay?.()),
      connect: ({ server, port }) => settle(() => this.#connect(server, port)),
      elicit: async ({ server, params }, signal) => {
        const asking = options.elicit?.(server, params as ElicitRequest['params'], signal);
        return (await asking?.catch(ignore)) ?? NO_ANSWER;
      },
    };
    this.#peer = connectPeer<FacadeApi, EngineApi>(port, facade, stop);
  }

  add(name: string, source: api.ServerSource, onState: OnState): Promise<void> {
    this.#servers.set(name, { source, onState });
    return this.#peer.ask('add', { name, source: describe(source) });
  }

  remove(name: string): void {
    void this.#servers.get(name)?.transport?.close();
    this.#servers.delete(name);
    this.#peer.ask('remove', name).catch(ignore);
  }

  reconnect(name: string): Promise<void> {
    return this.#peer.ask('reconnect', name);
  }

  async signIn(server: string, command: SignInCommand): Promise<SignInAnswer> {
    return unwrap(await this.#peer.ask('signIn', { server, command }));
  }

  async forward(
    request: McpRequest,
    signal: AbortSignal,
    onprogress: (progress: Progress) => void,
  ): Promise<Json> {
    const ticket = ++this.#lastTicket;
    this.#progress.set(ticket, onprogress);
    try {
      return unwrap(await this.#peer.ask('forward', { ticket, request }, signal));
    } finally {
      this.#progress.delete(ticket);
    }
  }

  async template(server: string, uri: string, maxBytes?: number): Promise<api.AppTemplate> {
    return unwrap(await this.#peer.ask('template', { server, uri, maxBytes }));
  }

  async launch(...[call, signal]: Parameters<api.Sidecar['launch']>): Promise<void> {
    unwrap(await this.#peer.ask('launch', plain(call), signal));
  }

  async appRequest(
    ...[server, method, params, signal, callId]: Parameters<api.Sidecar['appRequest']>
  ): Promise<unknown> {
    const request = plain({ callId, server, method, params });
    return unwrap(await this.#peer.ask('appRequest', request, signal));
  }

  openView(
    ...[server, appPort, hostPort, callId]: Parameters<api.Sidecar['openView']>
  ): Promise<void> {
    const view = { server, appPort, hostPort, callId };
    return this.#peer.ask('openView', transfer(view, [appPort, hostPort]));
  }

  exchanges(): Promise<api.Exchange[]> {
    return this.#peer.ask('exchanges', undefined);
  }

  /** Drops what belongs to the user before. */
  reset(): void {
    this.#signIns.clear();
    this.#peer.ask('dropRelay', undefined).catch(ignore);
  }

  trace(on: boolean): void {
    this.#peer.ask('trace', on).catch(ignore);
  }

  close(): void {
    for (const { transport } of this.#servers.values()) void transport?.close();
    this.#peer.close();
  }

  async #connect(name: string, port: MessagePort): Promise<void> {
    const transport = new PortTransport(port);
    const server = this.#servers.get(name);
    if (!server) return transport.close();
    // An `McpServer` takes one connection at a time.
    void server.transport?.close();
    server.transport = transport;
    try {
      const source = server.source as api.InPageServer | (() => api.InPageServer);
      await (typeof source === 'function' ? await source() : source).connect(transport);
    } catch (error) {
      void transport.close();
      throw new ProblemError({
        code: 'server-failed',
        message: `The page’s MCP server “${name}” did not start: ${messageOf(error)}`,
        remedy: 'If several elements share it, give a function that makes a server for each.',
      });
    }
  }
}

/** A framework's reactive proxies cannot be posted. */
const plain = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value)) as Value;

function describe(source: api.ServerSource): EngineSource {
  if (source === 'relay') return source;
  return typeof source === 'function' || 'connect' in source ? 'in-page' : plain(source);
}
