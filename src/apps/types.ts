import type { CallToolResult, Tool } from '@modelcontextprotocol/client';
import type { Client, Session } from '../session/types.js';
import type {
  HttpServer,
  InPageServer,
  LocalTool,
  ServerState,
  Sidecar,
  SidecarOptions,
  SilentCall,
  TrafficRecord,
} from '../mcp/types.js';
import type { Problem } from '../transport/problem.js';
import type { Store } from '../transport/store.js';

/** MCP servers that the page reaches itself: by name, or as a list of named entries. */
export type Servers =
  | Readonly<Record<string, string | HttpServer | InPageServer | (() => InPageServer)>>
  | readonly ({ name: string } & (HttpServer | { server: InPageServer | (() => InPageServer) }))[];

/** A function of the page that the agent may call, in WebMCP's shape. */
export interface PageTool {
  name: string;
  title?: string;
  description: string;
  /** JSON Schema of the input object. */
  inputSchema?: Record<string, unknown>;
  annotations?: { readOnlyHint?: boolean };
  /** Returns text, a JSON value or an MCP tool result. What it throws reaches the agent as a tool error. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- the schema decides the input's type
  execute(input: any, context: { signal: AbortSignal }): unknown;
}

/** One use of an App. A view is keyed by `id`, which holds from the first partial input on. */
export interface AppCall {
  readonly id: string;
  /** Absent for an App that stands outside any transcript. */
  readonly sessionId?: string;
  readonly server: string;
  readonly tool: Tool;
  readonly resourceUri: string;
  /** The tool call where it sits. It can be found late, and can change among equal calls. */
  readonly toolCallId?: string;
  /** With no tool call it has its own row, after this many timeline entries. */
  readonly position: number;
  /** `streaming`: the agent has announced the call, and is still writing `arguments`. */
  readonly status: 'streaming' | 'running' | 'done' | 'cancelled';
  readonly arguments: Record<string, unknown>;
  readonly result?: CallToolResult;
  /** Why it was cancelled. */
  readonly reason?: string;
  readonly viewState?: Record<string, unknown> | null;
  /** The App's `localStorage`. */
  readonly storage?: Readonly<Record<string, string>>;
  /** It comes from storage, not from this page load. */
  readonly restored?: boolean;
  /** @internal The id under which the gateway keeps it, if that is not `id`. */
  readonly recordId?: string;
  /** @internal The gateway records its input and outcome, and has the last word on a failure. */
  readonly byGateway?: boolean;
  /** @internal It shows streamed arguments, and its tool has not been called. */
  readonly isPreview?: boolean;
  /** @internal Nothing of it is stored, and only its place is known. */
  readonly isMissing?: boolean;
}

export interface AppHostState {
  readonly servers: readonly ServerState[];
  /** The calls of all open sessions, oldest first. */
  readonly calls: readonly AppCall[];
  /** @internal The running calls, with or without an App, whose server has gone quiet. */
  readonly silent: readonly SilentCall[];
  /** @internal The calls whose last write the browser or the gateway has refused. */
  readonly unsaved: readonly string[];
  /** @internal The tool calls of open sessions that showed an App of which nothing is stored. */
  readonly missing: readonly AppCall[];
  /** Why the agent gets none of the servers and tools that were given. */
  readonly problem?: Problem;
}

export interface AppHostOptions extends Pick<SidecarOptions, 'workerUrl' | 'WebSocket'> {
  /**
   * Make the host before the client opens a session. Without a client, Apps run with no agent.
   * Hosts on one client add up their servers and tools, and have the same calls.
   */
  client?: Client;
  servers?: Servers;
  tools?: readonly PageTool[];
  /**
   * Keeps in IndexedDB, under this scope such as the endpoint's URL, the Apps that no gateway has
   * taken. Each of a gateway's users has their own.
   */
  storage?: string;
}

/** Joins a client and a sidecar: offers the servers to the agent, and places and keeps the App calls. */
export interface AppHost extends Store<AppHostState> {
  /** Added to the gateway's. Throws a `ProblemError` for a malformed entry. */
  setServers(servers: Servers | undefined): void;
  /** Throws a `ProblemError` for a malformed tool. */
  setTools(tools: readonly PageTool[] | undefined): void;
  /** Runs an App's tool for the user, in `session`'s transcript if given. Resolves with the call's id once it is in `calls`. */
  launch(
    call: { server: string; tool: string; arguments?: Record<string, unknown> },
    session?: Session,
  ): Promise<string>;
  /**
   * Opens the window in which the user signs in to a server, so call it in a click. The outcome
   * shows in the server's `signIn`.
   */
  signIn(server: string): Promise<void>;
  /** Deletes the user's tokens for a server, and has them revoked. */
  signOut(server: string): Promise<void>;
  /** Stops asking for a sign-in until a call needs it. The calls that wait for it fail. */
  dismissSignIn(server: string): Promise<void>;
  close(): void;
  /** @internal */
  readonly sidecar: Sidecar;
  /** @internal The header values of the page's servers. */
  secrets(): string[];
  /** @internal Puts a finished call that belongs to no transcript into `calls`. */
  adopt(call: AppCall): void;
  /** @internal Stores a call under `key`: its session's id, or a canvas's own key. */
  keep(key: string, call: AppCall): void;
  /** @internal The call that was last kept under `key`. */
  recall(key: string): Promise<AppCall | undefined>;
  /** @internal Cancels a launched call if it still runs, and takes it out of `calls`. */
  remove(callId: string): void;
  /** @internal */
  setViewState(callId: string, state: Record<string, unknown> | null): void;
  /** @internal */
  setStorage(callId: string, storage: AppCall['storage']): void;
  /** @internal Offers a live App's own tools to the agent, under the policy; `[]` withdraws them. */
  setAppTools(callId: string, tools: readonly LocalTool[]): void;
  /** @internal Listens to MCP and App traffic until the returned function is called. */
  onTraffic(listener: (record: TrafficRecord) => void): () => void;
}
