import type { Server } from 'node:net';
import type { McpServer } from '@agentclientprotocol/sdk';
import type { Logger } from 'pino';
import type { WebSocket } from 'ws';
import type { Authorization } from '../mcp/oauth/authorization.js';
import type { SignInAnswer } from '../mcp/oauth/types.js';
import type { HttpServer, InPageServer } from '../mcp/types.js';
import type { McpHandler } from '../transport/mcp.js';

export type McpServerConfig =
  { command: string; args?: string[]; env?: Record<string, string>; cwd?: string } | HttpServer;

export interface TunnelOptions {
  /** Carries a request to the page as `mcp/message`, waiting while the page is away. */
  send: McpHandler;
  /** A socket in the agent's network namespace, to serve on in place of this machine's loopback. */
  listener?: Promise<Server>;
  maxMessageBytes: number;
  log: Logger;
}

/** Lets one agent process that lacks MCP-over-ACP reach the page's servers. */
export interface Tunnel {
  /** Rewrites a `type: "acp"` declaration. The same name always gets the same URL. */
  declare(server: { name: string; serverId: string }, via: 'http' | 'stdio'): Promise<McpServer>;
  close(): Promise<void>;
}

/** A client's request, on its way to a configured server. */
export interface ServerRequest {
  readonly server: string;
  readonly method: string;
  readonly params: Record<string, unknown>;
  readonly signal: AbortSignal;
  /** Whether the server says that the tool of a `tools/call` changes nothing. */
  isReadOnly(): Promise<boolean>;
  /** Puts a yes-or-no question to the client's user. */
  confirm(message: string): Promise<boolean>;
}

/** One user's sign-in to one configured server. */
export interface ServerSignIn {
  readonly authorization: Authorization;
  /** Runs what a page sends as a `SignInCommand`. */
  command(params: unknown): Promise<SignInAnswer>;
}

export interface RelayOptions {
  /** Undefined for a server that is not to use OAuth. */
  signIn?(name: string, config: HttpServer): ServerSignIn | undefined;
  /** Rejects to keep a request from its server. */
  judge?(request: ServerRequest): Promise<void>;
  /** Counts a request against its user's memory while it is served, or rejects. */
  counting?(params: object, serve: () => unknown): Promise<unknown>;
  servers: Record<string, McpServerConfig>;
  /** The folder and the base environment of stdio servers. The environment holds no token. */
  cwd: string;
  env: Record<string, string>;
  /** The folders that a server gets as its roots. */
  roots?(): readonly string[];
  maxMessageBytes: number;
  log: Logger;
}

/** The configured MCP servers of one connection. Each starts on first use and outlives a socket. */
export interface Relay {
  /** Whether any of its servers has been asked for anything. */
  readonly used: boolean;
  /** Whether an agent's tool call is running on one of them. */
  readonly busy: boolean;
  /** Serves an authenticated socket, beside the few most recent ones. */
  attach(socket: WebSocket): void;
  /** Whether a page's sidecar is connected to this server, and so has not put its own in its place. */
  isOpenAtPage(name: string): boolean;
  /** The same server for a sidecar in this process. */
  server(name: string): InPageServer;
  /** Ends every server's process group. */
  close(): Promise<void>;
}
