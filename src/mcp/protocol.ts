// MCP constants and helpers for both ends of the proxy. The page loads this file, so it imports no SDK.
import type { Implementation, ServerCapabilities } from '@modelcontextprotocol/client';
import { isRecord } from '../transport/checks.js';
import {
  INVALID_PARAMS,
  METHOD_NOT_FOUND,
  RpcError,
  toErrorObject,
} from '../transport/json-rpc.js';
import type { McpOutcome } from '../transport/mcp.js';
import { ProblemError, type Problem } from '../transport/problem.js';

export { isRecord as isJson } from '../transport/checks.js';
export {
  CANCELLED,
  INTERNAL_ERROR,
  INVALID_PARAMS,
  INVALID_REQUEST,
  METHOD_NOT_FOUND,
  PARSE_ERROR,
  RpcError,
} from '../transport/json-rpc.js';

export type Json = Record<string, unknown>;

/** The revision with no handshake: each request says who sends it. */
export const MODERN_VERSION = '2026-07-28';
/** The revisions that start with `initialize`, newest first. */
export const LEGACY_VERSIONS = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05'];

/** The revision to name in `initialize`: the one that is wanted if it is known, else the newest. */
export const legacyVersion = (wanted?: unknown): string | undefined =>
  LEGACY_VERSIONS.find((version) => version === wanted) ?? LEGACY_VERSIONS[0];

const RESERVED = 'io.modelcontextprotocol/';
export const VERSION_KEY = `${RESERVED}protocolVersion`;
export const CAPABILITIES_KEY = `${RESERVED}clientCapabilities`;
export const CLIENT_KEY = `${RESERVED}clientInfo`;
export const SERVER_KEY = `${RESERVED}serverInfo`;
export const LOG_LEVEL_KEY = `${RESERVED}logLevel`;
export const SUBSCRIPTION_KEY = `${RESERVED}subscriptionId`;

export const UNSUPPORTED_VERSION = -32022;
export const SERVER_UNAVAILABLE = -33001;

export const PROGRESS = 'notifications/progress';
export const CANCEL = 'notifications/cancelled';
export const ACKNOWLEDGED = 'notifications/subscriptions/acknowledged';
/** The relay's last message on a channel, with a `Problem`: why its server has gone. */
export const SERVER_GONE = 'notifications/acp-elements/server_gone';
export const ELICIT = 'elicitation/create';
export const SAMPLE = 'sampling/createMessage';
export const LOG = 'notifications/message';
export const SUBSCRIBE = 'resources/subscribe';
export const UNSUBSCRIBE = 'resources/unsubscribe';
export const UPDATED = 'notifications/resources/updated';
/** Of the resources of one server. */
const MAX_SUBSCRIPTIONS = 256;
const MAX_SUBSCRIBED_LENGTH = 4096;
/** The least severe first. */
export const LOG_LEVELS: unknown[] =
  'debug info notice warning error critical alert emergency'.split(' ');
/** The result of an elicitation that no one has answered. */
export const NO_ANSWER = { action: 'cancel' };

export const LISTS = ['tools', 'resources', 'prompts'] as const;
export type List = (typeof LISTS)[number];

export const changeMethod = (list: List): string => `notifications/${list}/list_changed`;
export const changedList = (method: string): List | undefined =>
  LISTS.find((list) => changeMethod(list) === method);

/** The `notifications` filter of `subscriptions/listen` that asks for these lists. */
export const toFilter = (lists: readonly List[]): Json =>
  Object.fromEntries(lists.map((list) => [`${list}ListChanged`, true]));
export const fromFilter = (filter: unknown): List[] =>
  LISTS.filter((list) => asJson(filter)[`${list}ListChanged`]);

/** The resources whose updates a filter asks for. */
export function urisOf(filter: unknown): string[] {
  const { resourceSubscriptions: uris } = asJson(filter);
  return Array.isArray(uris) ? [...new Set(uris.filter((uri) => typeof uri === 'string'))] : [];
}

/** Throws if a subscription cannot be added to `count` others. */
export function checkSubscription(uri: string, count: number): void {
  if (count < MAX_SUBSCRIPTIONS && uri.length <= MAX_SUBSCRIBED_LENGTH) return;
  const limit = `${MAX_SUBSCRIPTIONS} subscriptions, each to a URI of ${MAX_SUBSCRIBED_LENGTH} characters`;
  throw new RpcError(INVALID_PARAMS, `The limit is ${limit}.`);
}

/** The field that holds the items in the result of each list method. */
export const LIST_FIELDS = new Map([
  ['tools/list', 'tools'],
  ['prompts/list', 'prompts'],
  ['resources/list', 'resources'],
  ['resources/templates/list', 'resourceTemplates'],
]);

/** What a server says of itself, in either handshake. */
export interface ServerInfo {
  capabilities: ServerCapabilities;
  serverInfo?: Implementation;
  instructions?: string;
  /** Its list of tools came with a `ttlMs`. */
  toolsExpire?: true;
}

export interface Progress {
  progress: number;
  total?: number;
  message?: string;
}

/** For reading or spreading what a peer sent: a spread string gives a property for each character. */
export const asJson = (value: unknown): Json => (isRecord(value) ? value : {});
export const asItems = (value: unknown): Json[] =>
  Array.isArray(value) ? value.filter(isRecord) : [];

export function withMeta(message: Json | undefined, meta: Json): Json {
  return { ...message, _meta: { ...asJson(message?._meta), ...meta } };
}

/** Leaves no empty `_meta` behind. */
export function withoutMeta(message: Json, unwanted: (key: string) => boolean): Json {
  const { _meta, ...rest } = message;
  const kept = Object.entries(asJson(_meta)).filter(([key]) => !unwanted(key));
  return kept.length > 0 ? { ...rest, _meta: Object.fromEntries(kept) } : rest;
}

const HOP_KEYS = [VERSION_KEY, CAPABILITIES_KEY, CLIENT_KEY, SERVER_KEY, 'progressToken'];

/** Params or a result, without the fields that concern only the connection they came over. */
export function payloadOf(message: Json): Json {
  const payload = withoutMeta(message, (key) => HOP_KEYS.includes(key));
  for (const field of ['resultType', 'ttlMs', 'cacheScope']) delete payload[field];
  return payload;
}

export const unknownMethod = (method: string): RpcError =>
  new RpcError(METHOD_NOT_FOUND, `Method not found: ${method}`);

/** Turns what `work` throws into a JSON-RPC error, which keeps its code or problem across a port or socket. */
export async function settle(work: () => unknown): Promise<McpOutcome> {
  try {
    return { result: await work() };
  } catch (error) {
    return { error: toErrorObject(error) };
  }
}

/** The reverse of {@link settle}. */
export function unwrap<Result = Json>(outcome: McpOutcome): Result {
  if ('result' in outcome) return outcome.result as Result;
  throw toError(outcome.error);
}

/** A JSON-RPC error as a `ProblemError` if it carries a problem, else as an `RpcError`. */
export function toError(error: unknown): ProblemError | RpcError {
  return problemError(asJson(asJson(error).data).problem) ?? RpcError.from(error);
}

const MAX_PROBLEM_LENGTH = 8192;

/** Undefined unless `problem` has the fields of one, short enough to log. Any server can send it. */
export function problemError(problem: unknown): ProblemError | undefined {
  const { code, message, remedy, detail } = asJson(problem);
  const fields = { code, message, remedy, ...(detail !== undefined && { detail }) };
  const fits = (field: unknown): boolean =>
    typeof field === 'string' && field.length <= MAX_PROBLEM_LENGTH;
  return Object.values(fields).every(fits) ? new ProblemError(fields as Problem) : undefined;
}

/** Rejects with the signal's reason. */
export function delay(ms: number, signal?: AbortSignal | null): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', end);
      if (signal?.aborted) reject(signal.reason);
      else resolve();
    };
    const timer = setTimeout(end, Math.max(ms, 0));
    signal?.addEventListener('abort', end);
  });
}

/** A failed tool call, in the form that a model gets to read. */
export const toolError = (text: string): Json => ({
  content: [{ type: 'text', text }],
  isError: true,
});
