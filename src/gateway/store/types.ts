// What the gateway needs of storage. test/unit/gateway/store/contract.js holds every store to it.
import type { SessionConfigOption, SessionModeState } from '@agentclientprotocol/sdk';
import type { ConversationStatus } from '../../transport/extensions.js';
import type { Text } from '../heap.js';

/** Whose conversations: those of one user with one agent. */
export interface Scope {
  readonly user: string;
  readonly agent: string;
}

/** What is known of a conversation without reading its records. */
export interface Metadata {
  sessionId: string;
  /** It differs when the agent gave an id that was taken, or had to open the session anew. */
  agentSessionId: string;
  /** Absent only where damage has cost it. */
  cwd?: string;
  /** It has had a prompt or an App, and so is listed and kept. */
  prompted?: boolean;
  /** It has had an App and no prompt, so its agent has not stored it. */
  appsOnly?: boolean;
  title?: string;
  /** The page's instructions for the agent. */
  instructions?: string;
  /** A digest of the instructions that last went to the agent with a prompt. */
  instructed?: string;
  /** The user gave the title, so the agent's titles do not replace it. */
  renamed?: boolean;
  status?: ConversationStatus | null;
  modes?: SessionModeState | null;
  configOptions?: SessionConfigOption[] | null;
}

/** A numbered notification. `line` is all of it as JSON, which is what clients are sent. */
export interface JournalRecord {
  readonly seq: number;
  readonly method: string;
  /** A long record parses its line at each reading. */
  readonly params: Record<string, unknown>;
  readonly line: Text;
}

/**
 * The right to write one conversation, which the store renews until it is released. Call one
 * writing method at a time. Each resolves once a killed gateway could no longer lose the change,
 * and rejects with `lease-lost`, having changed nothing, once another lease has been granted.
 */
export interface Lease {
  /** Greater than that of every earlier lease on this conversation. */
  readonly fence: number;
  /** The metadata when the lease was granted. */
  readonly metadata: Readonly<Metadata>;
  /** The number of the last record when the lease was granted, or 0. */
  readonly seq: number;
  /** Aborts, with `lease-lost`, when the store finds that the lease has passed to another. */
  readonly lost: AbortSignal;
  /** Adds records, whose numbers go on from the last with no gap, and changes metadata. */
  write(records: readonly JournalRecord[], changes?: Partial<Metadata>): Promise<void>;
  /** The records above `after`, in order. */
  read(after?: number): AsyncIterable<JournalRecord>;
  /** Sets a value that changes in place, such as an App's state. It goes with the conversation. */
  put(key: string, json: Text): Promise<void>;
  /** The latest JSON of each key, in any order. */
  values(): AsyncIterable<[key: string, json: Text]>;
  /** Deletes the conversation, and ends the lease. */
  remove(): Promise<void>;
  /** Harmless on a lease that has ended. */
  release(): Promise<void>;
}

export interface Summary extends Pick<Metadata, 'sessionId' | 'cwd' | 'title'> {
  /** When its last record was written, in ISO 8601. */
  readonly updatedAt: string;
  /** As `listedStatus` gives it. */
  readonly status?: ConversationStatus;
}

export interface ListQuery {
  readonly limit: number;
  /** The `nextCursor` of the page before. A change between pages repeats nothing. */
  readonly cursor?: string;
  readonly cwd?: string;
  /** Words that must all occur, in any letter case, in the title, the prompts or the replies. */
  readonly search?: string;
  /** Only those with a status. It is polled, so unleased ones beyond the latest 200 may be left out. */
  readonly marked?: boolean;
  /** A conversation that has had no prompt is listed only if its id is here. */
  readonly unprompted?: readonly string[];
}

export interface Listing {
  /** The latest first. */
  readonly conversations: Summary[];
  readonly nextCursor?: string;
}

/** Small JSON values by id. A value that cannot be read back is given as `null`. */
export interface Documents {
  /** Resolves with undefined if there is none. */
  get(id: string): Promise<unknown>;
  list(): Promise<unknown[]>;
  /**
   * Replaces a value with what `change` makes of it, with no other gateway's update in between.
   * Undefined stands for no value, both ways. Updates of one id apply in the order of the calls.
   */
  update(id: string, change: (value: unknown) => unknown): Promise<void>;
}

/** Several gateways may share one. Every failure is a `ProblemError`. */
export interface RecordStore {
  /** Resolves with undefined if the scope has a conversation with this id. */
  create(scope: Scope, metadata: Metadata): Promise<Lease | undefined>;
  /** Rejects with `session-not-found`, `conversation-in-use` or `journal-unreadable`. */
  acquire(scope: Scope, sessionId: string): Promise<Lease>;
  /** Deletes a conversation, readable or not, if it exists. Rejects with `conversation-in-use`. */
  remove(scope: Scope, sessionId: string): Promise<void>;
  list(scope: Scope, query: ListQuery): Promise<Listing>;
  /** Deletes conversations with no prompt, no lease and no change since `before`; at least the oldest. */
  prune(scope: Scope, before: Date): Promise<void>;
  /** How much room a user's conversations take, with all agents. */
  bytesOf(user: string): Promise<number>;
  /** Deletes a user's conversations, leased or not, and the documents that they own. */
  removeUser(user: string): Promise<void>;
  /** `collection` is a name in the code, such as `ag-ui`. `owner` is any text, such as a user's id. */
  documents(collection: string, owner: string): Documents;
  /** Releases the leases that are left. */
  close(): Promise<void>;
}
