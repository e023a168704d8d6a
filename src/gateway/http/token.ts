// A request's bearer token. Browsers cannot set headers on a WebSocket, so it may be a subprotocol.
import type { IncomingMessage } from 'node:http';
import { unescape } from 'node:querystring';
import { ENCODED_BEARER, TOKEN_PREFIX } from '../../transport/extensions.js';

const isToken = (subprotocol: string): boolean => subprotocol.startsWith(TOKEN_PREFIX);

export const subprotocolsOf = ({ headers }: IncomingMessage): string[] =>
  headers['sec-websocket-protocol']?.split(',').map((name) => name.trim()) ?? [];

export function tokenOf(request: IncomingMessage): string | undefined {
  const encoded = subprotocolsOf(request).find(isToken);
  if (encoded) return Buffer.from(encoded.slice(TOKEN_PREFIX.length), 'base64url').toString();
  const [, scheme, token = ''] = /^(\S+) +(.+)$/.exec(request.headers.authorization ?? '') ?? [];
  if (scheme === ENCODED_BEARER) return unescape(token);
  return scheme?.toLowerCase() === 'bearer' ? token : undefined;
}

/** Replaces the token that the request came with, for whoever authenticates it next. */
export function setToken(request: IncomingMessage, token: string): void {
  const { headers } = request;
  const others = subprotocolsOf(request).filter((name) => !isToken(name));
  if (others.length > 0) headers['sec-websocket-protocol'] = others.join(', ');
  else delete headers['sec-websocket-protocol'];
  headers.authorization = `Bearer ${token}`;
}
