// What MCP 2026-07-28 asks of a server on HTTP.
import type { IncomingHttpHeaders } from 'node:http';
import * as mcp from '../../mcp/protocol.js';
import type { Json } from '../../mcp/protocol.js';
import type { McpOutcome } from '../../transport/mcp.js';

const HEADER_MISMATCH = -32020;
const MISSING_CAPABILITY = -32021;
const STATUS = new Map([
  [mcp.METHOD_NOT_FOUND, 404],
  [MISSING_CAPABILITY, 400],
  [mcp.UNSUPPORTED_VERSION, 400],
]);

export const isModern = (params: Json): boolean => mcp.VERSION_KEY in mcp.asJson(params._meta);

export const statusFor = (outcome: McpOutcome): number =>
  ('error' in outcome && STATUS.get(outcome.error.code)) || 200;

/** Why a request gets a 400, if it does. A header may be missing, but must not contradict the body. */
export function checkEnvelope(
  headers: IncomingHttpHeaders,
  method: string,
  params: Json,
): { code: number; message: string } | undefined {
  const { 'mcp-protocol-version': version, 'mcp-method': named = method } = headers;
  if (version !== mcp.MODERN_VERSION && !isModern(params)) return undefined;
  const meta = mcp.asJson(params._meta);
  if (!isModern(params) || !mcp.isJson(meta[mcp.CAPABILITIES_KEY])) {
    const message = `The request’s _meta needs ${mcp.VERSION_KEY} and ${mcp.CAPABILITIES_KEY}.`;
    return { code: mcp.INVALID_PARAMS, message };
  }
  if ((version === undefined || version === meta[mcp.VERSION_KEY]) && named === method)
    return undefined;
  return { code: HEADER_MISMATCH, message: 'The request’s headers do not match its body.' };
}
