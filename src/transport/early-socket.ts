import { readToken, socketUrl, subprotocols, type SocketOptions } from './socket-address.js';

const OPEN = 1;

const keyOf = (url: URL, protocols: string[]): string => [url, ...protocols].join(' ');

/**
 * A socket that opens while the client's code still loads, and has a gateway start the agent
 * meanwhile. It reports no failure: the client then opens its own, which finds the cause.
 */
export class EarlySocket {
  readonly connectionId: string;
  #socket: WebSocket | undefined;
  #key: string | undefined;
  #isClosed = false;

  constructor(options: SocketOptions) {
    this.connectionId = options.connectionId;
    this.#open(options).catch(() => undefined);
  }

  /** Gives the socket away, if it is alive and the address and the token are still the same. */
  take(url: URL, protocols: string[]): WebSocket | undefined {
    const socket = this.#socket;
    const fits = socket && socket.readyState <= OPEN && this.#key === keyOf(url, protocols);
    if (fits) this.#socket = undefined;
    this.close();
    return fits ? socket : undefined;
  }

  close(): void {
    this.#isClosed = true;
    this.#socket?.close();
    this.#socket = undefined;
  }

  async #open(options: SocketOptions): Promise<void> {
    const url = socketUrl(options);
    const protocols = subprotocols(await readToken(options.token));
    if (this.#isClosed || protocols.length === 0) return;
    this.#key = keyOf(url, protocols);
    url.searchParams.set('start', 'early');
    const Socket = (options.WebSocket ?? WebSocket) as typeof WebSocket;
    this.#socket = new Socket(url.href, protocols);
    // In Node, an error that no one listens for is thrown.
    this.#socket.addEventListener('error', () => undefined);
  }
}
