// Why a server cannot be used. These reach the page and the agent, so they hold no URL, header or body.
import { InsufficientScopeError } from '@modelcontextprotocol/client';
import { SdkError, SdkErrorCode, SdkHttpError, SseError } from '@modelcontextprotocol/client';
import { messageOf, ProblemError } from '../../transport/problem.js';
import { asJson, RpcError } from '../protocol.js';

/** A process that has ended is started again when it is next needed, not at once. */
export const SERVER_EXITED = 'server-exited';
/** The gateway has turned this page away, so it must not keep coming back by itself. */
export const RELAY_REFUSED = 'relay-refused';
/** The request was turned down before it ran. */
export const SERVER_BUSY = 'server-rate-limited';

export const UNAUTHORIZED = 'server-unauthorized';

const MAX_QUOTE_LENGTH = 500;

export function failure(
  code: string,
  message: string,
  remedy: string,
  detail?: string,
): ProblemError {
  return new ProblemError({ code, message, remedy, ...(detail && { detail }) });
}

export function unknownServer(name: string, known: readonly string[]): ProblemError {
  const remedy =
    known.length > 0
      ? `Use one of: ${known.join(', ')}.`
      : 'Add it to `servers`, or to `mcpServers` in the gateway’s config.';
  return failure('unknown-server', `There is no MCP server named “${name}”.`, remedy);
}

/** The HTTP status that a request was turned down with, or 0. */
export function statusOf(error: unknown): number {
  if (error instanceof SdkHttpError) return error.data.status;
  if (error instanceof SseError) return error.code ?? 0;
  if (error instanceof InsufficientScopeError) return 403;
  if (!(error instanceof Error) || error instanceof RpcError) return 0;
  // The HTTP+SSE transport has the status of a POST only in its message.
  return Number(/^Error POSTing to endpoint \(HTTP (\d+)\)/.exec(error.message)?.[1] ?? 0);
}

/** Puts any failure to talk to a server into words. */
export function explain(name: string, error: unknown): ProblemError {
  if (error instanceof ProblemError) return error;
  const about = (code: string, what: string, remedy: string): ProblemError =>
    failure(code, `The MCP server “${name}” ${what}.`, remedy);
  const status = statusOf(error);
  if (status === 401 || status === 403) {
    const remedy = 'Check the credentials in its `headers`, or sign in with another account.';
    return about(UNAUTHORIZED, `refused access (HTTP ${status})`, remedy);
  }
  if (status === 429) {
    return about(SERVER_BUSY, 'is limiting requests (HTTP 429)', 'Wait, and try again.');
  }
  if (status) {
    const remedy = 'Check that its `url` is an MCP endpoint, and look at its log.';
    return about('server-failed', `answered with HTTP ${status}`, remedy);
  }
  if (error instanceof RpcError) {
    const what = `answered with an error: ${error.message.slice(0, MAX_QUOTE_LENGTH)}`;
    return about('server-failed', what, 'Look at its log.');
  }
  if (asJson(error).name === 'TimeoutError') {
    const remedy = 'Check that it speaks MCP, over stdio if it is a command.';
    return about('server-silent', 'did not answer in time', remedy);
  }
  if (error instanceof TypeError || error instanceof SseError) {
    // Node says why; a browser does not tell a dead server from a refusal by CORS or CSP.
    const { code } = asJson(error.cause);
    const remedy = 'Check that it is running and that its `url` is right';
    return about(
      'server-unreachable',
      `cannot be reached${typeof code === 'string' ? ` (${code})` : ''}`,
      'location' in globalThis
        ? `${remedy}, and that its CORS headers and the page’s connect-src allow the request.`
        : `${remedy}.`,
    );
  }
  if (error instanceof Disconnected) {
    return about('server-closed', messageOf(error), 'Try again. If it recurs, look at its log.');
  }
  if (error instanceof SdkError && error.code === SdkErrorCode.InvalidResult) {
    const what = `sent a result that is not valid: ${error.message.slice(0, MAX_QUOTE_LENGTH)}`;
    return about('server-failed', what, 'Report it to the server’s authors.');
  }
  const remedy = 'Check that its `url` or `command` is that of an MCP server.';
  return about('server-failed', 'sent an answer that is not MCP', remedy);
}

/** `id` is that of the request, if the response belongs to one. */
export class ResponseTooLarge extends ProblemError {
  constructor(
    limit: string,
    readonly id: unknown,
  ) {
    super({
      code: 'message-too-large',
      message: `An MCP server’s message is over the limit of ${limit}.`,
      remedy: 'Ask it for less at once. The gateway’s limit on bytes is limits.maxMessageBytes.',
    });
  }
}

/** A connection or a response stream ended with no reason given. */
export class Disconnected extends Error {
  override readonly message = 'closed the connection';
}
