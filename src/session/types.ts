import type {
  AgentApp,
  AuthMethod,
  CreateTerminalRequest,
  ElicitationSchema,
  McpServer,
  ReadTextFileRequest,
  SessionUpdate,
  Stream,
  WriteTextFileRequest,
} from '@agentclientprotocol/sdk';
import type { GuestAccess } from '../transport/acp-address.js';
import type { EarlySocket } from '../transport/early-socket.js';
import type { Token } from '../transport/socket-address.js';
import type { ConversationStatus, GatewayHello, PromptOrigin } from '../transport/extensions.js';
import type { McpHandler } from '../transport/mcp.js';
import type { Problem } from '../transport/problem.js';
import type { Store } from '../transport/store.js';
import type { SavedValues } from './saved-values.js';
import type { WireEvent } from '../transport/streams.js';
import type {
  ContentBlock,
  Cursor,
  PermissionRequest,
  PermissionSource,
  PromptContext,
  QueuedPrompt,
  RememberedAnswer,
  SessionState,
  StopReason,
  ToolKind,
  ToolCall,
} from './state.js';

export type { Token };

export type Decision = 'allow' | 'deny' | 'ask';

/** Matches when all its fields do. `name`, `server` and `path` are globs; a list means any of them. */
export interface PolicyRule {
  decision: Decision;
  kind?: ToolKind | readonly ToolKind[];
  name?: string | readonly string[];
  path?: string | readonly string[];
  server?: string | readonly string[];
  source?: PermissionSource | readonly PermissionSource[];
}

/** The first matching rule decides. With no decision, an App may call its own server and all else asks. */
export type Policy =
  | Decision
  | readonly PolicyRule[]
  | { rules?: readonly PolicyRule[]; default?: Decision }
  | ((request: PermissionRequest) => Decision | undefined | Promise<Decision | undefined>);

export interface AuditRecord {
  readonly time: number;
  readonly request: PermissionRequest;
  readonly outcome: 'allowed' | 'denied' | 'cancelled';
  readonly by: 'policy' | 'user' | 'remembered' | 'unattended' | 'policy-error' | 'cancel';
  readonly optionId?: string;
}

/** A question from the agent or from an MCP server: a form to fill in, or a URL to visit. */
export type Elicitation = { readonly id: string } & ElicitationQuestion;

export type ElicitationQuestion = {
  readonly message: string;
  readonly sessionId?: string;
  /** The MCP server that asks; absent when the agent does. */
  readonly server?: string;
} & (
  | { readonly mode: 'form'; readonly schema: ElicitationSchema }
  | { readonly mode: 'url'; readonly url: string }
);

export type ElicitationAnswer =
  | { action: 'accept'; content?: Record<string, string | number | boolean | string[]> }
  | { action: 'decline' | 'cancel' };

export interface SessionSummary {
  readonly id: string;
  readonly cwd: string;
  readonly title?: string;
  readonly updatedAt?: string;
  /** From a gateway, as it was when the list was fetched. */
  readonly status?: ConversationStatus;
}

export interface ListOptions {
  /** Adds a page. */
  more?: boolean;
  /** Starts again. */
  refresh?: boolean;
  /** Words that must all occur in the title or, on a gateway, in the prompts and replies. */
  search?: string;
}

export type Capability =
  | 'image'
  | 'audio'
  | 'embeddedContext'
  | 'mcp'
  | 'list'
  | 'load'
  | 'resume'
  | 'close'
  | 'delete'
  | 'logout'
  | 'fork';

export interface ClientState {
  readonly status:
    'idle' | 'connecting' | 'ready' | 'reconnecting' | 'auth-required' | 'error' | 'closed';
  /** Why the status is `error` or `reconnecting`. */
  readonly problem?: Problem;
  readonly agent?: { readonly name: string; readonly title?: string; readonly version: string };
  /** What the agent can do; `mcp` is MCP-over-ACP, which Apps and page tools need. */
  readonly capabilities: Readonly<Record<Capability, boolean>>;
  readonly authMethods: readonly AuthMethod[];
  /** Present when the endpoint is an acp-elements gateway. */
  readonly gateway?: Readonly<GatewayHello>;
  /** The open sessions. */
  readonly sessions: readonly Session[];
  /** The pages of `listSessions` so far, kept current as sessions change. */
  readonly history?: {
    readonly sessions: readonly SessionSummary[];
    readonly more: boolean;
    readonly search?: string;
  };
  readonly elicitations: readonly Elicitation[];
  /** The last 500 permission outcomes. */
  readonly audit: readonly AuditRecord[];
}

export interface ClientEvents {
  /** Each update, after the state holds it. `sessionId` is a subagent's where the update is. */
  update: { session: Session; sessionId: string; update: SessionUpdate; replay: boolean };
  /** A turn that this client saw running has ended. */
  'turn-end': { session: Session; stopReason?: StopReason; problem?: Problem };
  /** A request has joined a session's `permissions`. */
  permission: { session: Session; request: PermissionRequest };
  audit: AuditRecord;
  /** A notification whose method ACP does not define. */
  extension: { method: string; params: unknown };
  /** Something was skipped, such as a malformed update. The conversation goes on. */
  problem: Problem;
  /** Every JSON-RPC message. */
  wire: WireEvent;
  deleted: { sessionId: string };
}

export interface FileSystemCallbacks {
  readTextFile?(request: ReadTextFileRequest): string | Promise<string>;
  writeTextFile?(request: WriteTextFileRequest): void | Promise<void>;
}

/** Runs a command to its end. Report output through `write`, and kill the command on `signal`. */
export type TerminalCallback = (
  request: CreateTerminalRequest,
  context: { write(text: string): void; signal: AbortSignal },
) => Promise<{ exitCode?: number | null; signal?: string | null }>;

/** Give one of `url`, `stream` and `agent`; beside `url`, `agent` is the name of a gateway's agent. */
export interface ClientOptions {
  /** An ACP WebSocket endpoint: `ws(s):`, `http(s):`, or relative to the page. */
  url?: string;
  /** Any SDK stream. A function is called again for each reconnection. */
  stream?: Stream | (() => Stream | Promise<Stream>);
  agent?: string | Pick<AgentApp, 'connect'>;
  /** A function is called for each connection attempt. */
  token?: Token;
  /** Names the agent process on a gateway. Pass the same one after a reload to return to it. */
  connectionId?: string;
  /** For Node before 22, which has none: the `ws` package's. */
  WebSocket?: new (url: string, protocols?: string[]) => unknown;
  /** How long to keep trying after a connection drops: five minutes by default, and 0 not to. */
  reconnectMs?: number;
  /** @internal */
  guest?: GuestAccess;
  /** @internal */
  early?: EarlySocket;
  policy?: Policy;
  fs?: FileSystemCallbacks;
  terminal?: TerminalCallback;
}

/** MCP servers that the client offers to the agent over ACP. */
export interface McpProvider {
  /** Their names, once they are ready to list their tools. Asked before each session opens. */
  servers(): Promise<readonly string[]>;
  /** Whether the client runs this server itself, and does not reach it through a gateway's relay. */
  owns?(name: string): boolean;
  handle: McpHandler;
}

export interface SessionOptions {
  cwd?: string;
  /** For the agent, and not shown. A gateway keeps them; any other agent needs them at each load. */
  instructions?: string;
  /** The id of the mode in which a new conversation starts. */
  mode?: string;
}

export interface Client extends Store<ClientState> {
  readonly connectionId: string;
  /** Can be replaced at any time. */
  policy: Policy | undefined;
  /** Connects, or after an error connects again and brings the open sessions back. Other methods call it. */
  connect(): Promise<void>;
  /** Rejects with the code `auth-required`, and sets that status, when the agent wants a sign-in. */
  newSession(options?: SessionOptions): Promise<Session>;
  /** Opens a conversation with its history. One that is open already is returned. */
  loadSession(id: string, options?: SessionOptions): Promise<Session>;
  /** Opens a conversation without its history. */
  resumeSession(id: string, options?: SessionOptions): Promise<Session>;
  /** All pages so far, from the cache if there is one. */
  listSessions(options?: ListOptions): Promise<readonly SessionSummary[]>;
  deleteSession(id: string): Promise<void>;
  /** `apiKey` is for a method with `_meta['api-key']`. It goes to the agent, and is not kept here. */
  authenticate(methodId: string, options?: { apiKey?: string }): Promise<void>;
  logout(): Promise<void>;
  /**
   * Says that someone will answer permission requests and elicitations, until the returned
   * function is called. While no one does, each is refused at once.
   */
  attend(): () => void;
  answerElicitation(id: string, answer: ElicitationAnswer): void;
  /** Sends a vendor extension request. */
  request(method: `_${string}`, params?: unknown): Promise<unknown>;
  on<Name extends keyof ClientEvents>(
    name: Name,
    listener: (event: ClientEvents[Name]) => void,
  ): () => void;
  /** Drops the connection. A gateway keeps the agent, and its running turn, for the grace period. */
  close(): void;
  /** @internal Sets what sessions opened from now on offer; returns a function that withdraws it. */
  provide(provider: McpProvider): () => void;
  /**
   * @internal The `gateway.user` that the token stands for now. The connection is left alone, and
   * nothing is sent if it was made with this token. Rejects if the gateway refuses the token.
   */
  identify(): Promise<string | undefined>;
  /** @internal Asks the user on behalf of an MCP server. */
  elicit(question: ElicitationQuestion, signal?: AbortSignal): Promise<ElicitationAnswer>;
  /** @internal What a session that opens now declares. */
  mcpServers(): Promise<McpServer[]>;
  /** @internal What must never be written to a recording. */
  secrets(): string[];
  /** @internal Where the gateway's MCP relay is, with a fresh token. Undefined without `url`. */
  relay(): Promise<{ url: string; protocols: string[] } | undefined>;
}

export interface PromptOptions {
  origin?: PromptOrigin;
  /** Takes the prompt out of the queue, or cancels its turn. */
  signal?: AbortSignal;
  /** @internal Its id in the queue, and at the gateway. */
  id?: string;
}

/** @internal A session's queue, for an owner that stores it. */
export interface PromptQueue {
  /** The prompts that have not become turns, including one that is on its way. */
  readonly unsent: readonly QueuedPrompt[];
  /** After a failure the prompts that wait are held, and not sent or dropped. */
  holdsOnFailure: boolean;
  /** Puts stored prompts first, in their order, except those that have run. */
  restore(prompts: readonly QueuedPrompt[]): void;
  /** Sends nothing until the returned function is called. */
  pause(): () => void;
  /** Holds the prompts that wait, and rejects their promises. */
  hold(problem: Problem): void;
  sendHeld(): void;
}

export type ActionToAuthorize = Pick<PermissionRequest, 'source' | 'name'> &
  Partial<Pick<PermissionRequest, 'title' | 'kind' | 'paths' | 'server' | 'input' | 'content'>>;

export interface Session extends Store<SessionState> {
  readonly id: string;
  readonly client: Client;
  /**
   * Queues a prompt behind the running turn, and resolves when its own turn ends; with `cancelled`
   * if it leaves the queue unsent. Rejects with a `ProblemError` if it fails.
   */
  prompt(content: string | readonly ContentBlock[], options?: PromptOptions): Promise<StopReason>;
  /** Stops the turn, empties the queue and cancels pending permission requests. With an id, stops that subagent alone. */
  cancel(subagentId?: string): void;
  /**
   * Ends the running turn of an agent that ignores `cancel()`. A gateway ends the agent's process,
   * which fails its other turns; any other connection is dropped. The client reconnects as after any drop.
   */
  endAgent(): Promise<void>;
  /** Takes one prompt out of the queue. */
  unqueue(id: string): void;
  /** Answers one of `permissions` with one of its options. Returns false if it was no longer pending. */
  answer(requestId: string, optionId: string): boolean;
  /** Takes back one of `answers`, or without an id all of them. */
  forgetAnswer(id?: string): void;
  /** Brings back stored `answers`. They also answer the requests that wait. */
  restoreAnswers(answers: readonly RememberedAnswer[]): void;
  /** Sets or, without `context`, removes what goes with the next prompt under this key. */
  setContext(key: string, context?: Omit<PromptContext, 'key'>): void;
  setMode(modeId: string): Promise<void>;
  setConfigOption(id: string, value: string | boolean): Promise<void>;
  /** Ends the session here and, if it can close sessions, in the agent. Its history stays there. */
  close(): Promise<void>;
  /** @internal */
  readonly promptQueue: PromptQueue;
  /** @internal */
  readonly cursors: Iterable<Cursor>;
  /** @internal */
  readonly saved: SavedValues;
  /** @internal Each plan update, with the length of the timeline when it came. */
  readonly planHistory: readonly { position: number; update: SessionUpdate }[];
  /** @internal The latest call with the agent's id, found without building `toolCalls`. */
  findToolCall(toolCallId: string): ToolCall | undefined;
  /** @internal Puts an action of ours before the broker. */
  authorize(action: ActionToAuthorize, signal?: AbortSignal): Promise<boolean>;
}
