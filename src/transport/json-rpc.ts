// JSON-RPC messages and errors. The page and the Worker load this file, so it imports no SDK.
import { isRecord } from './checks.js';
import { jsonProblem, parseJson, scanBrackets } from './json.js';
import { messageOf, ProblemError } from './problem.js';

export const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
export const METHOD_NOT_FOUND = -32601;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;
export const CANCELLED = -32800;
export const AUTH_REQUIRED = -32000;
const NOT_FOUND = -32002;

const PROBLEM_CODES = new Map([
  ['bad-request', INVALID_PARAMS],
  ['no-folder', INVALID_PARAMS],
  ['outside-roots', INVALID_PARAMS],
  ['server-not-allowed', INVALID_PARAMS],
  ['method-not-allowed', METHOD_NOT_FOUND],
  ['message-too-deep', INVALID_REQUEST],
  ['session-not-found', NOT_FOUND],
  ['session-not-open', NOT_FOUND],
  ['auth-required', AUTH_REQUIRED],
]);

/** The most values that are cut out of a refused message to find its id and method. */
const MAX_CUTS = 64;
const MAX_OUTLINE_LENGTH = 65_536;

export type Params = Record<string, unknown>;
export type RequestId = string | number | null;

export interface ErrorObject {
  code: number;
  message: string;
  data?: unknown;
}

export interface Message {
  jsonrpc?: unknown;
  id?: RequestId;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: unknown;
}

/** A message from outside, checked against the limits. */
export interface Received {
  /** With a `refusal`, only its first two levels, or less. */
  message: Message;
  refusal?: ProblemError;
  /** The length of its text, if it came as text. */
  length?: number;
}

/** An error that a peer answered with, or one to answer with. */
export class RpcError extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly data?: unknown,
  ) {
    super(message);
  }

  /** From the `error` of a response, whatever it holds. */
  static from(error: unknown): RpcError {
    const { code, message, data } = isRecord(error) ? error : { code: undefined, message: error };
    return new RpcError(
      Number.isInteger(code) ? (code as number) : INTERNAL_ERROR,
      typeof message === 'string' ? message : 'Error',
      data,
    );
  }
}

export const requestCancelled = (): RpcError => new RpcError(CANCELLED, 'Request cancelled');

export function toErrorObject(error: unknown): ErrorObject {
  const message = messageOf(error);
  if (error instanceof ProblemError) {
    const { problem } = error;
    return { code: PROBLEM_CODES.get(problem.code) ?? INTERNAL_ERROR, message, data: { problem } };
  }
  const { code, data } = Object(error) as RpcError;
  // The SDKs have error classes of their own. The code of a `DOMException` is positive.
  const coded = error instanceof RpcError || (Number.isInteger(code) && code < 0);
  if (!coded) return { code: INTERNAL_ERROR, message };
  return data === undefined ? { code, message } : { code, message, data };
}

export function errorResponse(id: RequestId | undefined, error: unknown): Message {
  return { jsonrpc: '2.0', id: id ?? null, error: toErrorObject(error) };
}

/**
 * Undefined if the text is not a JSON-RPC message. With `refusal`, such as for its size, only as
 * much is parsed as it takes to answer.
 */
export function parseMessage(text: string, refusal?: ProblemError): Received | undefined {
  if (!/^\s*\{/.test(text)) return undefined;
  try {
    if (refusal) return refused(outline(text), refusal);
    const message = parseJson(text);
    return isMessage(message) ? { message, length: text.length } : undefined;
  } catch (error) {
    return error instanceof ProblemError ? refused(outline(text), error) : undefined;
  }
}

/** {@link parseMessage} for a value that an SDK transport or a port delivers. */
export function checkMessage(message: unknown): Received | undefined {
  const refusal = jsonProblem(message);
  if (refusal) return refused(message, refusal);
  return isMessage(message) ? { message } : undefined;
}

const isId = (id: unknown): id is RequestId =>
  id === null || typeof id === 'string' || typeof id === 'number';

function isMessage(value: unknown): value is Message {
  if (!isRecord(value)) return false;
  if (typeof value.method === 'string') return value.id === undefined || isId(value.id);
  return value.method === undefined && isId(value.id) && ('result' in value || 'error' in value);
}

/** Keeps only as much of a message as it takes to answer. */
export function refused(value: unknown, refusal: ProblemError): Received {
  const { id, method, params } = Object(value) as Params;
  const { sessionId } = Object(params) as Params;
  const message: Message = {
    id: isId(id) ? id : undefined,
    method: typeof method === 'string' ? method : undefined,
    params: typeof sessionId === 'string' ? { sessionId } : {},
  };
  return { message, refusal };
}

/** The first two levels of a message, or else the first, with null for each value below. */
function outline(text: string, levels = 2): unknown {
  const kept: string[] = [];
  let from = 0;
  scanBrackets(text, 0, (index, depth, opens) => {
    if (depth !== levels + 1) return false;
    if (opens) kept.push(text.slice(from, index));
    else from = index + 1;
    return kept.length > MAX_CUTS;
  });
  const complete = kept.length <= MAX_CUTS;
  const rest = [...kept, text.slice(from)];
  const length = rest.reduce((sum, part) => sum + part.length, 0);
  if ((!complete || length > MAX_OUTLINE_LENGTH) && levels > 1) return outline(text, 1);
  try {
    return complete && length <= MAX_OUTLINE_LENGTH ? JSON.parse(rest.join('null')) : undefined;
  } catch {
    return undefined;
  }
}
