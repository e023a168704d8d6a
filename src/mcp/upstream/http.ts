import { SSEClientTransport, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import type { AuthProvider, FetchLike, Transport } from '@modelcontextprotocol/client';
import { Backoff } from '../../transport/backoff.js';
import type { Authorization } from '../oauth/authorization.js';
import { asJson, delay } from '../protocol.js';
import type { HttpServer } from '../types.js';
import { limitBody } from './limit-body.js';
import { ResponseTooLarge } from './problems.js';

/** The page's limit. The gateway gives its own. */
const MAX_MESSAGE_BYTES = 64 * 2 ** 20;
const TERMINATE_MS = 1000;
const MAX_RETRIES = 4;
const MAX_RETRY_AFTER_MS = 60_000;

export interface HttpSource extends HttpServer {
  type?: 'http' | 'sse';
  authorization?: Authorization;
  maxMessageBytes?: number;
}

/** Ends its session as it closes, so that the server need not keep it. */
class SessionTransport extends StreamableHTTPClientTransport {
  override async close(): Promise<void> {
    const timer = setTimeout(() => void super.close(), TERMINATE_MS);
    await this.terminateSession().catch(() => undefined);
    clearTimeout(timer);
    await super.close();
  }
}

export function httpTransport(source: HttpSource): Transport {
  const { url, type, headers, authorization, maxMessageBytes = MAX_MESSAGE_BYTES } = source;
  /** The token that each 401 has refused. */
  const refused = new WeakMap<Response, string | undefined>();
  const limitedFetch: FetchLike = async (to, init) => {
    const response = limitBody(await fetchWithRetries(to, init), maxMessageBytes, (limit) => {
      const id = typeof init?.body === 'string' ? asJson(JSON.parse(init.body)).id : undefined;
      const error = new ResponseTooLarge(limit, id);
      transport.onerror?.(error);
      return new Error(error.message);
    });
    if (response.status === 401) {
      refused.set(
        response,
        new Headers(init?.headers).get('authorization')?.replace('Bearer ', ''),
      );
    }
    if (response.status === 403 && init?.method === 'POST')
      await authorization?.forbidden(response);
    return response;
  };
  const authProvider: AuthProvider | undefined = authorization && {
    token: () => authorization.token(),
    onUnauthorized: ({ response }) => authorization.unauthorized(response, refused.get(response)),
  };
  const Kind = type === 'sse' ? SSEClientTransport : SessionTransport;
  const options = { requestInit: { headers }, authProvider, fetch: limitedFetch };
  const transport: Transport = new Kind(new URL(url), options);
  return transport;
}

/** A request that is answered 429 has not run, so it is sent again when the server says. */
const fetchWithRetries: FetchLike = async (url, init) => {
  const backoff = new Backoff(1000, MAX_RETRY_AFTER_MS);
  for (let retries = 0; ; retries++) {
    const response = await fetch(url, init);
    if (response.status !== 429 || retries === MAX_RETRIES) return response;
    const after = response.headers.get('retry-after') ?? '';
    const askedMs = /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now();
    if (askedMs > MAX_RETRY_AFTER_MS) return response;
    await response.body?.cancel();
    await delay(Number.isNaN(askedMs) ? backoff.next() : askedMs, init?.signal);
  }
};
