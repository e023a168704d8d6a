/**
 * What the gateway and its clients add to ACP v1. A client that knows none of it still works:
 * the gateway sends `_acp-elements/*` only to one whose `initialize` has a {@link ClientHello}.
 */
import type { ContentBlock, StopReason } from '@agentclientprotocol/sdk';
import type { Problem } from './problem.js';

/** The key of our data in any `_meta`. */
export const META = 'acp-elements';

/** Notification to the client, with {@link TurnNotification}. Journaled and numbered like updates. */
export const TURN = '_acp-elements/turn';
/** Notification to the client, with a {@link Problem}: why the gateway is about to close the socket. */
export const PROBLEM = '_acp-elements/problem';
/** Notification to the client, with `{ sessionId }`: another socket has loaded this conversation. */
export const TAKEN_OVER = '_acp-elements/taken_over';
/** Notification to the client, with `{ messages }`: several `session/update` notifications, in order. */
export const BATCH = '_acp-elements/batch';
/** Notification to the client, with `{ text, last? }`: a piece of the JSON of a long message. */
export const PART = '_acp-elements/part';
/** Request from the client, with `{ sessionId }`: cancels its turn by ending the agent's process. */
export const END_AGENT = '_acp-elements/end_agent';
/** Request from a client that has sent {@link WATCH}, with `{ sessionId }`: the user has seen a turn end. */
export const READ = '_acp-elements/read';
/** Request from the client, with `{ sessionId, agent? }`: cancels the turn of any of the user's conversations. */
export const STOP = '_acp-elements/stop';
/** Request from the client, with `{ sessionId, title }`. The agent cannot replace this title. */
export const RENAME = '_acp-elements/rename';
/** Request from the client: send {@link ACTIVITY} now, and whenever it changes. */
export const WATCH = '_acp-elements/watch';
/** Notification to the client, with `{ conversations }`: every {@link ActiveConversation} of the user. */
export const ACTIVITY = '_acp-elements/activity';
/** Request from the client, answered with `{}`. Pages cannot see WebSocket pings. */
export const PING = '_acp-elements/ping';
/** Request from the client, answered with `{ user }` as in {@link GatewayHello}. It needs no `initialize`. */
export const USER = '_acp-elements/user';
/** Request from the client, with `{ sessionId, query }`, answered with {@link FoundFiles}. */
export const FIND_FILES = '_acp-elements/find_files';
/** Request from the client, with `{ sessionId, path }`, answered with `{ text }`. */
export const READ_FILE = '_acp-elements/read_file';
/** Request from the client, with a session's setup and a {@link ForkPoint}, answered with `{ sessionId }`. */
export const FORK = '_acp-elements/fork';

/** Notification to a new guest, with `{ token }`, before the answer to its `initialize`. */
export const GUEST = '_acp-elements/guest';
export const GUEST_TOKEN_PREFIX = 'acp-guest.';

/** Close code after {@link PROBLEM}: do not come back until the user asks. */
export const CLOSE_PROBLEM = 4000;

/** The subprotocol that the gateway selects. A page offers it beside `bearer.<base64url of the token>`. */
export const SUBPROTOCOL = 'acp';
export const TOKEN_PREFIX = 'bearer.';
/** In `Authorization`, the scheme of a percent-encoded token. */
export const ENCODED_BEARER = 'Bearer-Encoded';

/** Appended to the path of `/acp` for the socket that carries the gateway's MCP servers. */
export const RELAY_PATH = '/mcp';

/** In the `initialize` request. */
export interface ClientHello {
  /**
   * New with each client object, so it tells a dropped network from a reload. An unanswered
   * `tools/call` goes again only to the instance that it first went to, which runs it once.
   */
  instance: string;
  /** The client takes {@link BATCH}. */
  batch?: boolean;
  /** The client takes {@link PART}. */
  parts?: boolean;
  /** Start nothing if the user is a guest: in any case, or with `resume` unless their token is still good. */
  standby?: 'always' | 'resume';
  /** The client takes saved values, and marks each server that it runs itself with `ServerMeta`. */
  saved?: boolean;
}

/** In the `initialize` response. */
export interface GatewayHello {
  /**
   * An opaque id of the user, the same with any of their tokens and after a restart. Earlier
   * gateways send none.
   */
  user?: string;
  /** The name of the agent behind this socket. */
  agent: string;
  agents: { name: string; title: string }[];
  /** The folder of a session that names none. */
  cwd: string;
  /** The MCP servers behind the relay. */
  servers: string[];
  /** It takes {@link WATCH}, {@link STOP} and {@link RENAME}, and searches in `session/list`. */
  history?: boolean;
  /** It takes {@link FIND_FILES} and {@link READ_FILE}. */
  files?: boolean;
  /** It takes {@link FORK}, since the agent can fork and reopen sessions. */
  fork?: boolean;
  /** It takes the requests of changes.ts. */
  snapshots?: boolean;
  heartbeatMs: number;
  maxMessageBytes: number;
}

/** `needs-user`: a permission request or a form waits. `unread`: a turn ended unseen. */
export type ConversationStatus = 'running' | 'needs-user' | 'unread';

/** A conversation that has a status, with any of the user's agents. */
export interface ActiveConversation {
  readonly id: string;
  readonly agent: string;
  readonly status: ConversationStatus;
  readonly title?: string;
}

export interface FoundFiles {
  /** The best first. A `name` is a path from the conversation's folder. */
  files: { name: string; uri: string }[];
  /** The folder has more files than the gateway searches. */
  partial: boolean;
}

/** A place between two turns. The agent knows it by a session cursor, or by the reply before it. */
export interface ForkPoint {
  /** How many turns come before it. */
  turns: number;
  cursorId?: string;
  messageId?: string;
}

/** Who wrote a prompt, when the user did not. */
export interface PromptOrigin {
  /** The App's display name. */
  readonly app: string;
}

/** In `session/prompt`. The gateway runs each `promptId` once; a repeat gets the first one's answer. */
export interface PromptMeta {
  promptId: string;
  origin?: PromptOrigin;
}

/**
 * In `session/load`: replay only the records numbered above `after`. If the journal is shorter
 * than that, the replay starts at 1, which tells the client to start its transcript again.
 */
export interface LoadMeta {
  after: number;
  /** The revision up to which the client has the saved values. */
  revision?: number;
}

/** In each journaled notification. It counts from 1 in a conversation, subagents included. */
export interface RecordMeta {
  seq: number;
}

export type TurnNotification = { sessionId: string; promptId: string } & (
  | { phase: 'start'; prompt: ContentBlock[]; origin?: PromptOrigin }
  | { phase: 'end'; stopReason: StopReason }
  | { phase: 'failed'; problem: Problem }
);

/** Our part of a message's `_meta`, if it has one. */
export function ownMeta<Meta>(carrier: unknown): Meta | undefined {
  return (carrier as { _meta?: Record<string, Meta> | null } | null | undefined)?._meta?.[META];
}
