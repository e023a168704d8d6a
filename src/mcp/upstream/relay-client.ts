import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import { CLOSE_PROBLEM } from '../../transport/extensions.js';
import { PartJoiner } from '../../transport/parts.js';
import type { ProblemError } from '../../transport/problem.js';
import type { RelayFrame } from '../relay-frame.js';
import type { SidecarOptions } from '../types.js';
import { failure, RELAY_REFUSED } from './problems.js';

const HEARTBEAT_MS = 15_000;
const MISSED_BEATS = 2;
const TOO_LARGE = 1009;

type Locate = NonNullable<SidecarOptions['relay']>;

/** The page's end of the socket to the gateway's MCP servers. It opens when a channel needs it. */
export class RelayClient {
  readonly #locate: Locate;
  readonly #WebSocket: SidecarOptions['WebSocket'];
  readonly #channels = new Map<number | undefined, Transport>();
  #socket: Promise<WebSocket> | undefined;
  #drop: ((reason: ProblemError) => void) | undefined;
  #lastChannel = 0;
  #closed = false;

  constructor(locate: Locate, WebSocket: SidecarOptions['WebSocket']) {
    this.#locate = locate;
    this.#WebSocket = WebSocket;
  }

  async open(server: string): Promise<Transport> {
    const socket = await (this.#socket ??= this.#connect().catch((error: unknown) => {
      this.#socket = undefined;
      throw error;
    }));
    const id = ++this.#lastChannel;
    const write = (frame: RelayFrame): void =>
      socket.send(JSON.stringify({ channel: id, ...frame }));
    const channel: Transport = {
      start: async () => {},
      send: async (message) => write({ message }),
      close: async () => {
        if (!this.#channels.delete(id)) return;
        if (socket.readyState === socket.OPEN) write({ close: true });
        channel.onclose?.();
      },
    };
    this.#channels.set(id, channel);
    write({ open: server });
    return channel;
  }

  /** The next channel opens a new socket, with the credentials of that moment. */
  drop(): void {
    this.#drop?.(unreachable());
  }

  close(): void {
    this.#closed = true;
    this.drop();
  }

  async #connect(): Promise<WebSocket> {
    const place = await this.#locate();
    if (!place || this.#closed) throw unreachable();
    const socket = this.#dial(place.url, place.protocols);
    return new Promise((resolve, reject) => {
      const parts = new PartJoiner();
      let silence = 0;
      // A socket whose network has gone can stay open for minutes, and a page cannot see pings.
      const heartbeat = setInterval(() => {
        if (++silence > MISSED_BEATS) drop(unreachable());
        else if (socket.readyState === socket.OPEN) socket.send('{}');
      }, HEARTBEAT_MS);
      const drop = (reason: ProblemError): void => {
        clearInterval(heartbeat);
        socket.onclose = socket.onmessage = null;
        socket.close();
        this.#socket = this.#drop = undefined;
        for (const channel of this.#channels.values()) {
          channel.onerror?.(reason);
          void channel.close();
        }
        reject(reason);
      };
      this.#drop = drop;
      socket.onopen = () => {
        socket.send(JSON.stringify({ parts: true } satisfies RelayFrame));
        resolve(socket);
      };
      // A close event follows, and `ws` throws an error that has no listener.
      socket.onerror = () => undefined;
      socket.onclose = (event) => drop(whyClosed(event));
      socket.onmessage = ({ data }) => {
        silence = 0;
        const frame = parts.take(JSON.parse(data as string) as RelayFrame);
        const channel = this.#channels.get(frame?.channel);
        if (frame?.message) channel?.onmessage?.(frame.message as JSONRPCMessage);
        if (frame?.close) void channel?.close();
      };
    });
  }

  #dial(url: string, protocols: string[]): WebSocket {
    try {
      return new (this.#WebSocket ?? WebSocket)(url, protocols) as WebSocket;
    } catch {
      throw unreachable();
    }
  }
}

function unreachable(): ProblemError {
  return failure(
    'relay-unreachable',
    'The gateway’s MCP servers cannot be reached.',
    'Check that the gateway is running, and that any proxy passes WebSockets on /acp/mcp too.',
  );
}

function whyClosed({ code, reason }: CloseEvent): ProblemError {
  if (code === CLOSE_PROBLEM) {
    const why = reason.replace(/\.$/, '');
    const message = `The gateway has disconnected its MCP servers: ${why}.`;
    return failure(RELAY_REFUSED, message, 'Connect again to go on.');
  }
  if (code !== TOO_LARGE) return unreachable();
  return failure(
    'message-too-large',
    'A request to an MCP server was over the gateway’s limit on one message.',
    'Send less, or raise the limit in the gateway’s config.',
  );
}
