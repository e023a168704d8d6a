import { SSEClientTransport, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import type { AuthProvider, FetchLike, OAuthClientProvider } from '@modelcontextprotocol/client';
import type { Transport } from '@modelcontextprotocol/client';
import { Backoff } from '../../transport/backoff.js';
import { asJson, delay } from '../protocol.js';
import type { HttpServer } from '../types.js';
import { ResponseTooLarge } from './problems.js';

/** The page's limit. The gateway gives its own. */
const MAX_MESSAGE_BYTES = 64 * 2 ** 20;
const TERMINATE_MS = 1000;
const MAX_RETRIES = 4;
const MAX_RETRY_AFTER_MS = 60_000;
const [LF, CR] = [0x0a, 0x0d];

export interface HttpSource extends HttpServer {
  type?: 'http' | 'sse';
  authProvider?: AuthProvider | OAuthClientProvider;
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
  const { url, type, headers, authProvider, maxMessageBytes = MAX_MESSAGE_BYTES } = source;
  const limitedFetch: FetchLike = async (to, init) =>
    limitBody(await fetchWithRetries(to, init), maxMessageBytes, () => {
      const id = typeof init?.body === 'string' ? asJson(JSON.parse(init.body)).id : undefined;
      const error = new ResponseTooLarge(maxMessageBytes, id);
      transport.onerror?.(error);
      return new Error(error.message);
    });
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

/** Fails a body, or one event of an event stream, as soon as it has more than `maxBytes`. */
function limitBody(response: Response, maxBytes: number, refuse: () => Error): Response {
  if (!response.body || [204, 205, 304].includes(response.status)) return response;
  const type = response.headers.get('content-type') ?? '';
  const events = response.ok && /^\s*text\/event-stream\s*(;|$)/i.test(type);
  let size = 0;
  let previous = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      if (!events) size += chunk.length;
      for (let index = 0; events && index < chunk.length && size <= maxBytes; index++) {
        const byte = chunk[index]!;
        const blankLine = (byte === CR && previous === CR) || (previous === LF && isBreak(byte));
        size = blankLine ? 0 : size + 1;
        previous = byte;
      }
      if (size > maxBytes) controller.error(refuse());
      else controller.enqueue(chunk);
    },
  });
  return new Response(response.body.pipeThrough(counter), response);
}

const isBreak = (byte: number): boolean => byte === LF || byte === CR;
