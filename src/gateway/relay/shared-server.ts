import { SIGN_IN_METHOD, SIGN_IN_REQUIRED } from '../../mcp/oauth/types.js';
import * as mcp from '../../mcp/protocol.js';
import type { Json, Progress } from '../../mcp/protocol.js';
import { McpClient, type RequestOptions } from '../../mcp/upstream/mcp-client.js';
import { RELAY_CAPABILITY } from '../../mcp/upstream/questions.js';
import type { Message } from '../../transport/json-rpc.js';
import { Peer, type Incoming } from '../../transport/peer.js';
import type { ProblemError } from '../../transport/problem.js';
import { callIdOf } from '../../transport/saved.js';
import type { McpServerConfig, RelayOptions, ServerSignIn } from '../mcp-types.js';
import { gatewayStopped } from '../problems.js';
import { Quota } from '../quota.js';
import { toServerRequest } from './judged.js';
import { isRepeatable, KeptCalls } from './kept-calls.js';
import { ProcessTransport } from './process-transport.js';
import { ServerMemory } from './server-memory.js';
import { isCountedCopy, sendOnce } from './single-run.js';

const LOG_LINES_PER_MINUTE = 100;

export interface ClientEnd {
  send(message: Message): unknown;
  close(): void;
}

/** Closing it cancels the client's requests. */
export type ServerEnd = Pick<Peer, 'receive' | 'close'>;

/**
 * One configured server, for clients that come and go. The gateway initializes it once and
 * numbers its requests, so a reloaded page finds the server as it left it.
 */
export class SharedServer {
  /** Whether any client has made a request of it. */
  used = false;
  /** How many tool calls of agents are running, which go on without their client. */
  agentCalls = 0;
  readonly #name: string;
  readonly #config: McpServerConfig;
  readonly #options: RelayOptions;
  readonly #signIn: ServerSignIn | undefined;
  /** Those that have sent `initialize`, oldest first. */
  readonly #clients = new Map<Peer, ClientEnd>();
  readonly #kept = new KeptCalls();
  readonly #memory: ServerMemory;
  readonly #logQuota = new Quota(LOG_LINES_PER_MINUTE);
  #connection: McpClient | undefined;
  #ready: Promise<McpClient> | undefined;
  /** Resolves when all earlier connections have closed. */
  #retired: Promise<unknown> | undefined;
  #closed = false;

  constructor(name: string, config: McpServerConfig, options: RelayOptions) {
    this.#name = name;
    this.#config = config;
    this.#options = options;
    this.#memory = new ServerMemory(name);
    this.#signIn = 'url' in config ? options.signIn?.(name, config) : undefined;
  }

  serve(end: ClientEnd): ServerEnd {
    const client: Peer = new Peer({
      dialect: 'mcp',
      send: end.send,
      request: (incoming) => {
        const serve = (): Promise<unknown> => this.#answer(client, end, incoming);
        const counting = isCountedCopy(incoming.params) ? undefined : this.#options.counting;
        return counting ? counting(incoming.params, serve) : serve();
      },
    });
    return {
      receive: (received) => client.receive(received),
      close: (reason) => {
        this.#clients.delete(client);
        client.close(reason);
      },
    };
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#memory.end();
    await Promise.all([this.#retired, this.#connection?.close(gatewayStopped())]);
  }

  async #answer(client: Peer, end: ClientEnd, incoming: Incoming): Promise<unknown> {
    const { method, params, signal } = incoming;
    if (method === 'ping') return {};
    if (method === 'server/discover') throw mcp.unknownMethod(method);
    if (method === SIGN_IN_METHOD) return this.#runSignIn(params);
    this.used = true;
    const connection = await this.#connect();
    if (method !== 'initialize') return this.#forward(connection, client, incoming);
    await this.#options.judge?.(toServerRequest(connection, this.#memory, client, incoming));
    signal.throwIfAborted();
    this.#clients.set(client, end);
    return this.#describe(connection, params);
  }

  async #runSignIn(command: Json): Promise<object> {
    // The server's session is the last account's, and ending it takes that account's token.
    if (command.action === 'sign-out' && this.#signIn) await this.#connection?.close();
    return (await this.#signIn?.command(command)) ?? {};
  }

  #forward(connection: McpClient, client: Peer, incoming: Incoming): Promise<Json> {
    const { method, params, signal } = incoming;
    const { progressToken } = mcp.asJson(params._meta);
    const onprogress = (progress: Progress): void =>
      client.notify(mcp.PROGRESS, { ...progress, progressToken });
    const caller: RequestOptions = {
      signal,
      onprogress: progressToken === undefined ? undefined : onprogress,
      elicit: (asked, signal) => client.request(mcp.ELICIT, asked, signal),
      sample: (asked, signal) => client.request(mcp.SAMPLE, asked, signal),
    };
    const send = async (sent: Json, options: RequestOptions): Promise<Json> => {
      const judged = { ...incoming, params: sent, signal: options.signal ?? signal };
      await this.#options.judge?.(toServerRequest(connection, this.#memory, client, judged));
      judged.signal.throwIfAborted();
      return connection.request(method, sent, options);
    };
    if (callIdOf(params) !== undefined) {
      return sendOnce(params, caller, (sent, options) => {
        this.agentCalls++;
        return send(sent, options).finally(() => this.agentCalls--);
      });
    }
    return isRepeatable(method, params)
      ? this.#kept.call(params, caller, () => !this.#clients.has(client), send)
      : send(params, caller);
  }

  #describe({ info }: McpClient, { protocolVersion: wanted }: Json): Json {
    return {
      ...info,
      capabilities: {
        ...info.capabilities,
        experimental: { [RELAY_CAPABILITY]: { epoch: this.#kept.epoch } },
      },
      protocolVersion: mcp.legacyVersion(wanted),
      serverInfo: info.serverInfo ?? { name: this.#name, version: '' },
    };
  }

  #connect(): Promise<McpClient> {
    if (this.#closed) throw gatewayStopped();
    return (this.#ready ??= this.#open().catch((error: ProblemError) => {
      this.#lost(error);
      throw error;
    }));
  }

  async #open(): Promise<McpClient> {
    const config = this.#config;
    const { maxMessageBytes, roots } = this.#options;
    const source =
      'url' in config
        ? { ...config, maxMessageBytes, authorization: this.#signIn?.authorization }
        : () => new ProcessTransport(this.#name, config, this.#options);
    const connection = new McpClient(this.#name, source, {
      changed: (list) => {
        for (const client of this.#clients.keys()) client.notify(mcp.changeMethod(list));
      },
      notified: (method, params) => {
        for (const client of this.#clients.keys()) client.notify(method, params);
      },
      elicit: async (params, signal) => {
        const latest = [...this.#clients.keys()].at(-1);
        return (await latest?.request(mcp.ELICIT, params, signal)) ?? mcp.NO_ANSWER;
      },
      // Never from the page, since a server may treat its roots as the folders that it can open.
      roots: () => roots?.() ?? [],
      warn: (warning) => this.#log('warn', { warning }, 'MCP server sent an invalid tool'),
      closed: (reason) => this.#lost(reason),
    });
    this.#connection = connection;
    await connection.open();
    this.#memory.countInfo(connection.info);
    this.#log('info', {}, 'MCP server connected');
    return connection;
  }

  #lost({ problem }: ProblemError): void {
    this.#retired = Promise.all([this.#retired, this.#connection?.close()]).then(() => undefined);
    this.#ready = this.#connection = undefined;
    if (!this.#closed && problem.code !== SIGN_IN_REQUIRED)
      this.#log('warn', { problem }, 'MCP server failed');
    for (const [client, end] of this.#clients) {
      client.notify(mcp.SERVER_GONE, problem);
      end.close();
    }
  }

  #log(level: 'info' | 'warn', fields: object, message: string): void {
    const { log } = this.#options;
    const server = this.#name;
    if (this.#logQuota.take()) log[level]({ server, ...fields }, message);
    else if (this.#logQuota.justExceeded)
      log.warn({ server }, 'no more of it is logged this minute');
  }
}
