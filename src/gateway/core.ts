import type { Stream } from '@agentclientprotocol/sdk';
import type { Logger } from 'pino';
import type { InPageServer } from '../mcp/types.js';
import type { Policy } from '../session/types.js';
import type { Agent, GatewayUser, Limits, UserLimits } from './config/types.js';
import type { HttpExchange, RouteTable } from './http/router.js';
import type { UserFiles } from './isolation/user-files.js';
import type { McpServerConfig } from './mcp-types.js';
import type { Command } from './process.js';
import type { RecordStore } from './store/types.js';

/** An authenticated user. */
export interface User {
  readonly id: string;
  /** As `authenticate` gave it, for the operator's hooks. */
  readonly identity: GatewayUser;
  /** The first is the default. */
  readonly agents: readonly Agent[];
  /** The folder of a session that names none. */
  readonly cwd: string;
  readonly roots: readonly string[];
  readonly mcpServers: Readonly<Record<string, McpServerConfig>>;
  readonly policy?: Policy;
  readonly instructions?: string;
  readonly mode?: string;
  readonly limits: Readonly<UserLimits>;
  readonly guest?: Guest;
}

/** The claims of a guest's token. */
export interface Guest {
  /** Stands for the browser. Unlike the user's id, it stays when the visitor returns after `expiresAt`. */
  readonly visitor: string;
  readonly expiresAt: number;
}

/** One agent process and its MCP servers, for a client in this process. */
export interface LocalConnection {
  /** Connects in process, with no WebSocket. Closing or cancelling either half starts the grace period. */
  stream(): Stream;
  /** One of the user's `mcpServers`. */
  server(name: string): InPageServer;
  /** Applies what `authenticate` has since said of the user. */
  setUser(user: User): void;
  /** While true, and no turn runs, it may be ended to make room although its stream is open. */
  setSpare(spare: boolean): void;
  /** Ends the processes now. The conversations stay in the journal. */
  end(): Promise<void>;
}

/** A connection or an AG-UI thread. It is in one gateway's memory, so its requests are routed there. */
export interface Resident {
  readonly user: User;
  /** Unique among one user's residents. */
  readonly name: readonly (string | undefined)[];
  /** Whether it counts against `limits.maxProcesses`. */
  started(): boolean;
  /** Whether moving it would cut a turn. */
  running(): boolean;
  /** Whether anything of it is left to read, such as the events of a finished run. */
  readable(): boolean;
  /** Called when another gateway has taken it over. */
  end(): void;
}

/** What the gateway gives to routes beside its own. */
export interface GatewayCore {
  readonly store: RecordStore;
  /** The prefix of every route. */
  readonly path: string;
  readonly limits: Readonly<Limits>;
  /** Whether the config turns on the file and git routes. */
  readonly workspace: boolean;
  /** The environment for child processes. It holds no token. */
  readonly env: Readonly<Record<string, string>>;
  readonly log: Logger;
  /** Aborts when the gateway closes. */
  readonly signal: AbortSignal;
  /** Resolves with true once another gateway, which has the resident or room for it, has answered. */
  forward(exchange: UserExchange, resident: Resident): Promise<boolean>;
  /** Starts nothing until it is used. Throws the problem `unknown-agent`. */
  connect(user: User, agent: string | undefined, connectionId: string): LocalConnection;
  /**
   * Resolves `path`, which need not exist, against the user's folder and through symlinks.
   * Rejects with the problem `outside-roots`.
   */
  confine(user: User, path: string): Promise<string>;
  /** Counts a request's body until the returned function is called. Throws `too-many-requests`. */
  hold(user: User, body: unknown): () => void;
  /** For every operation on a path from `confine`. */
  files(user: User): UserFiles;
  /** The command as it must be spawned to work on the user's files. */
  isolate(user: User, command: Command, options?: { write?: readonly string[] }): Command;
}

/** An authenticated request. */
export interface UserExchange extends HttpExchange {
  readonly user: User;
  /** Aborts once the response has ended or its client has gone. */
  readonly signal: AbortSignal;
}

export interface Routes {
  readonly table: RouteTable<UserExchange>;
  close(): void | Promise<void>;
}

export type RoutePlugin = (core: GatewayCore) => Routes;
