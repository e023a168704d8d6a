import type {
  AvailableCommand,
  ContentBlock,
  PermissionOption,
  PlanEntry,
  SessionConfigOption,
  SessionMode,
  StopReason,
  ToolCallContent,
  ToolCallLocation,
  ToolCallStatus,
  ToolKind,
} from '@agentclientprotocol/sdk';
import type { PromptOrigin } from '../transport/extensions.js';
import type { Problem } from '../transport/problem.js';

// These SDK types are stable across protocol versions. The types built from them are this package's own.
export type { ContentBlock, PermissionOption, StopReason, ToolKind };

/** Something that an App wants the model to know. It rides along with the next prompt. */
export interface PromptContext {
  readonly key: string;
  readonly label: string;
  readonly content: readonly ContentBlock[];
}

/** Adjacent text is joined into one block, so only the last block of a message grows. */
export interface MessageEntry {
  readonly type: 'message';
  readonly id: string;
  readonly role: 'user' | 'agent' | 'thought';
  readonly content: readonly ContentBlock[];
  /** More of it may come. */
  readonly streaming: boolean;
  /** The agent's own id for it. */
  readonly messageId?: string;
  readonly origin?: PromptOrigin;
  /** The labels of the App context that went with this prompt. */
  readonly context?: readonly string[];
  /** Set on a message between sessions, such as a subagent's report. */
  readonly between?: { readonly from?: string; readonly to?: string };
}

export interface ToolCall {
  readonly type: 'tool';
  readonly id: string;
  readonly toolCallId: string;
  readonly title?: string;
  readonly name?: string;
  readonly kind?: ToolKind;
  /** Absent until the agent gives one. `cancelled` is ours: the turn ended with the call still open. */
  readonly status?: ToolCallStatus | 'cancelled';
  readonly content: readonly ToolCallContent[];
  readonly locations: readonly ToolCallLocation[];
  readonly input?: unknown;
  readonly output?: unknown;
}

export interface NoticeEntry {
  readonly type: 'notice';
  readonly id: string;
  readonly severity: string;
  readonly title: string;
  readonly description?: string;
}

export interface CompactionEntry {
  readonly type: 'compaction';
  readonly id: string;
  readonly status: string;
  readonly summary: readonly ContentBlock[];
  readonly error?: string;
}

export interface SubagentEntry {
  readonly type: 'subagent';
  readonly id: string;
  readonly sessionId: string;
  readonly title?: string;
  readonly description?: string;
  /** `running`, `idle`, `requires_action`, or what else the agent says. */
  readonly status?: string;
  /** Why it is idle: a turn's stop reason, or `error`. */
  readonly stopReason?: string;
  /** The cause, where it failed and the agent gave one. */
  readonly error?: string;
  readonly cancelable: boolean;
  readonly timeline: readonly Entry[];
}

/** Ends every turn: with the agent's reason, or with the problem that broke it. */
export interface TurnEndEntry {
  readonly type: 'turn-end';
  readonly id: string;
  readonly stopReason?: StopReason;
  readonly problem?: Problem;
}

/** One row of a conversation. Rows are only added or replaced in place, and ids are the same in a replay. */
export type Entry =
  MessageEntry | ToolCall | NoticeEntry | CompactionEntry | SubagentEntry | TurnEndEntry;

export interface Plan {
  readonly id: string;
  readonly entries: readonly PlanEntry[];
  /** A plan written as a document has this and no entries. */
  readonly markdown?: string;
}

export interface Terminal {
  readonly command?: string;
  readonly output: string;
  readonly exit?: { readonly code?: number; readonly signal?: string };
}

export interface Usage {
  /** Tokens in the context window, and its size. */
  readonly used: number;
  readonly size: number;
  readonly cost?: { readonly amount: number; readonly currency: string };
}

export interface QueuedPrompt {
  readonly id: string;
  readonly content: readonly ContentBlock[];
  readonly origin?: PromptOrigin;
  /** The App context of the moment that it was queued. */
  readonly context?: readonly PromptContext[];
  /** It is sent only once the user says so, as after a turn that failed. */
  readonly held?: boolean;
}

/** What wants to act: the agent, a page or App tool that it calls, an App, or a `fs` or `terminal` callback. */
export type PermissionSource = 'agent' | 'page-tool' | 'app' | 'fs' | 'terminal';

export interface PermissionRequest {
  readonly id: string;
  readonly sessionId: string;
  readonly source: PermissionSource;
  readonly title: string;
  /** The tool's name; its title where the agent gives no name. */
  readonly name: string;
  readonly kind: ToolKind;
  /** Every path that the request names, with `.` and `..` resolved. */
  readonly paths: readonly string[];
  /** The MCP server, for `app` and `page-tool`. */
  readonly server?: string;
  readonly toolCallId?: string;
  readonly input?: unknown;
  readonly content: readonly ToolCallContent[];
  readonly options: readonly PermissionOption[];
}

/** The requests that an “always” answer covers: those whose fields here are all equal. */
export interface AnswerScope extends Pick<
  PermissionRequest,
  'source' | 'server' | 'kind' | 'paths'
> {
  /** `files`: any such edit or read of `paths`. `command` and `call`: only the same `input`. */
  readonly covers: 'files' | 'command' | 'call';
  readonly name?: string;
  readonly title?: string;
  readonly input?: unknown;
  /** What a call that has no input showed in its place. */
  readonly content?: readonly ToolCallContent[];
}

/** An “always” answer. It holds in one conversation, and is plain JSON. */
export interface RememberedAnswer {
  readonly id: string;
  readonly decision: 'allow' | 'deny';
  /** The title of the request that it first answered. */
  readonly title: string;
  readonly scope: AnswerScope;
}

/** @internal An ACP session cursor: a place in the history that the agent can return to. */
export interface Cursor {
  readonly cursorId: string;
  readonly capabilities?: { readonly fork?: object | null } | null;
  readonly anchor?: Readonly<Record<string, unknown>> | null;
  /** The length of the timeline when it was announced. */
  readonly position: number;
}

export interface LogRecord {
  readonly time: number;
  readonly update: unknown;
}

/** What the agent's updates add up to. */
export interface Conversation {
  readonly timeline: readonly Entry[];
  /** The timeline's tool calls, and those of its subagents, in order of arrival. */
  readonly toolCalls: readonly ToolCall[];
  readonly terminals: Readonly<Record<string, Terminal>>;
  readonly plans: readonly Plan[];
  readonly commands: readonly AvailableCommand[];
  readonly modes: readonly SessionMode[];
  readonly modeId?: string;
  readonly configOptions: readonly SessionConfigOption[];
  readonly usage?: Usage;
  readonly title?: string;
  readonly updatedAt?: string;
  /** Why the last turn ended. */
  readonly stopReason?: StopReason;
}

export interface SessionState extends Conversation {
  readonly id: string;
  readonly cwd: string;
  /** `detached`: the connection is down or another tab has the conversation. The transcript stays. */
  readonly status: 'loading' | 'ready' | 'running' | 'detached' | 'closed';
  /** Why it is detached, where the client's own state does not say. */
  readonly problem?: Problem;
  /**
   * Set from `cancel()` until the turn ends. It is `overdue` once the agent has had five seconds,
   * which is the time to offer `endAgent()`.
   */
  readonly stopping?: 'waiting' | 'overdue';
  /** Prompts that wait for the running turn. */
  readonly queue: readonly QueuedPrompt[];
  readonly context: readonly PromptContext[];
  /** Requests that wait for the user, oldest first. */
  readonly permissions: readonly PermissionRequest[];
  /** The user's “always” answers, oldest first. */
  readonly answers: readonly RememberedAnswer[];
  /** The last 100 updates as they came. */
  readonly log: readonly LogRecord[];
}
