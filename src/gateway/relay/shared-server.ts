import type { Transport } from '@modelcontextprotocol/client';
import * as mcp from '../../mcp/protocol.js';
import type { Json, Progress } from '../../mcp/protocol.js';
import { Connection } from '../../mcp/upstream/connection.js';
import { httpTransport } from '../../mcp/upstream/http.js';
import { Rpc, SERVER_GONE } from '../../mcp/upstream/rpc.js';
import type { ProblemError } from '../../transport/problem.js';
import type { McpServerConfig, RelayOptions } from '../mcp-types.js';
import { gatewayStopped, tooLarge } from '../problems.js';
import { ProcessTransport } from './process-transport.js';

/**
 * One configured server, for clients that come and go. The gateway shakes hands with it once and
 * numbers its requests, so a reloaded page finds the server as it left it.
 */
export class SharedServer {
  readonly #name: string;
  readonly #config: McpServerConfig;
  readonly #options: RelayOptions;
  /** Those that have shaken hands, oldest first. */
  readonly #clients = new Set<Rpc>();
  #connection: Connection | undefined;
  #ready: Promise<Connection> | undefined;
  /** The end of every connection before the current one. */
  #retired: Promise<unknown> | undefined;
  #closed = false;

  constructor(name: string, config: McpServerConfig, options: RelayOptions) {
    this.#name = name;
    this.#config = config;
    this.#options = options;
  }

  /** When the client goes, its requests are cancelled. */
  serve(transport: Transport): void {
    const client: Rpc = new Rpc(transport, {
      request: async (method, params, signal) => {
        const connection = await this.#connect();
        signal.throwIfAborted();
        if (method === 'initialize') return this.#welcome(client, connection, params);
        if (method === 'server/discover') throw mcp.unknownMethod(method);
        return this.#forward(client, connection, { method, params, signal });
      },
      closed: () => this.#clients.delete(client),
    });
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([this.#retired, this.#connection?.close(gatewayStopped())]);
  }

  #welcome(client: Rpc, { info }: Connection, { protocolVersion: wanted }: Json): Json {
    this.#clients.add(client);
    return {
      ...info,
      protocolVersion: mcp.legacyVersion(wanted),
      serverInfo: info.serverInfo ?? { name: this.#name, version: '' },
    };
  }

  async #forward(
    client: Rpc,
    connection: Connection,
    { method, params, signal }: { method: string; params: Json; signal: AbortSignal },
  ): Promise<Json> {
    const { progressToken } = mcp.asJson(params._meta);
    const onprogress = (progress: Progress): void =>
      void client.notify(mcp.PROGRESS, { ...progress, progressToken });
    const result = await connection.request(method, params, {
      signal,
      onprogress: progressToken === undefined ? undefined : onprogress,
      elicit: (asked, signal) => client.request(mcp.ELICIT, asked, { signal }),
    });
    // A process's lines are measured as they are read.
    const limit = this.#options.maxMessageBytes;
    if ('url' in this.#config && Buffer.byteLength(JSON.stringify(result)) > limit) {
      throw tooLarge(limit);
    }
    return result;
  }

  #connect(): Promise<Connection> {
    if (this.#closed) throw gatewayStopped();
    return (this.#ready ??= this.#open().catch((error: ProblemError) => {
      this.#lost(error);
      throw error;
    }));
  }

  async #open(): Promise<Connection> {
    const config = this.#config;
    const transport =
      'url' in config
        ? httpTransport(config)
        : new ProcessTransport(this.#name, config, this.#options);
    const connection = new Connection(this.#name, transport, {
      changed: (list) => {
        for (const client of this.#clients) void client.notify(mcp.changeMethod(list));
      },
      elicit: async (params, signal) =>
        (await [...this.#clients].at(-1)?.request(mcp.ELICIT, params, { signal })) ?? mcp.NO_ANSWER,
      closed: (reason) => this.#lost(reason),
    });
    this.#connection = connection;
    await connection.open();
    this.#options.log.info({ server: this.#name }, 'MCP server connected');
    return connection;
  }

  #lost({ problem }: ProblemError): void {
    this.#retired = Promise.all([this.#retired, this.#connection?.close()]).then(() => undefined);
    this.#ready = this.#connection = undefined;
    if (!this.#closed) this.#options.log.warn({ server: this.#name, problem }, 'MCP server failed');
    for (const client of this.#clients) {
      void client.notify(SERVER_GONE, { ...problem });
      void client.close();
    }
  }
}
