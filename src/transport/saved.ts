/**
 * A conversation's saved values: what changes in place, and so is not in its journal. The client
 * that holds the conversation and the gateway both write them, and the last write of a key stands.
 */

/** Request from the client, with `{ sessionId, key, value }`. Answered once the value is stored. */
export const SAVE = '_acp-elements/save';
/** Notification to the client, with a {@link SavedValue} that another has written. */
export const SAVED = '_acp-elements/saved';

export interface SavedValue {
  sessionId: string;
  key: string;
  value: unknown;
  /** Counts the writes of a conversation. */
  revision: number;
}

/** The prompts that wait, as a list of `QueuedPrompt`. */
export const QUEUE_KEY = 'queue';
/** The App context for the next prompt, as a list of `PromptContext`. */
export const CONTEXT_KEY = 'context';
/** Before a call's id: its tool, input and outcome, written by whoever ran it. */
export const APP_PREFIX = 'app/';
/** Before a call's id: its place in the transcript and the App's own state, written by a page. */
export const VIEW_PREFIX = 'view/';

/**
 * In the `_meta` of an agent's `tools/call` to one of the gateway's servers: the id under which the
 * gateway runs it once, by whichever way it comes, and records its App.
 */
export const CALL_ID = 'acp-elements/callId';
/** In the `_meta` of a page's result for such a call: the user has given up on it. */
export const GIVEN_UP = 'acp-elements/givenUp';

export function callIdOf(params: unknown): string | undefined {
  const id = (params as { _meta?: Record<string, unknown> } | null | undefined)?._meta?.[CALL_ID];
  return typeof id === 'string' ? id : undefined;
}

/** In the answer to opening a session. */
export interface OpenedMeta {
  cwd?: string;
  /** The revision up to which the client now has the saved values, if it takes them. */
  revision?: number;
}

/** In an MCP-over-ACP declaration. */
export interface ServerMeta {
  /** The client runs this server itself, also if the gateway has one of the same name. */
  own?: boolean;
}
