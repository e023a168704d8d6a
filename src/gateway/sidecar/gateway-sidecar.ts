import { InMemoryTransport } from '@modelcontextprotocol/client';
import type { Transport } from '@modelcontextprotocol/client';
import { AgentServer } from '../../mcp/agent-server.js';
import { resourceUriOf } from '../../mcp/app-metadata.js';
import type { ServerInfo } from '../../mcp/protocol.js';
import { CallForwarder } from '../../mcp/proxy/calls.js';
import type { ServerState, SidecarEvent } from '../../mcp/types.js';
import type { Elicit } from '../../mcp/upstream/mcp-client.js';
import { Upstream } from '../../mcp/upstream/upstream.js';
import type { McpCallContext, McpOutcome, McpRequest } from '../../transport/mcp.js';
import type { Relay } from '../mcp-types.js';
import { ServerMemory } from '../relay/server-memory.js';

interface Server {
  readonly upstream: Upstream;
  readonly memory: ServerMemory;
  state: ServerState;
  info?: ServerInfo;
}

const ignore = (): void => undefined;

/** The Worker's proxy, run in the gateway for the servers of its config. Each connects on first use. */
export class GatewaySidecar {
  readonly #relay: () => Relay;
  readonly #elicit: (server: string) => Elicit;
  readonly #servers = new Map<string, Server>();

  /** `elicit` takes the questions that a server does not tie to a call. */
  constructor(relay: () => Relay, elicit: (server: string) => Elicit) {
    this.#relay = relay;
    this.#elicit = elicit;
  }

  /** False if the server is up and has no such tool, which can then only be a live App's. */
  mayHaveTool(server: string, tool: unknown): Promise<boolean> {
    return this.#server(server)
      .upstream.tool(tool)
      .then(Boolean, () => true);
  }

  /** Whether the server is up, and lists this tool with no App. */
  hasPlainTool(server: string, name: unknown): boolean {
    const { status, tools } = this.#server(server).state;
    const tool = tools.find((one) => one.name === name);
    return status === 'ready' && tool !== undefined && resourceUriOf(tool) === undefined;
  }

  /** Answers the agent. `emit` gets the start and the end of each App that this request shows. */
  async handle(
    request: McpRequest,
    context: McpCallContext,
    emit: (event: SidecarEvent) => void = ignore,
  ): Promise<McpOutcome> {
    const server = this.#server(request.serverId);
    if (request.method !== 'tools/call') await server.upstream.start();
    const calls = new CallForwarder(emit);
    return new AgentServer({
      find: () => server,
      forward: (asked, signal, onprogress) =>
        calls.forward(server.upstream, asked, { signal, onprogress }),
    }).handle(request, context);
  }

  async close(): Promise<void> {
    for (const { memory } of this.#servers.values()) memory.end();
    await Promise.all([...this.#servers.values()].map(({ upstream }) => upstream.close()));
  }

  #server(name: string): Server {
    const known = this.#servers.get(name);
    if (known) return known;
    const memory = new ServerMemory(name);
    const upstream = new Upstream(name, {
      startListing: () => memory.startListing(),
      source: () => this.#connect(name),
      showsApps: false,
      state: (state, info) => void Object.assign(server, { state, info }),
      elicit: this.#elicit(name),
      // The relay gives the server its roots, and logs what is wrong with its tools.
      roots: () => [],
      warn: ignore,
      changed: ignore,
    });
    const server: Server = { upstream, memory, state: { name, status: 'connecting', tools: [] } };
    this.#servers.set(name, server);
    return server;
  }

  async #connect(name: string): Promise<Transport> {
    const [ours, theirs] = InMemoryTransport.createLinkedPair();
    await this.#relay().server(name).connect(theirs);
    return ours;
  }
}
