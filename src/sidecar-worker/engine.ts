import '../transport/jitless.js';
import type { Transport } from '@modelcontextprotocol/client';
import { transfer } from 'comlink';
import { connectPeer, ignore, type PortPeer } from './bridge/peer.js';
import { serveView } from './bridge/serve-view.js';
import type { EngineApi, EngineSource, FacadeApi } from './engine-api.js';
import { PortTransport } from './port-transport.js';
import { pageSignIn, relayedSignIn } from './sign-ins.js';
import { mayUseOAuth } from '../mcp/oauth/authorization.js';
import { settle, unwrap, type Progress } from '../mcp/protocol.js';
import { AppRequests } from '../mcp/proxy/app-requests.js';
import { CallForwarder } from '../mcp/proxy/calls.js';
import type { SidecarOptions } from '../mcp/types.js';
import { unknownServer } from '../mcp/upstream/problems.js';
import { RelayClient } from '../mcp/upstream/relay-client.js';
import { Upstream, type UpstreamHost } from '../mcp/upstream/upstream.js';

/**
 * Runs the proxy and the App bridges for the facade at the other end of `port`.
 * Resolves when the facade has closed and the servers have been told.
 */
export function serveEngine(
  port: MessagePort,
  WebSocket?: SidecarOptions['WebSocket'],
): Promise<void> {
  return new Promise((done) => new Engine(port, WebSocket, done));
}

class Engine {
  readonly #facade: PortPeer<FacadeApi>;
  readonly #relay: RelayClient;
  readonly #servers = new Map<string, Upstream>();
  readonly #calls = new CallForwarder((event) => this.#tell('event', event));
  readonly #apps = new AppRequests((name) => this.#server(name));
  #tracing = false;

  constructor(port: MessagePort, WebSocket: SidecarOptions['WebSocket'], done: () => void) {
    this.#facade = connectPeer<EngineApi, FacadeApi>(port, this.#api(), () => {
      void this.#close().then(done);
    });
    const locate = async (): Promise<never> => unwrap(await this.#facade.ask('relay', undefined));
    this.#relay = new RelayClient(locate, WebSocket);
  }

  #api(): EngineApi {
    return {
      add: ({ name, source }) => this.#add(name, source),
      remove: (name) => void this.#remove(name),
      reconnect: async (name) => this.#servers.get(name)?.start(),
      signIn: ({ server, command }) => settle(() => this.#server(server).signIn(command)),
      forward: ({ ticket, request }, signal) => {
        const onprogress = (progress: Progress): void =>
          this.#tell('progress', { ticket, progress });
        return settle(() =>
          this.#calls.forward(this.#server(request.serverId), request, { signal, onprogress }),
        );
      },
      template: ({ server, uri, maxBytes }) =>
        settle(() => this.#server(server).templates.get(uri, maxBytes)),
      launch: (call, signal) =>
        settle(() => this.#calls.launch(this.#server(call.server), call, signal)),
      appRequest: (request, signal) => settle(() => this.#apps.request(request, { signal })),
      openView: ({ server, appPort, hostPort, callId }) =>
        serveView(
          this.#apps.backend(server, callId, this.#tracer('app', server)),
          appPort,
          hostPort,
        ),
      exchanges: () => this.#apps.exchanges(),
      dropRelay: () => this.#relay.drop(),
      trace: (on) => void (this.#tracing = on),
    };
  }

  #add(name: string, source: EngineSource): Promise<void> {
    void this.#remove(name);
    const warn = (message: string): void =>
      console.warn(`acp-elements: MCP server “${name}”: ${message}`);
    const upstream = new Upstream(name, {
      ...this.#reach(name, source, warn),
      // Outside a browser no view will ask for them, and a gateway has an engine for each AG-UI thread.
      showsApps: 'location' in globalThis,
      roots: () => this.#facade.ask('roots', undefined),
      warn,
      state: (state, info) => this.#tell('state', { state, info }),
      changed: (list) => {
        this.#tell('changed', { server: name, list });
        this.#apps.changed(name, list);
      },
      notified: (method, params) => this.#tell('notified', { server: name, method, params }),
      elicit: (params, signal) => this.#facade.ask('elicit', { server: name, params }, signal),
      trace: this.#tracer('mcp', name),
    });
    this.#servers.set(name, upstream);
    return upstream.start();
  }

  #reach(
    server: string,
    source: EngineSource,
    warn: UpstreamHost['warn'],
  ): Pick<UpstreamHost, 'source' | 'signIn'> {
    if (typeof source === 'string') {
      const open = (): Promise<Transport> => this.#open(server, source);
      return { source: open, signIn: source === 'relay' ? relayedSignIn(server, open) : undefined };
    }
    if (!mayUseOAuth(source)) return { source };
    const stored = {
      load: () => this.#facade.ask('loadSignIn', server),
      save: (text: string) => this.#facade.ask('saveSignIn', { server, text }),
    };
    const { authorization, control } = pageSignIn(server, source, stored, warn);
    return { source: { ...source, authorization }, signIn: control };
  }

  async #remove(name: string): Promise<void> {
    const upstream = this.#servers.get(name);
    this.#servers.delete(name);
    await upstream?.close();
  }

  async #open(server: string, source: 'relay' | 'in-page'): Promise<Transport> {
    if (source === 'relay') return this.#relay.open(server);
    const { port1, port2: port } = new MessageChannel();
    unwrap(await this.#facade.ask('connect', transfer({ server, port }, [port])));
    return new PortTransport(port1);
  }

  #server(name: string): Upstream {
    const upstream = this.#servers.get(name);
    if (!upstream) throw unknownServer(name, [...this.#servers.keys()]);
    return upstream;
  }

  #tracer(channel: 'mcp' | 'app', server: string): (way: 'in' | 'out', message: unknown) => void {
    return (direction, message) => {
      if (!this.#tracing) return;
      this.#tell('event', { type: 'traffic', record: { channel, server, direction, message } });
    };
  }

  #tell<Name extends keyof FacadeApi>(name: Name, argument: Parameters<FacadeApi[Name]>[0]): void {
    this.#facade.ask(name, argument).catch(ignore);
  }

  async #close(): Promise<void> {
    this.#calls.close();
    await Promise.all([...this.#servers.keys()].map((name) => this.#remove(name)));
    this.#relay.close();
  }
}
