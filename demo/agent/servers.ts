// An ordinary MCP client of the servers that a session was given. It knows nothing of Apps.
import type { McpServer } from '@agentclientprotocol/sdk';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { CallToolResult, Tool } from '@modelcontextprotocol/sdk/types.js';

const CALL_TIMEOUT_MS = 300_000;

const toRecord = (pairs: { name: string; value: string }[]): Record<string, string> =>
  Object.fromEntries(pairs.map(({ name, value }) => [name, value]));

function transportFor(server: McpServer): Transport {
  if ('command' in server) {
    const { command, args, env } = server;
    return new StdioClientTransport({ command, args, env: toRecord(env) });
  }
  const requestInit = { headers: toRecord(server.headers) };
  return new StreamableHTTPClientTransport(new URL(server.url), { requestInit });
}

export class Servers {
  #declared: readonly McpServer[] = [];
  readonly #clients = new Map<string, Promise<Client>>();

  get names(): string[] {
    return this.#declared.map(({ name }) => name);
  }

  /** Replaces the servers. Each is connected on first use. */
  declare(servers: readonly McpServer[]): void {
    for (const client of this.#clients.values()) client.then((c) => c.close()).catch(() => {});
    this.#clients.clear();
    this.#declared = servers;
  }

  async tools(server: string, signal: AbortSignal): Promise<Tool[]> {
    const client = await this.#client(server);
    const tools: Tool[] = [];
    let cursor: string | undefined;
    do {
      const page = await client.listTools({ cursor }, { signal: AbortSignal.any([signal]) });
      tools.push(...page.tools);
      cursor = page.nextCursor;
    } while (cursor);
    return tools;
  }

  /** The first server that has this tool. One that does not answer has none. */
  async find(tool: string, signal: AbortSignal): Promise<string | undefined> {
    const owners = this.names.map(async (server) => {
      const tools = await this.tools(server, signal);
      return tools.some(({ name }) => name === tool) ? server : Promise.reject();
    });
    return Promise.any(owners).catch(() => undefined);
  }

  async call(
    server: string,
    params: { name: string; arguments: Record<string, unknown> },
    signal: AbortSignal,
  ): Promise<CallToolResult> {
    const client = await this.#client(server);
    const result = await client.callTool(params, undefined, {
      // The SDK never removes its listener, so each request gets a signal of its own.
      signal: AbortSignal.any([signal]),
      timeout: CALL_TIMEOUT_MS,
      resetTimeoutOnProgress: true,
      onprogress: () => {},
    });
    return result as CallToolResult;
  }

  #client(name: string): Promise<Client> {
    const client = this.#clients.get(name) ?? this.#connect(name);
    this.#clients.set(name, client);
    client.catch(() => this.#clients.delete(name));
    return client;
  }

  async #connect(name: string): Promise<Client> {
    const server = this.#declared.find((declared) => declared.name === name);
    if (!server) {
      throw new Error(
        `No MCP server is named "${name}". I have: ${this.names.join(', ') || 'none'}.`,
      );
    }
    const client = new Client({ name: 'demo', version: '1.0.0' });
    await client.connect(transportFor(server));
    return client;
  }
}
