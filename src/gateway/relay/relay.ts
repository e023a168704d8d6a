import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import type { WebSocket } from 'ws';
import type { RelayFrame } from '../../mcp/relay-frame.js';
import { Disconnected, unknownServer } from '../../mcp/upstream/problems.js';
import { CLOSE_PROBLEM } from '../../transport/extensions.js';
import { checkMessage } from '../../transport/json-rpc.js';
import { Peer } from '../../transport/peer.js';
import { writerOf } from '../acp/socket-writer.js';
import { closeSocket } from '../acp/socket.js';
import type { Relay, RelayOptions } from '../mcp-types.js';
import { parseFrame } from './frames.js';
import { SharedServer, type ClientEnd, type ServerEnd } from './shared-server.js';

const PROTOCOL_ERROR = 1002;
/** A page that has left this many of the largest messages unread is cut off, and comes back afresh. */
const BACKLOG = 4;
/** A duplicated tab has the same relay. If it displaced the first, their Apps would take turns to fail. */
const MAX_SOCKETS = 4;

/** Puts the config's MCP servers within reach of a page, which never learns their commands or secrets. */
export function createRelay(options: RelayOptions): Relay {
  const { maxMessageBytes } = options;
  const servers = new Map(
    Object.entries(options.servers).map(([name, config]) => [
      name,
      new SharedServer(name, config, options),
    ]),
  );
  /** A function that closes each socket, oldest first. */
  const sockets = new Set<(code: number, reason: string) => void>();
  /** The name of the server on each channel of those sockets. */
  const opened = new Map<ServerEnd | undefined, string>();

  function serve(name: string, client: ClientEnd): ServerEnd {
    const server = servers.get(name);
    if (server) return server.serve(client);
    const refusal = unknownServer(name.slice(0, 200), [...servers.keys()]);
    return new Peer({ send: client.send, request: () => Promise.reject(refusal), dialect: 'mcp' });
  }

  function connect(name: string, transport: Transport): Promise<void> {
    const server = serve(name, {
      send: (message) => transport.send(message as JSONRPCMessage),
      close: () => void transport.close(),
    });
    transport.onclose = () => server.close(new Disconnected());
    transport.onmessage = (message) => {
      const received = checkMessage(message);
      if (received) server.receive(received);
    };
    return transport.start();
  }

  function attach(socket: WebSocket): void {
    const [oldest] = sockets.size >= MAX_SOCKETS ? sockets : [];
    oldest?.(CLOSE_PROBLEM, 'newer pages have taken over');
    const channels = new Map<number, ServerEnd>();
    const writer = writerOf(socket);

    const dropIfUnread = (): void => {
      if (writer.unsent > BACKLOG * maxMessageBytes) socket.terminate();
    };
    const write = (frame: RelayFrame): void => {
      dropIfUnread();
      writer.send(JSON.stringify(frame));
    };
    const end = (channel: number): void => {
      channels.get(channel)?.close(new Disconnected());
      opened.delete(channels.get(channel));
      channels.delete(channel);
    };
    const open = (channel: number, name: string): void => {
      end(channel);
      // A page needs one for each server, and one more while it replaces a connection.
      if (channels.size > 2 * servers.size + 8) {
        return dismiss(PROTOCOL_ERROR, 'Too many channels.');
      }
      const server = serve(name, {
        send: (message) => write({ channel, message }),
        close() {
          write({ channel, close: true });
          end(channel);
        },
      });
      channels.set(channel, server);
      opened.set(server, name);
    };
    const receive = (data: Buffer): void => {
      const frame = parseFrame(data, maxMessageBytes);
      if (frame.type === 'invalid') dismiss(PROTOCOL_ERROR, frame.reason);
      else if (frame.type === 'open') open(frame.channel, frame.server);
      else if (frame.type === 'close') end(frame.channel);
      else if (frame.type === 'heartbeat') {
        writer.takesParts ||= frame.parts;
        write({});
      } else if (frame.received) channels.get(frame.channel)?.receive(frame.received);
    };
    const release = (): void => {
      sockets.delete(dismiss);
      socket.off('message', receive);
      for (const channel of channels.keys()) end(channel);
    };
    const dismiss = (code: number, reason: string): void => {
      closeSocket(socket, code, reason);
      release();
    };

    socket.on('message', receive).on('ping', dropIfUnread);
    socket.on('close', release).on('error', release);
    sockets.add(dismiss);
  }

  return {
    attach,
    get used() {
      return [...servers.values()].some(({ used }) => used);
    },
    get busy() {
      return [...servers.values()].some(({ agentCalls }) => agentCalls > 0);
    },
    isOpenAtPage: (name) => [...opened.values()].includes(name),
    server: (name) => ({ connect: (transport) => connect(name, transport) }),
    async close() {
      // This close code stops pages from reconnecting, which would restart the servers.
      for (const dismiss of sockets) dismiss(CLOSE_PROBLEM, 'they have been stopped');
      await Promise.all([...servers.values()].map((server) => server.close()));
    },
  };
}
