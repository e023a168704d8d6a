import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { fileURLToPath } from 'node:url';
import pLimit from 'p-limit';
import { INVALID_REQUEST, isJson } from '../../mcp/protocol.js';
import { messageOf, ProblemError } from '../../transport/problem.js';
import { readJson } from '../http/body.js';
import { problem } from '../http/problems.js';
import { statusOf } from '../http/respond.js';
import type { Tunnel, TunnelOptions } from '../mcp-types.js';
import { gatewayStopped } from '../problems.js';
import { Reply } from './reply.js';
import { TunnelRoute } from './route.js';
import { SHIM_AUTHORIZATION, SHIM_URL } from './shim-env.js';

const MAX_SERVERS = 256;
const MAX_OPEN_REQUESTS = 256;
/** More, so that the agent can still connect to be told of that limit, or to cancel. */
const MAX_CONNECTIONS = 2 * MAX_OPEN_REQUESTS;
/** In the largest messages: how many are read at once, and how much the open requests may hold. */
const BACKLOG = 2;
/** HTTP clients give up on a response that stays silent, Node's after five minutes. */
const HEARTBEAT_MS = 15_000;

/** Serves the page's MCP servers over Streamable HTTP on loopback, to whoever has this tunnel's token. */
export function createTunnel({ send, listener, maxMessageBytes, log }: TunnelOptions): Tunnel {
  const authorization = `Bearer ${randomBytes(32).toString('base64url')}`;
  const routes = new Map<string | undefined, TunnelRoute>();
  const paths = new Map<string, string>();
  const closing = new AbortController();
  const limits = { heartbeatMs: HEARTBEAT_MS, maxBufferedBytes: maxMessageBytes, maxMessageBytes };
  const reading = pLimit(BACKLOG);
  const open = { requests: 0, bytes: 0 };
  let listening: Promise<unknown> | undefined;

  // A connection that this end closed could meet an agent's next call halfway.
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    const reply = new Reply(response, limits);
    serve(request, reply).catch((error: unknown) => {
      if (error instanceof ProblemError) {
        return reply.refuse(statusOf(error), INVALID_REQUEST, messageOf(error));
      }
      log.debug({ err: error }, 'tunnel request failed');
      response.destroy();
    });
  });
  server.maxConnections = MAX_CONNECTIONS;

  function admits({ headers }: IncomingMessage): boolean {
    const [given, expected] = [
      Buffer.from(headers.authorization ?? ''),
      Buffer.from(authorization),
    ];
    return given.length === expected.length && timingSafeEqual(given, expected);
  }

  async function serve(request: IncomingMessage, reply: Reply): Promise<void> {
    // Not 401, at which an agent would start looking for an OAuth server.
    const { origin } = request.headers;
    if (!admits(request) || (origin !== undefined && !isOwnOrigin(origin, request))) {
      return reply.refuse(403, INVALID_REQUEST, 'This endpoint is for the gateway’s agent alone.');
    }
    const route = routes.get(request.url);
    if (!route) return reply.refuse(404, INVALID_REQUEST, 'There is no such MCP server.');
    const session = request.headers['mcp-session-id']?.toString();
    if (request.method === 'GET') return route.get(session, reply);
    if (request.method === 'DELETE') return route.delete(session, reply);
    if (request.method !== 'POST') return reply.refuse(405, INVALID_REQUEST, 'Use POST.');

    const message = await reading(() => readJson(request, maxMessageBytes));
    if (!isJson(message)) return reply.refuse(400, INVALID_REQUEST, 'Send one message at a time.');
    const isRequest = message.id !== undefined && message.method !== undefined;
    if (
      isRequest &&
      (open.requests >= MAX_OPEN_REQUESTS || open.bytes > BACKLOG * maxMessageBytes)
    ) {
      throw problem(
        'too-many-requests',
        `The agent is at its limit of ${MAX_OPEN_REQUESTS} open MCP requests, or of ${BACKLOG * maxMessageBytes} bytes in them.`,
        'Wait for the answers to earlier requests.',
      );
    }
    const bytes = Number(request.headers['content-length'] ?? JSON.stringify(message).length);
    open.requests++;
    open.bytes += bytes;
    try {
      await route.post(request.headers, message, reply);
    } finally {
      open.requests--;
      open.bytes -= bytes;
    }
  }

  async function listen(): Promise<void> {
    await once(server.listen((await listener) ?? { port: 0, host: '127.0.0.1' }), 'listening');
  }

  return {
    async declare({ name, serverId }, via) {
      if (closing.signal.aborted) throw gatewayStopped();
      await (listening ??= listen());
      if (closing.signal.aborted) throw gatewayStopped();
      if (!paths.has(name) && paths.size >= MAX_SERVERS) {
        const message = `An agent is at its limit of ${MAX_SERVERS} MCP servers.`;
        throw problem('bad-request', message, 'Declare fewer.');
      }
      // Numbered, because a name such as `..` would not survive in a URL.
      const path = paths.get(name) ?? `/mcp/${paths.size + 1}`;
      paths.set(name, path);
      const route = routes.get(path) ?? new TunnelRoute(serverId, send, closing.signal);
      route.serverId = serverId;
      routes.set(path, route);

      const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`;
      if (via === 'http') {
        const headers = [{ name: 'Authorization', value: authorization }];
        return { type: 'http', name, url, headers };
      }
      const env = [
        { name: SHIM_URL, value: url },
        { name: SHIM_AUTHORIZATION, value: authorization },
      ];
      return { name, command: process.execPath, args: [shimPath()], env };
    },

    async close() {
      closing.abort();
      await listening?.catch(() => undefined);
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

/** No page has this origin, but some HTTP clients send that of the URL which they call. */
const isOwnOrigin = (origin: string, { headers }: IncomingMessage): boolean =>
  origin === `http://${headers.host}` && /^http:\/\/127\.0\.0\.1:\d+$/.test(origin);

const shimPath = (): string => fileURLToPath(new URL('shim.js', import.meta.url));
