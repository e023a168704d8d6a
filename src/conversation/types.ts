import type { SessionUpdate } from '@agentclientprotocol/sdk';
import type { AppHost, PageTool, Servers } from '../apps/types.js';
import type { Recording } from '../replay/format.js';
import type { Player, PlayerState } from '../replay/player.js';
import type {
  ContentBlock,
  PermissionRequest,
  QueuedPrompt,
  SessionState,
  StopReason,
} from '../session/state.js';
import type {
  Client,
  ClientOptions,
  ClientState,
  Elicitation,
  Policy,
  Session,
  Token,
} from '../session/types.js';
import type { ActiveConversation } from '../transport/extensions.js';
import type { Problem } from '../transport/problem.js';
import type { Store } from '../transport/store.js';

export type SessionStatus =
  'idle' | 'connecting' | 'ready' | 'running' | 'reconnecting' | 'auth-required' | 'error';

export interface StatusDetail {
  readonly status: SessionStatus;
  /** Why the status is `error`. */
  readonly problem?: Problem;
}

export interface UpdateDetail {
  /** The conversation's id, or that of one of its subagents. */
  readonly sessionId: string;
  readonly update: SessionUpdate;
  /** It is history that is being loaded again. */
  readonly replay: boolean;
}

/** Holds the agent's reason, or the problem that broke the turn. */
export interface TurnEndDetail {
  readonly stopReason?: StopReason;
  readonly problem?: Problem;
}

export interface PromptDetail {
  readonly content: readonly ContentBlock[];
  /** Its text blocks, joined. */
  readonly text: string;
}

export interface PermissionDetail {
  readonly request: PermissionRequest;
  /** Answers with one of the request's options. Returns false if it was no longer pending. */
  respond(optionId: string): boolean;
}

/** The part of Web Storage that a conversation uses. */
export interface ConversationStorage {
  getItem(key: string): string | null;
  setItem(key: string, value: string): void;
  removeItem(key: string): void;
}

/** Give one of `src`, `client` and `replay`. Most options are those of `<acp-session>`. */
export interface ConversationOptions extends Pick<ClientOptions, 'WebSocket'> {
  src?: string;
  token?: Token;
  agent?: string;
  cwd?: string;
  instructions?: string;
  mode?: string;
  sessionId?: string;
  client?: Client;
  replay?: string;
  servers?: Servers;
  tools?: readonly PageTool[];
  policy?: Policy;
  workerUrl?: string;
  /** Keeps what is unsent, and the id of the conversation. Without it, nothing outlasts the store. */
  storage?: ConversationStorage;
  /** Tells apart the records of two stores that have the same source and storage. */
  id?: string;
  /** Called before a prompt of the user or the page is sent. Return false to hold it back. */
  onPrompt?(detail: PromptDetail): boolean | void;
  /** Called for each permission request. Return false to keep it out of `permissions`. */
  onPermission?(detail: PermissionDetail): boolean | void;
  /** @internal Keeps a guest's token, if `storage` should not. */
  guestStorage?: ConversationStorage;
  /** @internal False while the element is out of the page, and so holds no record. */
  mounted?: boolean;
  /** @internal What is wrong with the element's own attributes. */
  problems?: readonly Problem[];
  /** @internal Loads the code that the element needs once it is connected. */
  preload?(): Promise<unknown>;
}

export interface OpenOptions {
  /** Leaves the running turn, and the prompts behind it, to go on. */
  keepRunning?: boolean;
  /** The agent of an entry of `activity`. A turn with another agent always goes on. */
  agent?: string;
}

/** A file in the draft. */
export interface Attachment {
  readonly name?: string;
  /** Absent while the file is being read. */
  readonly content?: ContentBlock;
}

/** Something that a prompt can point at. */
export interface Mention {
  readonly name: string;
  readonly uri: string;
  /** Embedded in the prompt, if the agent takes embedded context. Otherwise it describes the link. */
  readonly text?: string;
}

/** The draft is a new version of an earlier prompt. */
export interface Editing {
  /** The prompt's id in the timeline. */
  readonly id: string;
  /** `submit` goes on in a new conversation that ends before that prompt. Otherwise it adds to this one. */
  readonly forks: boolean;
  /** The agent is making that conversation. */
  readonly forking?: boolean;
}

/** A problem that does not stop the conversation. */
export interface Notice {
  readonly problem: Problem;
  /** `error` for an action that failed, `warning` for a part that is out of service. */
  readonly severity: 'error' | 'warning';
  /** The MCP server that `retry` would reconnect. */
  readonly server?: string;
}

/** What the state repeats of the open session. A chunk of streamed text changes none of it. */
export type SessionSummaryState = Partial<
  Pick<
    SessionState,
    | 'title'
    | 'context'
    | 'plans'
    | 'commands'
    | 'modes'
    | 'modeId'
    | 'configOptions'
    | 'usage'
    | 'answers'
    | 'stopping'
  >
>;

export interface ConversationState
  extends
    SessionSummaryState,
    Partial<Pick<ClientState, 'capabilities' | 'authMethods' | 'history'>> {
  readonly status: SessionStatus;
  /** Why the status is `error`. */
  readonly problem?: Problem;
  readonly notices: readonly Notice[];
  /** The gateway's opaque id of the user. */
  readonly user?: string;
  /** The name of the gateway's agent that is in use or being started. */
  readonly agent?: string;
  readonly agentTitle?: string;
  /** What `chooseAgent` takes. It is empty where the options fix the agent. */
  readonly agents: readonly { readonly name: string; readonly title: string }[];
  readonly client?: Client;
  readonly apps?: AppHost;
  /** The conversation on show. Subscribe to it for the timeline. */
  readonly session?: Session;
  /** There is no message or App to show, and none is being loaded. */
  readonly empty: boolean;
  readonly draft: string;
  readonly files: readonly Attachment[];
  readonly editing?: Editing;
  /** Prompts that wait for the connection, for the running turn or, if `held`, for `sendHeld`. */
  readonly queue: readonly QueuedPrompt[];
  readonly permissions: readonly PermissionRequest[];
  readonly elicitations: readonly Elicitation[];
  /** The conversations that run, wait for the user or are unread, the one on show included. */
  readonly activity: readonly ActiveConversation[];
  /** @internal Where a turn was running when the record was last written, perhaps by an earlier page. */
  readonly wasBusy?: 'shown' | 'other';
  /** While a guest waits for an agent of a full gateway: from 1. */
  readonly placeInLine?: number;
  /** The source is a recording. */
  readonly replaying: boolean;
  /** @internal */
  readonly player?: Player;
  /** @internal */
  readonly playback?: PlayerState;
  /** @internal */
  readonly servers?: ReturnType<AppHost['getSnapshot']>['servers'];
  /** @internal An agent other than the default was chosen. */
  readonly agentChosen?: boolean;
}

export interface ConversationEvents {
  status: StatusDetail;
  update: UpdateDetail;
  'turn-end': TurnEndDetail;
  /** Each problem once, as it arises. */
  problem: Problem;
  /** The user or the page has added a prompt or an App. */
  sent: undefined;
}

/**
 * Owns what a user has in a chat: the conversation on show, the draft, the prompts that wait and
 * the problems. Methods that return nothing report a failure through the state.
 */
export interface ConversationStore extends Store<ConversationState> {
  on<Name extends keyof ConversationEvents>(
    name: Name,
    listener: (event: ConversationEvents[Name]) => void,
  ): () => void;
  /** Changes some options. A new source, or a token of another user, starts a new connection. */
  configure(changes: ConversationOptions): void;
  /**
   * Connects, or after a failure tries again. Resolves once a conversation is open, or for a guest
   * once the gateway has said that the first prompt will open one.
   */
  connect(): Promise<void>;
  /** Drops the connection and keeps the records. A gateway keeps the running turn. */
  close(): void;

  setDraft(text: string): void;
  attach(files: Iterable<File | Mention>): void;
  removeFile(file: Attachment): void;
  /** Sends the draft once its files are read. If it fails, it is the draft again. */
  submit(): void;
  /** Sends a prompt behind the running turn, and resolves when its own turn ends. */
  prompt(content: string | readonly ContentBlock[]): Promise<StopReason>;
  /** Puts an earlier prompt in the draft, and sets `editing`. Without an id, it ends that. */
  edit(id?: string): void;
  /** Sends the last prompt again, if its turn failed or was stopped. */
  retryTurn(): void;
  unqueue(id: string): void;
  /** Sends the prompts in `queue` that are `held`. */
  sendHeld(): void;
  /** Stops the turn, and drops the prompts that wait. */
  cancel(): void;
  /** Stops the turn, and moves the user's waiting prompts to the draft. */
  stop(): void;

  /** Leaves the conversation, stopping its turn, for the one with this id or else a new one. */
  open(sessionId?: string, options?: OpenOptions): Promise<void>;
  /** Stops the turn of an entry of `activity`. */
  stopConversation(sessionId: string, agent?: string): Promise<void>;
  /** Gives a conversation a title that the agent cannot replace. It needs a gateway. */
  rename(sessionId: string, title: string): Promise<void>;
  /** A conversation as a Markdown document: by default, the one on show. */
  toMarkdown(sessionId?: string): Promise<string>;
  /** Deletes a conversation. The one on show first gives way to a new one. */
  delete(sessionId: string): Promise<void>;
  /** Switches to one of `agents`, or with an empty name to the gateway's default. The turn goes on. */
  chooseAgent(name: string): void;
  /** Takes back one of `answers`. */
  forgetAnswer(id: string): void;
  /** Runs an action on `session`, `client` or `apps`, and puts its failure in `notices`. */
  attempt(action: () => Promise<unknown>): Promise<void>;
  /** Connects again, or with a notice's `server` reconnects that. */
  retry(server?: string): void;
  dismiss(notice: Notice): void;
  record(): Promise<Recording>;

  /** @internal Opens a conversation, even for a guest who has sent no prompt. */
  requireSession(): Promise<void>;
  /** @internal Sends text as if it were the draft. */
  submitText(text: string): void;
  /** @internal Runs an App's tool for the user, in the transcript. */
  launch(server: string, tool: string): void;
  /** @internal Plays the recording again, or with `live` leaves it for the agent. */
  replayAgain(live?: boolean): Promise<void>;
  /** @internal */
  report(error: unknown): void;
  /** @internal The task is awaited before the session on show is closed. */
  beforeLeave(task: () => Promise<unknown>): () => void;
  /** @internal What the user has entered so far, by field. It outlasts a reconnection. */
  formValues(question: Elicitation): Map<string, string[]>;
}
