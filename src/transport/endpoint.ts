import type { Stream } from '@agentclientprotocol/sdk';
import {
  createWebSocketStream,
  type WebSocketConstructor,
} from '@agentclientprotocol/sdk/experimental/ws-client';
import { RELAY_PATH, SUBPROTOCOL, TOKEN_PREFIX } from './extensions.js';
import { messageOf, ProblemError, type Problem } from './problem.js';

export type Token = string | (() => string | Promise<string>);

export interface EndpointOptions {
  url: string;
  agent?: string;
  connectionId: string;
  token?: Token;
  WebSocket?: new (url: string, protocols?: string[]) => unknown;
}

const DIAGNOSIS_TIMEOUT_MS = 5000;

function base64url(text: string): string {
  return btoa(String.fromCharCode(...new TextEncoder().encode(text)))
    .replaceAll('+', '-')
    .replaceAll('/', '_')
    .replaceAll('=', '');
}

/** An ACP WebSocket address with its credentials. */
export class Endpoint {
  readonly #options: EndpointOptions;
  #lastToken: string | undefined;

  constructor(options: EndpointOptions) {
    this.#options = options;
  }

  /** The token that was last sent. */
  get token(): string | undefined {
    return this.#lastToken;
  }

  async open(): Promise<Stream> {
    const url = this.#url();
    const protocols = await this.#protocols();
    const Socket = (this.#options.WebSocket ?? globalThis.WebSocket) as
      typeof WebSocket | undefined;
    if (!Socket) {
      throw new ProblemError({
        code: 'no-websocket',
        message: 'This runtime has no WebSocket.',
        remedy: 'Pass the `ws` package as the WebSocket option, or use Node 22 or later.',
      });
    }
    try {
      const socket = new Socket(url.href, protocols);
      // In Node, closing a socket that is still opening raises an error after the SDK stops listening.
      socket.addEventListener('error', () => undefined);
      const adopt = function (): WebSocket {
        return socket;
      };
      return createWebSocketStream(url.href, {
        WebSocket: adopt as unknown as WebSocketConstructor,
      });
    } catch (error) {
      throw new ProblemError({
        code: 'socket-blocked',
        message: `The browser refused to open ${url.origin}${url.pathname}.`,
        remedy: 'Use wss: on an https page, and allow the address in the page’s connect-src.',
        detail: messageOf(error),
      });
    }
  }

  async relay(): Promise<{ url: string; protocols: string[] }> {
    const url = this.#url();
    url.pathname = url.pathname.replace(/\/?$/, RELAY_PATH);
    return { url: url.href, protocols: await this.#protocols() };
  }

  /** A page cannot see why a socket was refused, so a gateway says it over HTTP at the same address. */
  async diagnose(): Promise<Problem> {
    const url = this.#url();
    try {
      const response = await fetch(url.href.replace(/^ws/, 'http'), {
        headers: this.#lastToken ? { authorization: `Bearer ${this.#lastToken}` } : {},
        signal: AbortSignal.timeout(DIAGNOSIS_TIMEOUT_MS),
      });
      const { error } = (await response.json()) as { error?: Problem };
      const refused = response.status >= 400 && response.status < 500 && response.status !== 426;
      if (refused && typeof error?.remedy === 'string') return error;
    } catch {
      // No gateway answered, which the problem below says.
    }
    return {
      code: 'unreachable',
      message: `Could not reach the agent at ${url.origin}${url.pathname}.`,
      remedy:
        'Check that the gateway is running at that address, and that any proxy passes WebSockets on.',
    };
  }

  #url(): URL {
    const { url: given, agent, connectionId } = this.#options;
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

  async #protocols(): Promise<string[]> {
    const { token } = this.#options;
    try {
      this.#lastToken = (typeof token === 'function' ? await token() : token)?.trim();
    } catch (error) {
      throw new ProblemError({
        code: 'token-failed',
        message: `The page’s token function failed: ${messageOf(error)}`,
        remedy: 'Check that you are signed in to this site, then try again.',
      });
    }
    return this.#lastToken ? [SUBPROTOCOL, TOKEN_PREFIX + base64url(this.#lastToken)] : [];
  }
}
