// A stdio MCP server that only passes messages to and from the tunnel, for agents without HTTP MCP.
import {
  SdkHttpError,
  StreamableHTTPClientTransport,
  type JSONRPCMessage,
} from '@modelcontextprotocol/client';
import { asJson, CANCEL, INTERNAL_ERROR, METHOD_NOT_FOUND } from '../../mcp/protocol.js';
import type { Json } from '../../mcp/protocol.js';
import { errorResponse, PARSE_ERROR } from '../../transport/json-rpc.js';
import { messageOf } from '../../transport/problem.js';
import { readMessages } from '../stdio/read-messages.js';
import { SHIM_AUTHORIZATION, SHIM_URL } from './shim-env.js';

const { [SHIM_URL]: url, [SHIM_AUTHORIZATION]: authorization } = process.env;
if (!url || !authorization) {
  console.error('This program is started by an agent, as "acp-elements serve" tells it to.');
  process.exit(2);
}

const tunnel = new StreamableHTTPClientTransport(new URL(url), {
  requestInit: { headers: { authorization } },
});
const open = new Map<unknown, AbortController>();

function write(message: Json): void {
  if (message.method === undefined) open.delete(message.id);
  process.stdout.write(`${JSON.stringify(message)}\n`);
}

function fail(id: unknown, code: number, message: string): void {
  write({ jsonrpc: '2.0', id, error: { code, message } });
}

function pass(message: Json): void {
  const { id, method, params } = message;
  if (method === CANCEL) {
    // To the tunnel a dropped request is a cancelled one, in both generations of MCP.
    const { requestId } = asJson(params);
    open.get(requestId)?.abort();
    open.delete(requestId);
    return;
  }
  const request = method !== undefined && id !== undefined ? new AbortController() : undefined;
  if (request) open.set(id, request);
  const lost = (why: unknown = 'it closed the connection'): void => {
    if (!request || open.get(id) !== request) return;
    // MCP 2026-07-28 says "method not found" with a 404, which the SDK takes for a failure of HTTP.
    const unknown =
      why instanceof SdkHttpError && String(why.data.text).includes(`"code":${METHOD_NOT_FOUND}`);
    if (unknown) return fail(id, METHOD_NOT_FOUND, `Method not found: ${String(method)}`);
    fail(id, INTERNAL_ERROR, `The gateway did not answer: ${messageOf(why)}`);
  };
  const options = { requestSignal: request?.signal, onRequestStreamEnd: lost };
  tunnel.send(message as JSONRPCMessage, options).catch(lost);
}

tunnel.onmessage = write;
await tunnel.start();
// The tunnel applies the size limit, and names it in its answer.
await readMessages(process.stdin, Infinity, {
  message({ message, refusal }) {
    if (refusal) write({ ...errorResponse(message.id, refusal) });
    else pass({ ...message });
  },
  noise(bytes) {
    if (bytes.toString().trim()) fail(null, PARSE_ERROR, 'The line is not JSON-RPC.');
  },
});
await tunnel.terminateSession().catch(() => undefined);
await tunnel.close();
