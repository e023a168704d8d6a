import { createServer, request as httpRequest } from 'node:http';
import type { IncomingHttpHeaders, IncomingMessage, Server, ServerResponse } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { pipeline } from 'node:stream';
import type { Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import type { SandboxEndpoint } from '../config/types.js';
import { closeSignal, refuse } from '../http/respond.js';
import { endpointFailed, outsideEndpoint } from './problems.js';
import { mask, maskStream, secretsIn } from './secret-mask.js';

const MAX_CONNECTIONS = 64;
/** Not TRACE, which echoes the headers. */
const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE'];
const HOP_BY_HOP = /^(connection|keep-alive|te|trailer|upgrade|proxy-.*)$/;
/** These could select another host, path or method, or split a secret across partial responses. */
const NOT_FORWARDED =
  /^(host|expect|range|forwarded|x-forwarded-.*|x-(original|rewrite)-ur[il]|x-(http-)?method.*)$/;
/** The agent's placeholder key, which must not compete with the real one. */
const CREDENTIALS = /^(authorization|(x-(goog-)?)?api-key)$/;
const DECODERS = new Map<string, () => Transform>([
  ['gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
]);

/** The path that the URL inside the sandbox ends in: the same as that of the real one. */
export const basePath = ({ url }: SandboxEndpoint): string =>
  new URL(url).pathname.replace(/\/$/, '');

const without = (headers: IncomingHttpHeaders, ...patterns: RegExp[]): IncomingHttpHeaders =>
  Object.fromEntries(
    Object.entries(headers).filter(([name]) => !patterns.some((pattern) => pattern.test(name))),
  );

/**
 * Streams a sandbox's requests to one endpoint with the secret headers added, and masks those
 * secrets in the responses. `admit` may refuse a request by rejecting.
 */
export function createEndpointProxy(
  name: string,
  endpoint: SandboxEndpoint,
  admit: () => Promise<void> | undefined,
): Server {
  const base = new URL(endpoint.url);
  const added = Object.entries(endpoint.headers ?? {}).map(([key, v]) => [key.toLowerCase(), v]);
  const secrets = secretsIn(endpoint.headers ?? {});
  const dropped = [HOP_BY_HOP, NOT_FORWARDED, ...(secrets.length > 0 ? [CREDENTIALS] : [])];

  function target({ url = '', method = '' }: IncomingMessage): URL {
    const wanted = url.startsWith('/') ? URL.parse(base.origin + url) : null;
    const path = `${wanted?.pathname}/`;
    // Some servers decode or strip these before they resolve the dots.
    const climbs = /(\/|%2f|%5c)(\.|%2e){2}(;|%2f|%5c|\/)/i.test(path);
    if (
      !wanted ||
      climbs ||
      !path.startsWith(`${basePath(endpoint)}/`) ||
      !METHODS.includes(method)
    )
      throw outsideEndpoint(name);
    for (const [key, value] of base.searchParams) wanted.searchParams.set(key, value);
    return wanted;
  }

  async function forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = target(request);
    await admit();
    const headers = {
      ...without(request.headers, ...dropped),
      'accept-encoding': 'identity',
      ...Object.fromEntries(added),
    };
    const send = url.protocol === 'https:' ? httpsRequest : httpRequest;
    const answer = await new Promise<IncomingMessage>((resolve, reject) => {
      const options = { method: request.method, headers, signal: closeSignal(response) };
      const outgoing = send(url, options, resolve);
      outgoing.on('error', ({ code, message }: NodeJS.ErrnoException) =>
        reject(endpointFailed(name, code ?? message)),
      );
      request.pipe(outgoing);
    });
    relay(answer, response);
  }

  function relay(answer: IncomingMessage, response: ServerResponse): void {
    const encoding = answer.headers['content-encoding']?.toLowerCase() ?? 'identity';
    const decode = DECODERS.get(encoding);
    if (!decode && encoding !== 'identity') {
      throw endpointFailed(name, 'its answer is in an unknown encoding');
    }
    const stale = decode ? [/^content-(encoding|length)$/] : [];
    const kept = without(answer.headers, HOP_BY_HOP, /^(set-cookie|transfer-encoding)$/, ...stale);
    const masked = Object.entries(kept).map(([key, value]) => [key, mask(String(value), secrets)]);
    response.writeHead(answer.statusCode ?? 502, Object.fromEntries(masked)).flushHeaders();
    // A failure destroys the response, which is all that the agent can still be told.
    pipeline([answer, ...(decode ? [decode()] : []), maskStream(secrets), response], () => {});
  }

  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    forward(request, response).catch((error: unknown) => refuse(response, error));
  });
  server.maxConnections = MAX_CONNECTIONS;
  return server;
}
