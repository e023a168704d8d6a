import type { Tool } from '@modelcontextprotocol/client';
import { Backoff } from '../../transport/backoff.js';
import type { Problem, ProblemError } from '../../transport/problem.js';
import { resourceUriOf } from '../app-metadata.js';
import { SIGN_IN_FAILED } from '../oauth/problems.js';
import { needsSignIn, SignInTracker } from '../oauth/tracker.js';
import type { SignInAnswer, SignInCommand, SignInControl } from '../oauth/types.js';
import { LISTS, type Json, type List, type ServerInfo } from '../protocol.js';
import type { ServerState } from '../types.js';
import { McpClient, inTime, type McpClientHandlers, type Elicit } from './mcp-client.js';
import type { TransportSource } from './handshake.js';
import { listAll } from './lists.js';
import { Disconnected, explain, RELAY_REFUSED, SERVER_EXITED, UNAUTHORIZED } from './problems.js';
import { Subscriptions } from './subscriptions.js';
import { Templates } from './templates.js';

/** How many Apps are read ahead of any call. */
const PREFETCHED = 16;
const REANNOUNCE_MS = 1000;

export interface UpstreamHost extends Omit<McpClientHandlers, 'closed'> {
  source: TransportSource;
  /** False where no App is ever drawn, so that none is read ahead. */
  showsApps?: boolean;
  /** Without it, a call that needs a sign-in fails at once. */
  signIn?: SignInControl;
  /** Gives the counter of a tool list's pages, for a host that bounds its memory. */
  startListing?(): (page: Json) => void;
  state(state: ServerState, info: ServerInfo | undefined): void;
}

/** One server through all its connections: its state, its tools and its Apps. */
export class Upstream {
  readonly name: string;
  readonly templates: Templates;
  readonly subscriptions = new Subscriptions(async (method, uri) => {
    const connection = await this.#ready;
    if (!connection?.info.capabilities.resources?.subscribe) return;
    await connection.request(method, { uri }, inTime());
  });
  /** Asks the user directly. */
  readonly elicit: Elicit;
  readonly #host: UpstreamHost;
  readonly #signIn: SignInTracker | undefined;
  readonly #backoff = new Backoff(500, 30_000);
  /** Kept while the server is down, so that a call to one of them can bring it back. */
  #tools: readonly Tool[] = [];
  #info: ServerInfo | undefined;
  #connection: McpClient | undefined;
  #ready: Promise<McpClient> | undefined;
  #listing: Promise<unknown> = Promise.resolve();
  #listQueued = false;
  #status: Pick<ServerState, 'status' | 'problem'> = { status: 'connecting' };
  #reported = '';
  #retry: ReturnType<typeof setTimeout> | undefined;
  #expiresAt = Infinity;
  #refreshChangedAt = 0;
  #closed = false;

  constructor(name: string, host: UpstreamHost) {
    this.name = name;
    this.#host = host;
    this.elicit = host.elicit;
    this.templates = new Templates(name, () => this.connection());
    this.#signIn =
      host.signIn &&
      new SignInTracker(host.signIn, {
        changed: () => this.#publish(),
        granted: () => (this.#ready ? this.#changed('tools') : void this.start()),
      });
  }

  /** Connects if it is not connected. A failure shows in the state. */
  async start(): Promise<void> {
    await this.connection().catch(() => undefined);
  }

  /** Runs a call. While the server wants a sign-in, it waits for the user. */
  whenSignedIn<Result>(call: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    return this.#signIn?.whenSignedIn(call, signal) ?? call();
  }

  async signIn(command: SignInCommand): Promise<SignInAnswer> {
    const answer = (await this.#signIn?.run(command)) ?? {};
    if (command.action !== 'sign-out' || !answer.status) return answer;
    // The session is the last account's. The tools stay listed, and a call asks for a sign-in.
    await (await this.#ready?.catch(() => undefined))?.close();
    await this.start();
    return answer;
  }

  /** Rejects with a `ProblemError` if the server cannot be reached now. */
  connection(): Promise<McpClient> {
    return (this.#ready ??= this.#connect().catch(async (error: unknown) => {
      const reason = explain(this.name, error);
      const { code } = reason.problem;
      const asked = needsSignIn(reason) && this.#signIn !== undefined;
      // A sign-in that has failed for another reason, or was refused, can still be ended.
      if (asked || [SIGN_IN_FAILED, UNAUTHORIZED].includes(code)) await this.#signIn?.refresh();
      this.#ready = undefined;
      void this.#connection?.close();
      this.#report('failed', reason.problem);
      const { required, signedIn } = this.#signIn?.state ?? {};
      if (code !== RELAY_REFUSED && !(asked && (required || !signedIn))) this.#retryLater();
      throw reason;
    }));
  }

  /** The current tools: it waits for a connection, and for a change that has been announced. */
  async tools(): Promise<readonly Tool[]> {
    await this.connection();
    await this.#listing;
    return this.#tools;
  }

  /** Lists the tools again if their `ttlMs` has passed. */
  async refresh(): Promise<void> {
    if (this.#ready && Date.now() >= this.#expiresAt) await this.#queueListing(true);
  }

  /** Waits for a connection only if the tool is not among those last listed. */
  async tool(name: unknown): Promise<Tool | undefined> {
    await this.refresh();
    const named = (tool: Tool): boolean => tool.name === name;
    return this.#tools.find(named) ?? (await this.tools()).find(named);
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#retry);
    this.#signIn?.close();
    await this.#connection?.close();
  }

  async #connect(): Promise<McpClient> {
    clearTimeout(this.#retry);
    if (this.#closed) throw new Disconnected();
    let ready = false;
    const connection = new McpClient(this.name, this.#host.source, {
      ...this.#host,
      changed: (list) => this.#changed(list),
      closed: (reason) => ready && this.#lost(reason),
    });
    this.#connection = connection;
    await connection.open();
    this.#keep(connection, await this.#list(connection));
    this.#backoff.connected();
    ready = true;
    this.templates.clear();
    this.subscriptions.renew();
    this.#report('ready');
    for (const list of LISTS) this.#host.changed(list);
    this.#prefetch();
    void this.#signIn?.refresh();
    return connection;
  }

  #lost({ problem }: ProblemError): void {
    this.#ready = undefined;
    if ([SERVER_EXITED, RELAY_REFUSED].includes(problem.code)) {
      this.#report('failed', problem);
      return;
    }
    // Only a failed reconnection is reported as an error.
    this.#report('connecting');
    this.#retryLater();
  }

  #retryLater(): void {
    if (this.#closed) return;
    this.#retry = setTimeout(() => void this.start(), this.#backoff.next());
  }

  #changed(list: List): void {
    if (list === 'resources') {
      this.templates.clear();
      this.subscriptions.renew();
    }
    if (list === 'tools') void this.#queueListing(false);
    else this.#host.changed(list);
  }

  /** Any number of reasons during one listing cause one more. */
  #queueListing(expired: boolean): Promise<unknown> {
    if (!this.#listQueued) this.#listing = this.#listing.then(() => this.#listAgain(expired));
    this.#listQueued = true;
    return this.#listing;
  }

  /** If it fails, the last list stands, and a lost connection is reported by itself. */
  async #listAgain(expired: boolean): Promise<void> {
    const connection = await this.#ready?.catch(() => undefined);
    this.#listQueued = false;
    const listed = connection && (await this.#list(connection).catch(() => undefined));
    if (!listed || connection !== this.#connection || !this.#ready) return;
    this.#keep(connection, listed);
    if (!this.#report('ready')) return;
    this.#prefetch();
    // An agent lists on each announcement, so a list that differs every time would loop.
    const looping = expired && Date.now() - this.#refreshChangedAt < REANNOUNCE_MS;
    if (expired) this.#refreshChangedAt = Date.now();
    if (!looping) this.#host.changed('tools');
  }

  #list(connection: McpClient): ReturnType<typeof listAll> {
    return listAll(connection, 'tools', this.#host.startListing?.());
  }

  #keep({ info }: McpClient, { items, expiresAt }: { items: Json[]; expiresAt: number }): void {
    // An agent rejects a whole list for one repeated name.
    const tools = new Map<unknown, Tool>();
    for (const tool of items) if (!tools.has(tool.name)) tools.set(tool.name, tool as Tool);
    this.#tools = [...tools.values()];
    this.#expiresAt = expiresAt;
    this.#info = { ...info, ...(expiresAt < Infinity && { toolsExpire: true }) };
  }

  /** Reads an App ahead of its view. */
  prefetch(uri: string): void {
    if (this.#host.showsApps !== false) this.templates.prefetch(uri);
  }

  #prefetch(): void {
    const uris = new Set(this.#tools.flatMap((tool) => resourceUriOf(tool) ?? []));
    for (const uri of [...uris].slice(0, PREFETCHED)) this.prefetch(uri);
  }

  /** Returns whether the state has changed. */
  #report(status: ServerState['status'], problem?: Problem): boolean {
    this.#status = { status, ...(problem && { problem }) };
    return this.#publish();
  }

  #publish(): boolean {
    const signIn = this.#signIn?.state;
    const state = {
      name: this.name,
      ...this.#status,
      tools: this.#tools,
      ...(signIn && { signIn }),
    };
    const text = JSON.stringify(state);
    if (this.#closed || text === this.#reported) return false;
    this.#reported = text;
    this.#host.state(state, this.#info);
    return true;
  }
}
