import type {
  CallToolResult,
  ElicitRequest,
  ElicitResult,
  Tool,
  Transport,
} from '@modelcontextprotocol/client';
import type { McpUiResourceMeta } from '@modelcontextprotocol/ext-apps/app-bridge';
import type { McpHandler, McpRequest } from '../transport/mcp.js';
import type { Problem } from '../transport/problem.js';
import type { OAuthOptions, SignInAnswer, SignInCommand, SignInState } from './oauth/types.js';

/** A Streamable HTTP server that the page can reach. */
export interface HttpServer {
  url: string;
  headers?: Record<string, string>;
  /** Not needed for a server that registers its clients. `false` turns the sign-in off. */
  oauth?: OAuthOptions | false;
}

/** A server in this JavaScript realm, such as an `McpServer` of either SDK generation. */
export interface InPageServer {
  connect(transport: Transport): unknown;
}

/** `'relay'` is a server of that name behind the gateway. A function makes a server for each connection. */
export type ServerSource = HttpServer | InPageServer | (() => InPageServer) | 'relay';

export interface ServerState {
  readonly name: string;
  readonly status: 'connecting' | 'ready' | 'failed';
  readonly problem?: Problem;
  /** Every tool as the server last listed it, App metadata included. */
  readonly tools: readonly Tool[];
  /** Present once the server has asked for a sign-in. */
  readonly signIn?: SignInState;
}

/** A tool that runs on the caller's side of the sidecar: the page's, or one that an App registered. */
export interface LocalTool {
  definition: Tool;
  call(
    input: Record<string, unknown>,
    context: { signal: AbortSignal; request: McpRequest },
  ): Promise<CallToolResult>;
}

export interface AppTemplate {
  readonly html: string;
  /** The read item's `_meta.ui`, with the list entry's as the fallback. */
  readonly meta: McpUiResourceMeta;
  /** The adapter that it needs, if it is not written for MCP Apps. */
  readonly dialect?: 'openai' | 'mcp-ui';
  /** For MCP-UI: the resource's whole `_meta`, and the page that it names in place of HTML. */
  readonly resourceMeta?: Record<string, unknown>;
  readonly url?: string;
}

/** The start of a call to a tool that has an App. */
export interface AppCallStart {
  /** The sidecar's own id, unique across page loads. */
  readonly id: string;
  readonly server: string;
  readonly tool: Tool;
  readonly resourceUri: string;
  readonly arguments: Record<string, unknown>;
  /** The gateway runs this call once, and records it under `id`. */
  readonly byGateway?: boolean;
  /** The agent's {@link McpRequest.requestId}. Absent for a call made by `launch`. */
  readonly requestId?: string;
  readonly sessionId?: string;
  /** The exact ACP id, from the envelope or the call's `_meta`, where the agent gives one. */
  readonly toolCallId?: string;
}

/** An upstream failure ends a call with an `isError` result. */
export type AppCallEnd = { readonly result: CallToolResult } | { readonly cancelled: string };

/** An App's call as a gateway keeps it. */
export interface StoredCall extends Pick<
  AppCallStart,
  'server' | 'tool' | 'resourceUri' | 'arguments' | 'toolCallId'
> {
  readonly status: 'running' | 'done' | 'cancelled';
  readonly result?: CallToolResult;
  readonly reason?: string;
  readonly startedAt: number;
  /** How many turns had ended when it began. Set only if the gateway has recorded it itself. */
  readonly turn?: number;
}

export interface TrafficRecord {
  /** `mcp` is between the sidecar and a server; `app` between the bridge and a frame. */
  readonly channel: 'mcp' | 'app';
  readonly server: string;
  /** Seen from the sidecar. */
  readonly direction: 'in' | 'out';
  readonly message: unknown;
}

/** A tool call whose server has sent neither progress nor a result for too long. */
export interface SilentCall {
  /** For a call made by `launch`, the id that it was given. */
  readonly id: string;
  readonly server: string;
  readonly tool: string;
  /** The conversation, where the agent has named it. */
  readonly sessionId?: string;
  readonly problem: Problem;
}

export type SidecarEvent =
  | { type: 'silent'; calls: readonly SilentCall[] }
  /** The server has reported progress on a call made by `launch`. */
  | { type: 'progress'; id: string }
  | { type: 'server'; server: ServerState }
  | { type: 'app-call'; call: AppCallStart }
  | ({ type: 'app-end'; id: string } & AppCallEnd)
  | { type: 'traffic'; record: TrafficRecord };

/** A request that an App made of its server, with the answer. */
export interface Exchange {
  /** The App call whose view asked. */
  readonly callId?: string;
  readonly server: string;
  readonly method: string;
  readonly params: Record<string, unknown>;
  readonly result: unknown;
}

export interface SidecarOptions {
  /** A copy of `sidecar-worker.js` on the page's origin. */
  workerUrl?: string;
  /** Where the gateway's relay is. Asked for each connection attempt. */
  relay?(): Promise<{ url: string; protocols: string[] } | undefined>;
  /** For Node before 22. */
  WebSocket?: new (url: string, protocols?: string[]) => unknown;
  /** The folders of the open conversations. */
  roots?(): string[];
  /** Whose sign-ins to the page's servers these are. Without it, they are not stored. */
  signInScope?(): string | undefined;
  onEvent(event: SidecarEvent): void;
  /** Asks the user when a server elicits and the agent cannot, or the call is an App's. */
  elicit?(
    server: string,
    params: ElicitRequest['params'],
    signal: AbortSignal,
  ): Promise<ElicitResult>;
}

/** The name under which the page's own tools are offered. */
export const PAGE_SERVER = 'page';

/**
 * The caller's handle on the proxy, which runs in a Worker where there is one. Until it has an
 * upstream server, neither the Worker nor the MCP SDK loads; {@link PAGE_SERVER} needs neither.
 */
export interface Sidecar {
  /**
   * Replaces the set; equal entries keep their connection. Resolves when each is ready, has failed,
   * or has been starting for 15 seconds.
   */
  setServers(servers: Record<string, ServerSource>): Promise<void>;
  /** Tries a failed server again now. */
  reconnect(server: string): Promise<void>;
  signIn(server: string, command: SignInCommand): Promise<SignInAnswer>;
  /** Replaces the local tools that the agent sees under {@link PAGE_SERVER}, or beside a server's own. */
  setLocalTools(server: string, tools: readonly LocalTool[]): void;
  /** Serves the agent. */
  handle: McpHandler;
  /** Cached. Rejects with a `ProblemError` if the resource is missing, not an App, or over `maxBytes` (16 MiB). */
  template(server: string, uri: string, maxBytes?: number): Promise<AppTemplate>;
  /** Calls an App's tool for the user. It is reported like the agent's calls, under the given id. */
  launch(
    call: {
      id: string;
      server: string;
      tool: string;
      arguments: Record<string, unknown>;
      /** An earlier page has made this call through the relay. Only its result is asked for. */
      rejoin?: boolean;
    },
    signal?: AbortSignal,
  ): Promise<void>;
  /** Gives up on a {@link SilentCall}. The agent gets a tool error, and its turn goes on. */
  cancel(id: string): void;
  /** How long a call may be quiet before it is a {@link SilentCall}. Default: 30 seconds. */
  setSilenceLimit(ms: number | undefined): void;
  /** Makes a request for an App that has no frame here, under {@link AppBackend.request}'s rules. */
  appRequest(
    server: string,
    method: string,
    params: Record<string, unknown>,
    signal?: AbortSignal,
    callId?: string,
  ): Promise<unknown>;
  /** Hands both ports to `serveView`, beside the proxy. */
  openView(
    server: string,
    appPort: MessagePort,
    hostPort: MessagePort,
    callId: string,
  ): Promise<void>;
  /** The most recent {@link Exchange}s, within a bound on their size. Recordings are made of them. */
  exchanges(): Promise<Exchange[]>;
  /** Drops every server and the relay's socket, which belong to the user before. */
  reset(): void;
  /** Turns `traffic` events on or off. */
  trace(on: boolean): void;
  close(): void;
}

/** One server as the App bridge sees it. */
export interface AppBackend {
  /** The server's tools, once it is connected. */
  tools(): Promise<readonly Tool[]>;
  /**
   * Calls a tool, or lists or reads tools, resources or prompts. Any other method, and a tool that
   * Apps may not see, is refused before the server hears of it.
   */
  request(
    method: string,
    params: Record<string, unknown>,
    options: { signal: AbortSignal; onprogress?(progress: { progress: number }): void },
  ): Promise<unknown>;
  /** Returns a function that stops listening. */
  onListChanged(listener: (list: 'tools' | 'resources' | 'prompts') => void): () => void;
  /** Reports a message to or from the frame, if tracing is on. */
  trace(direction: 'in' | 'out', message: unknown): void;
}
