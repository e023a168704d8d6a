import type { Tool, Transport } from '@modelcontextprotocol/client';
import type { Problem, ProblemError } from '../../transport/problem.js';
import { resourceUriOf } from '../app-metadata.js';
import { asJson, LISTS, type Json, type List, type ServerInfo } from '../protocol.js';
import type { ServerState } from '../types.js';
import { Connection, listAll, type ConnectionHandlers, type Elicit } from './connection.js';
import { Disconnected, explain, RELAY_REFUSED, SERVER_EXITED } from './problems.js';
import { Templates } from './templates.js';

const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 30_000;

export interface UpstreamHost extends Omit<ConnectionHandlers, 'closed'> {
  open(): Promise<Transport>;
  state(state: ServerState, info: ServerInfo | undefined): void;
}

/** One server through all its connections: its state, its tools and its Apps. */
export class Upstream {
  readonly name: string;
  readonly templates: Templates;
  /** Asks the user directly. */
  readonly elicit: Elicit;
  readonly #host: UpstreamHost;
  /** Kept while the server is down, so that a call to one of them can bring it back. */
  #tools: readonly Tool[] = [];
  #info: ServerInfo | undefined;
  #connection: Connection | undefined;
  #ready: Promise<Connection> | undefined;
  #listing: Promise<unknown> = Promise.resolve();
  #listQueued = false;
  #reported = '';
  #retry: ReturnType<typeof setTimeout> | undefined;
  #retryMs = FIRST_RETRY_MS;
  #readyAt = 0;
  #closed = false;

  constructor(name: string, host: UpstreamHost) {
    this.name = name;
    this.#host = host;
    this.elicit = host.elicit;
    this.templates = new Templates(name, () => this.connection());
  }

  /** Connects if it is not connected. A failure shows in the state. */
  async start(): Promise<void> {
    await this.connection().catch(() => undefined);
  }

  /** Rejects with a `ProblemError` if the server cannot be reached now. */
  connection(): Promise<Connection> {
    return (this.#ready ??= this.#connect().catch((error: unknown) => {
      const reason = explain(this.name, error);
      this.#ready = undefined;
      void this.#connection?.close();
      this.#report('failed', reason.problem);
      if (reason.problem.code !== RELAY_REFUSED) this.#retryLater();
      throw reason;
    }));
  }

  /** The current tools: it waits for a connection, and for a change that has been announced. */
  async tools(): Promise<readonly Tool[]> {
    await this.connection();
    await this.#listing;
    return this.#tools;
  }

  /** Waits only if the tool is not among those last listed. */
  async tool(name: unknown): Promise<Tool | undefined> {
    const named = (tool: Tool): boolean => tool.name === name;
    return this.#tools.find(named) ?? (await this.tools()).find(named);
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#retry);
    await this.#connection?.close();
  }

  async #connect(): Promise<Connection> {
    clearTimeout(this.#retry);
    if (this.#closed) throw new Disconnected();
    let ready = false;
    const connection = new Connection(this.name, await this.#host.open(), {
      ...this.#host,
      changed: (list) => this.#changed(list),
      closed: (reason) => ready && this.#lost(reason),
    });
    this.#connection = connection;
    if (this.#closed) throw new Disconnected();
    await connection.open();
    this.#tools = toTools(await listAll(connection, 'tools'));
    this.#info = connection.info;
    this.#readyAt = Date.now();
    ready = true;
    this.templates.clear();
    this.#report('ready');
    for (const list of LISTS) this.#host.changed(list);
    this.#prefetch();
    return connection;
  }

  #lost({ problem }: ProblemError): void {
    this.#ready = undefined;
    if ([SERVER_EXITED, RELAY_REFUSED].includes(problem.code)) {
      this.#report('failed', problem);
      return;
    }
    // A moment's loss is not worth an error on the page. A failure to come back is.
    if (Date.now() - this.#readyAt > LAST_RETRY_MS) this.#retryMs = FIRST_RETRY_MS;
    this.#report('connecting');
    this.#retryLater();
  }

  #retryLater(): void {
    if (this.#closed) return;
    this.#retry = setTimeout(() => void this.start(), this.#retryMs);
    this.#retryMs = Math.min(this.#retryMs * 2, LAST_RETRY_MS);
  }

  #changed(list: List): void {
    if (list === 'resources') this.templates.clear();
    if (list !== 'tools') return this.#host.changed(list);
    // Any number of changes during one listing cause one more.
    if (this.#listQueued) return;
    this.#listQueued = true;
    this.#listing = this.#listing.then(() => this.#listAgain());
  }

  /** If it fails, the last list stands, and a lost connection is reported by itself. */
  async #listAgain(): Promise<void> {
    const connection = await this.#ready?.catch(() => undefined);
    this.#listQueued = false;
    const listed = connection && (await listAll(connection, 'tools').catch(() => undefined));
    if (!listed || connection !== this.#connection || !this.#ready) return;
    this.#tools = toTools(listed);
    this.#info = connection.info;
    if (this.#report('ready')) this.#host.changed('tools');
    this.#prefetch();
  }

  #prefetch(): void {
    for (const uri of this.#tools.map(resourceUriOf)) if (uri) this.templates.prefetch(uri);
  }

  /** Returns whether the state has changed. */
  #report(status: ServerState['status'], problem?: Problem): boolean {
    const state = { name: this.name, status, tools: this.#tools, ...(problem && { problem }) };
    const text = JSON.stringify(state);
    if (this.#closed || text === this.#reported) return false;
    this.#reported = text;
    this.#host.state(state, this.#info);
    return true;
  }
}

/** An agent rejects a whole list for one malformed or repeated entry. */
function toTools(listed: Json[]): Tool[] {
  const tools = new Map<string, Tool>();
  for (const tool of listed) {
    const { name } = tool;
    if (typeof name !== 'string' || tools.has(name)) continue;
    tools.set(name, {
      ...tool,
      name,
      inputSchema: { ...asJson(tool.inputSchema), type: 'object' },
    });
  }
  return [...tools.values()];
}
