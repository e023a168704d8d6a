import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { fileURLToPath } from 'node:url';
import { INVALID_REQUEST, isJson, PARSE_ERROR } from '../../mcp/protocol.js';
import type { Tunnel, TunnelOptions } from '../mcp-types.js';
import { gatewayStopped, tooLarge } from '../problems.js';
import { Endpoint } from './endpoint.js';
import { Reply } from './reply.js';
import { SHIM_AUTHORIZATION, SHIM_URL } from './shim-env.js';

/** Serves the page's MCP servers over Streamable HTTP on loopback, to whoever has this tunnel's token. */
export function createTunnel({ send, maxMessageBytes, log }: TunnelOptions): Tunnel {
  const authorization = `Bearer ${randomBytes(32).toString('base64url')}`;
  const endpoints = new Map<string | undefined, Endpoint>();
  const paths = new Map<string, string>();
  const closing = new AbortController();
  let listening: Promise<unknown> | undefined;

  // A connection that this end closed could meet an agent's next call halfway.
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    route(request, response).catch((error: unknown) => {
      log.debug({ err: error }, 'tunnel request failed');
      response.destroy();
    });
  });

  function admits({ headers }: IncomingMessage): boolean {
    const [given, expected] = [
      Buffer.from(headers.authorization ?? ''),
      Buffer.from(authorization),
    ];
    return given.length === expected.length && timingSafeEqual(given, expected);
  }

  async function route(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const reply = new Reply(response);
    // Not 401, at which an agent would start looking for an OAuth server.
    if (!admits(request) || request.headers.origin !== undefined) {
      return reply.refuse(403, INVALID_REQUEST, 'This endpoint is for the gateway’s agent alone.');
    }
    const endpoint = endpoints.get(request.url);
    if (!endpoint) return reply.refuse(404, INVALID_REQUEST, 'There is no such MCP server.');
    const session = request.headers['mcp-session-id']?.toString();
    if (request.method === 'GET') return endpoint.get(session, reply);
    if (request.method === 'DELETE') return endpoint.delete(session, reply);
    if (request.method !== 'POST') return reply.refuse(405, INVALID_REQUEST, 'Use POST.');

    const body = await readBody(request, maxMessageBytes);
    if (body === undefined) {
      return reply.refuse(413, INVALID_REQUEST, tooLarge(maxMessageBytes).message);
    }
    let message: unknown;
    try {
      message = JSON.parse(body);
    } catch {
      return reply.refuse(400, PARSE_ERROR, 'The body is not JSON.');
    }
    if (!isJson(message)) return reply.refuse(400, INVALID_REQUEST, 'Send one message at a time.');
    return endpoint.post(session, message, reply);
  }

  return {
    async declare({ name, serverId }, via) {
      if (closing.signal.aborted) throw gatewayStopped();
      await (listening ??= once(server.listen(0, '127.0.0.1'), 'listening'));
      if (closing.signal.aborted) throw gatewayStopped();
      // Numbered, because a name such as `..` would not survive in a URL.
      const path = paths.get(name) ?? `/mcp/${paths.size + 1}`;
      paths.set(name, path);
      const endpoint = endpoints.get(path) ?? new Endpoint(serverId, send, closing.signal);
      endpoint.serverId = serverId;
      endpoints.set(path, endpoint);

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

const shimPath = (): string => fileURLToPath(new URL('shim.js', import.meta.url));

/** Undefined if it is too large. The rest is still read, so that the sender gets to see the refusal. */
async function readBody(request: IncomingMessage, maxBytes: number): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  request.on('data', (chunk: Buffer) => (size += chunk.length) <= maxBytes && chunks.push(chunk));
  await once(request, 'end');
  return size <= maxBytes ? Buffer.concat(chunks).toString() : undefined;
}
