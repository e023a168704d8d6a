import type { IncomingMessage } from 'node:http';
import type { ContentBlock, StopReason } from '@agentclientprotocol/sdk';
import type { Logger } from 'pino';
import type { Policy } from '../../session/types.js';
import type { Problem } from '../../transport/problem.js';
import type { McpServerConfig } from '../mcp-types.js';

/** A preset's name, or a command. Fields beside `preset` replace the preset's. */
export type AgentConfig =
  | string
  | {
      preset?: string;
      command?: string;
      args?: string[];
      /** Added to the gateway's environment. */
      env?: Record<string, string>;
      /** Where the process starts, if not where the gateway did. Sessions have their own folder. */
      cwd?: string;
      /** The name that people see. */
      title?: string;
    };

/** What one user may take. 0 means no limit, which is the default for all but guests. */
export interface UserLimits {
  /** Agent processes at one time. */
  maxProcessesPerUser: number;
  /** Prompts in any 60 minutes. */
  promptsPerHour: number;
  /** Stored conversations. At the limit, new prompts are refused. */
  maxBytesPerUser: number;
  /** How long a turn may run. */
  maxTurnMs: number;
}

export interface Limits extends Partial<UserLimits> {
  /** One ACP or MCP message. 32 MiB. */
  maxMessageBytes: number;
  /** The files in one snapshot of a conversation's folder. 256 MiB; 0 turns snapshots off. */
  maxSnapshotBytes: number;
  /** Agent processes at one time. 16. */
  maxProcesses: number;
  /** Open sockets and requests. With `authenticate`, one user may hold half. 512, or 8 for each of `maxProcesses`. */
  maxConnections: number;
  /** One user's file and git requests that run or wait. 64. */
  maxWorkspaceRequests: number;
  /** What an agent may send in one AG-UI run, which the gateway holds in memory. 64 MiB. */
  maxRunBytes: number;
  /** Unsent bytes at which the gateway stops reading from a slow client's agent. 1 MiB. */
  maxBufferedBytes: number;
  /** How long an agent with no turn to run waits for its page to return. 5 minutes. */
  graceMs: number;
  /** How long turns go on with no page. 1 hour, or `graceMs` where that is set. */
  unattendedMs: number;
  /** How long an agent is kept for a page that is there but does nothing. 1 hour. */
  idleMs: number;
  /** How long an agent may take to start, or to load a conversation. 2 minutes. */
  startMs: number;
  /** The time between pings. 15 seconds. */
  heartbeatMs: number;
  /** How long `close()` and SIGTERM wait for running turns. 25 seconds with a `database`, else 0. */
  drainMs?: number;
  /** How long turns and requests wait for a `database` that is away. 30 seconds. */
  databaseOutageMs: number;
  /** How often `authenticate` is asked again about an open socket or stream. 0 means never. 1 minute. */
  reauthenticateMs: number;
}

/** A service that sandboxed agents may call, such as a model's API. */
export interface SandboxEndpoint {
  /** Only paths below this URL can be reached. */
  url: string;
  /** Added by the gateway on the way out, so their values never enter the sandbox. */
  headers?: Record<string, string>;
}

export interface SandboxConfig {
  /** Files and folders that agents may read, beside the system's and their own command. */
  read?: string[];
  /** A folder that is copied into each user's new home, for an agent's settings. */
  home?: string;
  /** By the name of the variable that holds the endpoint's loopback URL inside the sandbox. */
  endpoints?: Record<string, SandboxEndpoint>;
  /** For an agent and all its commands together. 2 GiB. */
  maxMemoryBytes?: number;
  /** Processes and threads in one sandbox. 512. */
  maxProcesses?: number;
}

export interface GuestsConfig {
  /** Each guest's workspace is a copy of this folder. By default it is empty. */
  template?: string;
  /** After this long, all that a guest has is deleted. 1 hour. */
  lifetimeMs?: number;
  /** New guests an hour from one client address. 10. */
  maxPerAddress?: number;
  /** How many proxies in front of the gateway append to `X-Forwarded-For`. `true` is 1. */
  trustProxy?: boolean | number;
  /** For all guests together, in any 24 hours. 500. */
  promptsPerDay?: number;
  /** Requests to `sandbox.endpoints`, for all guests together. 20 for each of `promptsPerDay`. */
  requestsPerDay?: number;
  /** One guest's workspace and home, in the sandbox. 512 MiB. */
  maxDiskBytes?: number;
  /** The names of those that guests get. By default, all. */
  agents?: string[];
  mcpServers?: string[];
  /** For each guest. Those that neither this nor the config's `limits` sets are low. */
  limits?: Partial<UserLimits>;
}

/** The config file. Relative paths start from the folder in which the gateway started. */
export interface GatewayConfig {
  /** The first is the default. */
  agents?: Record<string, AgentConfig>;
  /** Also offers each preset whose command is on PATH. */
  detectAgents?: boolean;
  /** Every session gets all of them. */
  mcpServers?: Record<string, McpServerConfig>;
  /** Decides permission requests and calls to `mcpServers` before any page can. */
  policy?: Policy;
  /** Given to the agent in each conversation, and not shown. */
  instructions?: string;
  /** The id of the mode in which a new conversation starts, if its agent has that mode. */
  mode?: string;
  /** Without this and `authenticate`, a random one is made. */
  token?: string;
  /** Encrypts the stored tokens of MCP servers. At least 32 characters. By default, `ACP_ELEMENTS_ENCRYPTION_KEY`. */
  encryptionKey?: string;
  /** The origins of pages that may connect, beside the gateway's own. */
  origins?: string[];
  /** The gateway's host names, beside localhost, IP addresses and those of `origins`. */
  hosts?: string[];
  /** The folder of a session that names none. */
  cwd?: string;
  /** The folders in which sessions may work. By default, `cwd`. */
  roots?: string[];
  /** What a client may pass to agents: its own `stdio` or `http` MCP servers, and vendor `meta`. */
  allowFromClients?: ('stdio' | 'http' | 'meta')[];
  /** Runs each agent under bubblewrap. It needs Linux. */
  sandbox?: boolean | SandboxConfig;
  /** Lets in pages that have no token. It needs `sandbox`, or `sandbox: false`. */
  guests?: boolean | GuestsConfig;
  /** Turns on the file and git routes. */
  workspace?: boolean;
  /** The prefix of every route, such as `/agent`. */
  path?: string;
  /** A folder to serve to anyone. Its `index.html` replaces the ready page. */
  static?: string;
  /** Where conversations are kept. By default, in the user's data folder. */
  dataDir?: string;
  /** A PostgreSQL URL. Conversations are kept there, and all gateways on it act as one. Needs the package `pg`. */
  database?: string;
  /** Where other gateways reach this one, such as `http://10.0.0.1:8787`. By default, where it listens. */
  advertise?: string;
  limits?: Partial<Limits>;
  logLevel?: 'debug' | 'info' | 'warn' | 'error' | 'silent';
  /** For `listen()`. 8787. */
  port?: number;
  /** For `listen()`. 127.0.0.1. */
  host?: string;
}

/** What `authenticate` says about a user. What it leaves out comes from the config. */
export interface GatewayUser {
  /** Conversations and processes belong to this id. */
  id: string;
  /** Names of configured agents, or this user's own agents. */
  agents?: string[] | Record<string, AgentConfig>;
  /** By default, the first of this user's `roots`. */
  cwd?: string;
  /** By default, this user's `cwd`. */
  roots?: string[];
  /** Names of configured servers, or this user's own servers. */
  mcpServers?: string[] | Record<string, McpServerConfig>;
  policy?: Policy;
  instructions?: string;
  mode?: string;
  /** Each replaces the config's limit of that name. */
  limits?: Partial<UserLimits>;
}

/** What the agent reports of a turn. Each agent gives its own subset. */
export interface TurnUsage {
  inputTokens?: number;
  outputTokens?: number;
  thoughtTokens?: number | null;
  cachedReadTokens?: number | null;
  cachedWriteTokens?: number | null;
  totalTokens?: number;
  /** The tokens in the context window, and its size. */
  used?: number;
  size?: number;
  /** Of the whole conversation so far. */
  cost?: { amount: number; currency: string };
}

export interface TurnEnd {
  /** The object that `authenticate` returned. */
  user: GatewayUser;
  sessionId: string;
  agent: string;
  stopReason: StopReason | 'error';
  /** Why the turn failed, or which limit stopped it. */
  problem?: Problem;
  usage?: TurnUsage;
  durationMs: number;
}

export interface GatewayOptions extends GatewayConfig {
  /**
   * Replaces the token check. `token` is the bearer token, from the header or the subprotocol.
   * Returning nothing, or throwing, refuses the request.
   */
  authenticate?(
    request: IncomingMessage,
    token: string | undefined,
  ): GatewayUser | null | undefined | Promise<GatewayUser | null | undefined>;
  /** Sees each prompt before it is stored or sent. Throw to refuse it: the user reads the message. */
  onPrompt?(event: { user: GatewayUser; sessionId: string; prompt: ContentBlock[] }): unknown;
  /** Called once for each turn that reached the agent, however it ended. */
  onTurnEnd?(turn: TurnEnd): unknown;
  /** By default, JSON lines on stderr. */
  log?: Logger;
}

export interface Agent {
  readonly name: string;
  readonly title: string;
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly cwd?: string;
}
