import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Stream } from '@agentclientprotocol/sdk';
import type { Logger } from 'pino';
import type { InPageServer } from '../mcp/types.js';
import type { Agent, Limits } from './config/types.js';

/** Someone who has been let in. */
export interface User {
  readonly id: string;
  /** The first is the default. */
  readonly agents: readonly Agent[];
  /** The folder of a session that names none. */
  readonly cwd: string;
  readonly roots: readonly string[];
}

/** One agent process and its MCP servers, for a client in this process. */
export interface LocalConnection {
  /** Opens the equal of a socket. Closing or cancelling either half starts the grace period. */
  stream(): Stream;
  /** One of {@link GatewayCore.servers}. */
  server(name: string): InPageServer;
  /** While true, and no turn runs, it may be ended to make room although its stream is open. */
  setSpare(spare: boolean): void;
  /** Ends the processes now. The conversations stay in the journal. */
  end(): Promise<void>;
}

/** What the gateway gives to routes beside its own. */
export interface GatewayCore {
  /** Keep files in a folder of your own below it, for this user of the machine alone. */
  readonly dataDir: string;
  readonly limits: Readonly<Limits>;
  /** Whether the config turns on the file and git routes. */
  readonly workspace: boolean;
  /** The names of the configured MCP servers. */
  readonly servers: readonly string[];
  /** The environment for child processes. It holds no token. */
  readonly env: Readonly<Record<string, string>>;
  readonly log: Logger;
  /** Aborts when the gateway closes. */
  readonly signal: AbortSignal;
  /**
   * Checks Origin, Host and token, and sets the CORS headers. Resolves with undefined when it has
   * answered the request itself: a preflight, or a refusal as `{ error: Problem }`.
   */
  authorize(request: IncomingMessage, response: ServerResponse): Promise<User | undefined>;
  /** Starts nothing until it is used. Throws the problem `unknown-agent`. */
  connect(user: User, agent: string | undefined, connectionId: string): LocalConnection;
  /**
   * Resolves `path`, which need not exist, against the user's folder and through symlinks.
   * Rejects with the problem `outside-roots`.
   */
  confine(user: User, path: string): Promise<string>;
}

export interface Routes {
  /** Resolves with false if the path, which has no query, is not one of these routes. */
  handle(request: IncomingMessage, response: ServerResponse, path: string): Promise<boolean>;
  close(): void | Promise<void>;
}

export type RoutePlugin = (core: GatewayCore) => Routes;
