import type { Stream } from '@agentclientprotocol/sdk';
import {
  createWebSocketStream,
  type WebSocketConstructor,
} from '@agentclientprotocol/sdk/experimental/ws-client';
import { diagnose, type Diagnosis } from './diagnosis.js';
import type { EarlySocket } from './early-socket.js';
import { RELAY_PATH } from './extensions.js';
import type { ClientHello } from './extensions.js';
import { messageOf, ProblemError, type Problem } from './problem.js';
import { readToken, socketUrl, subprotocols, type SocketOptions } from './socket-address.js';

/** How a client behaves where a gateway takes it for a guest. */
export interface GuestAccess {
  /** The token that the gateway issued. It is sent while the client has none of its own. */
  token?: string;
  standby?(): ClientHello['standby'];
  /** Gets each failure to connect, and resolves with whether to try again. */
  wait?(problem: Problem): Promise<boolean>;
}

export interface AcpAddressOptions extends SocketOptions {
  guest?: GuestAccess;
  early?: EarlySocket;
}

const [CONNECTING, OPEN] = [0, 1];
/** How long a socket may take to open before the cause is looked for. */
const STALL_MS = 2500;
/** How long it may take where the gateway answers over HTTP. */
const UPGRADE_LIMIT_MS = 7500;

const TOKEN_REFUSED: Problem = {
  code: 'bad-token',
  message: 'The agent’s endpoint refused the token.',
  remedy: 'Check the token, or sign in again.',
};

/**
 * Drops writes to a socket that has closed. The SDK ends a connection at a failed write, without
 * reading the messages that came before the close, such as the one that gives its reason.
 */
function readToEnd({ readable, writable }: Stream, socket: WebSocket): Stream {
  const sink = writable.getWriter();
  return {
    readable,
    writable: new WritableStream({
      write: (message) =>
        sink.write(message).catch((error: unknown) => {
          if (socket.readyState <= OPEN) throw error;
        }),
      close: () => sink.close(),
      abort: (reason) => sink.abort(reason),
    }),
  };
}

/** An ACP address with its credentials: a WebSocket, or failing that Streamable HTTP. */
export class AcpAddress {
  readonly guest: GuestAccess;
  readonly #options: AcpAddressOptions;
  #lastToken: string | undefined;
  #hasOpened = false;
  /** Why the last socket was given up while it was still opening. */
  #stalled: Problem | undefined;
  /** Who answered when a socket did not open. */
  #answer: Diagnosis['answer'] | undefined;
  /** While HTTP is in use: why the socket was not, and the first and latest status. */
  #http: { readonly cause: Problem; first?: number; latest?: number } | undefined;

  constructor(options: AcpAddressOptions) {
    this.#options = options;
    this.guest = options.guest ?? {};
  }

  becomeGuest(token: string): void {
    this.guest.token = this.#lastToken = token;
  }

  /** Resolves with whether a guest should try again after this failure. */
  async retriesAsGuest(problem: Problem): Promise<boolean> {
    const { guest } = this;
    // The gateway has lost its key, or takes guests no more.
    const isStale = problem.code === 'bad-token' && guest.token && guest.token === this.#lastToken;
    if (isStale) guest.token = undefined;
    return isStale ? !guest.token : ((await guest.wait?.(problem)) ?? false);
  }

  /** The token that was last sent. */
  get token(): string | undefined {
    return this.#lastToken;
  }

  async open(): Promise<Stream> {
    const url = socketUrl(this.#options);
    const protocols = await this.#protocols();
    const http = this.#http;
    if (http) {
      const { openHttpStream } = await import('./http-stream.js');
      url.searchParams.delete('connection');
      return openHttpStream(url, this.#lastToken, (status) => {
        http.first ??= status;
        http.latest = status;
      });
    }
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
      const socket = this.#options.early?.take(url, protocols) ?? new Socket(url.href, protocols);
      // In Node, closing a socket that is still opening raises an error after the SDK stops listening.
      socket.addEventListener('error', () => undefined);
      this.#stalled = undefined;
      // Once the address is known to be right, a slow socket is the network's or the browser's delay.
      this.#hasOpened ||= socket.readyState === OPEN;
      if (!this.#hasOpened) this.#watch(socket, url);
      const adopt = function (): WebSocket {
        return socket;
      };
      const stream = createWebSocketStream(url.href, {
        WebSocket: adopt as unknown as WebSocketConstructor,
      });
      return readToEnd(stream, socket);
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
    const url = socketUrl(this.#options);
    url.pathname = url.pathname.replace(/\/?$/, RELAY_PATH);
    return { url: url.href, protocols: await this.#protocols() };
  }

  /** Why the last socket did not open. */
  async diagnose(): Promise<Problem> {
    const http = this.#http;
    if (http?.latest === 401) return TOKEN_REFUSED;
    if (http && http.first !== 200) return http.cause;
    if (this.#stalled) return this.#stalled;
    const { problem, answer } = await diagnose(socketUrl(this.#options), this.#lastToken);
    this.#answer = answer;
    return problem;
  }

  /** After a failure: whether to try again at once, over HTTP. A gateway has no such route. */
  tryHttp(cause: Problem): boolean {
    if (this.#http) {
      if (this.#http.first !== 200) this.#http = undefined;
      return false;
    }
    const refused = cause.code === 'unreachable' && this.#answer === 'refusal';
    const possible = !this.#hasOpened && !/^\s*ws/i.test(this.#options.url);
    if (possible && (refused || cause.code === 'no-websocket')) this.#http = { cause };
    return this.#http !== undefined;
  }

  /**
   * A server leaves an upgrade hanging if none of its listeners takes the path. Only an answer over
   * HTTP tells that from a host that is slow to wake, which is worth waiting for.
   */
  #watch(socket: WebSocket, url: URL): void {
    const check = async (waitedMs: number): Promise<void> => {
      const { problem, answer } = await diagnose(url, this.#lastToken);
      if (socket.readyState !== CONNECTING) return;
      if (answer === 'none' || (answer === 'gateway' && waitedMs < UPGRADE_LIMIT_MS)) {
        timer = setTimeout(check, STALL_MS, answer === 'none' ? 0 : waitedMs + STALL_MS);
      } else {
        [this.#stalled, this.#answer] = [problem, answer];
        socket.close();
      }
    };
    let timer = setTimeout(check, STALL_MS, STALL_MS);
    socket.addEventListener('close', () => clearTimeout(timer));
    socket.addEventListener('open', () => {
      clearTimeout(timer);
      this.#hasOpened = true;
    });
  }

  async #protocols(): Promise<string[]> {
    const { token } = this.#options;
    try {
      this.#lastToken = (await readToken(token)) || this.guest.token;
    } catch (error) {
      throw new ProblemError({
        code: 'token-failed',
        message: `The page’s token function failed: ${messageOf(error)}`,
        remedy: 'Check that you are signed in to this site, then try again.',
      });
    }
    return subprotocols(this.#lastToken);
  }
}
