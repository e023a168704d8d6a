// Why a server cannot be used. These reach the page and the agent, so they hold no URL, header or body.
import { messageOf, ProblemError } from '../../transport/problem.js';
import { asJson, RpcError } from '../protocol.js';

/** A process that has ended is started again when it is next needed, not at once. */
export const SERVER_EXITED = 'server-exited';
/** The gateway has turned this page away, so it must not keep coming back by itself. */
export const RELAY_REFUSED = 'relay-refused';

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

/** The HTTP status that a request was turned down with. */
export function statusOf(error: unknown): number | undefined {
  const { status } = asJson(asJson(error).data);
  return !(error instanceof RpcError) && typeof status === 'number' ? status : undefined;
}

/** Puts any failure to talk to a server into words. */
export function explain(name: string, error: unknown): ProblemError {
  if (error instanceof ProblemError) return error;
  const about = (code: string, what: string, remedy: string): ProblemError =>
    failure(code, `The MCP server “${name}” ${what}.`, remedy);
  const status = statusOf(error);
  if (status === 401 || status === 403) {
    const remedy = 'Check the credentials in its `headers`.';
    return about('server-unauthorized', `refused access (HTTP ${status})`, remedy);
  }
  if (status !== undefined) {
    const remedy = 'Check that its `url` is a Streamable HTTP endpoint, and look at its log.';
    return about('server-failed', `answered with HTTP ${status}`, remedy);
  }
  if (error instanceof RpcError) {
    return about('server-failed', `answered with an error: ${error.message}`, 'Look at its log.');
  }
  if (asJson(error).name === 'TimeoutError') {
    const remedy = 'Check that it speaks MCP, over stdio if it is a command.';
    return about('server-silent', 'did not answer in time', remedy);
  }
  if (error instanceof TypeError) {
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
  const remedy = 'Check that its `url` is a Streamable HTTP endpoint.';
  return about('server-failed', 'sent an answer that is not MCP', remedy);
}

/** A connection or a response stream ended with no reason given. */
export class Disconnected extends Error {
  override readonly message = 'closed the connection';
}
