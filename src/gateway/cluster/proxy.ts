// Passes a request or a socket on to another gateway as it is, credentials included.
import { request as httpRequest } from 'node:http';
import type {
  ClientRequest,
  IncomingHttpHeaders,
  IncomingMessage,
  ServerResponse,
} from 'node:http';
import { request as httpsRequest } from 'node:https';
import { isIP } from 'node:net';
import type { Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { targetOf } from './peers.js';
import type { Peers, Reachable } from './peers.js';
import { ownerUnreachable } from './problems.js';

const HOP_BY_HOP =
  /^(:|proxy-|(connection|keep-alive|te|trailer|transfer-encoding|upgrade|expect)$)/;
const KEEP_ALIVE_MS = 30_000;

export interface Hop {
  readonly peers: Peers;
  readonly peer: Reachable;
  readonly hops: number;
  /** Aborts when this gateway closes. */
  readonly signal: AbortSignal;
}

export const endToEnd = (headers: IncomingHttpHeaders): IncomingHttpHeaders =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));

/** The client's Host header is kept, so TLS must be told the peer's own name. */
export function serverNameOf({ url }: Reachable): string {
  const { hostname } = new URL(url);
  return isIP(hostname.replace(/^\[|\]$/g, '')) ? '' : hostname;
}

function open(
  { peers, peer, hops }: Hop,
  request: IncomingMessage,
  headers: IncomingHttpHeaders,
): ClientRequest {
  const path = targetOf(request);
  return (peer.url.startsWith('https:') ? httpsRequest : httpRequest)(peer.url, {
    agent: false,
    method: request.method,
    path,
    servername: serverNameOf(peer),
    headers: { ...headers, ...peers.sign(peer, path, { hops }) },
  }).on('socket', (socket) => socket.setNoDelay());
}

/** Calls `cut` if the peer dies or this gateway closes, until the returned function is called. */
function watch({ peers, peer, signal }: Hop, cut: () => void): () => void {
  const unwatch = peers.watch(peer, cut);
  signal.addEventListener('abort', cut);
  return () => {
    unwatch();
    signal.removeEventListener('abort', cut);
  };
}

/** Resolves when the response has ended, either way. `closed` aborts when the client has gone. */
export async function proxyRequest(
  hop: Hop,
  request: IncomingMessage & { body?: unknown },
  response: ServerResponse,
  closed: AbortSignal,
): Promise<void> {
  const headers = endToEnd(request.headers);
  // It was read to find its thread, or by the host application's body parser.
  const body = request.readableEnded ? (JSON.stringify(request.body) ?? '') : undefined;
  if (body !== undefined) {
    headers['content-length'] = String(Buffer.byteLength(body));
    delete headers['content-encoding'];
  } else if (request.headers['transfer-encoding']) headers['transfer-encoding'] = 'chunked';
  const upstream = open(hop, request, headers);
  const cut = (): void => void upstream.destroy();
  const unwatch = watch(hop, cut);
  closed.addEventListener('abort', cut);
  try {
    const answer = await new Promise<IncomingMessage>((resolve, reject) => {
      upstream.on('response', resolve).on('error', () => reject(ownerUnreachable()));
      if (body === undefined) request.pipe(upstream);
      else upstream.end(body);
    });
    response.writeHead(answer.statusCode!, endToEnd(answer.headers)).flushHeaders();
    // A stream that breaks is cut for the client too, which then knows that it is not whole.
    await pipeline(answer, response).catch(() => {});
  } finally {
    unwatch();
    request.unpipe(upstream).resume();
  }
}

function headOf({ statusCode, statusMessage, rawHeaders }: IncomingMessage): string {
  const lines = rawHeaders.map((text, index) => (index % 2 ? `${text}\r\n` : `${text}: `));
  return `HTTP/1.1 ${statusCode} ${statusMessage}\r\n${lines.join('')}\r\n`;
}

/** Resolves once the peer has answered the upgrade, with a socket or with a refusal. */
export function proxySocket(
  hop: Hop,
  request: IncomingMessage,
  client: Socket,
  head: Buffer,
): Promise<void> {
  const headers = { ...endToEnd(request.headers), connection: 'Upgrade', upgrade: 'websocket' };
  const upstream = open(hop, request, headers);
  const unwatch = watch(hop, () => client.destroy());
  let owner: Socket | undefined;
  client.once('close', () => {
    unwatch();
    if (owner) owner.destroySoon();
    else upstream.destroy();
  });
  return new Promise((resolve, reject) => {
    upstream.on('error', () => reject(ownerUnreachable())).end();
    upstream.on('response', (refusal) => {
      const headers = { ...endToEnd(refusal.headers), connection: 'close' };
      const rawHeaders = Object.entries(headers).flat().map(String);
      client.write(headOf(Object.assign(refusal, { rawHeaders })), 'latin1');
      resolve(
        pipeline(refusal, client)
          .catch(() => {})
          .finally(() => client.destroy()),
      );
    });
    upstream.on('upgrade', (answer, socket, rest) => {
      owner = socket.on('error', () => socket.destroy()).once('close', () => client.destroySoon());
      client.setNoDelay().setKeepAlive(true, KEEP_ALIVE_MS).setTimeout(0);
      client.write(Buffer.concat([Buffer.from(headOf(answer), 'latin1'), rest]));
      socket.write(head);
      client.pipe(socket).pipe(client);
      resolve();
    });
  });
}
