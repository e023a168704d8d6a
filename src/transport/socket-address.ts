// The URL and the credentials of an ACP socket.
import { SUBPROTOCOL, TOKEN_PREFIX } from './extensions.js';
import { ProblemError } from './problem.js';

export type Token = string | (() => string | Promise<string>);

export interface SocketOptions {
  url: string;
  agent?: string;
  connectionId: string;
  token?: Token;
  WebSocket?: new (url: string, protocols?: string[]) => unknown;
}

export function socketUrl({ url: given, agent, connectionId }: SocketOptions): URL {
  const base = (globalThis as { location?: Location }).location?.href;
  const url = URL.canParse(given, base) ? new URL(given, base) : undefined;
  if (!url || !/^(http|ws)s?:$/.test(url.protocol)) {
    throw new ProblemError({
      code: 'bad-url',
      message: `“${given}” is not the address of an agent.`,
      remedy: 'Give a ws:, http: or relative URL, such as ws://localhost:8787/acp.',
    });
  }
  url.protocol = url.protocol.replace('http', 'ws');
  url.hash = '';
  if (agent) url.searchParams.set('agent', agent);
  url.searchParams.set('connection', connectionId);
  return url;
}

export const readToken = async (token?: Token): Promise<string | undefined> =>
  (typeof token === 'function' ? await token() : token)?.trim();

function base64url(text: string): string {
  return btoa(String.fromCharCode(...new TextEncoder().encode(text)))
    .replaceAll('+', '-')
    .replaceAll('/', '_')
    .replaceAll('=', '');
}

export const subprotocols = (token?: string): string[] =>
  token ? [SUBPROTOCOL, TOKEN_PREFIX + base64url(token)] : [];
