import type { Transport } from '@modelcontextprotocol/client';
import type { WebSocket } from 'ws';
import { isJson } from '../../mcp/protocol.js';
import { RelayChannel, type RelayFrame } from '../../mcp/relay-channel.js';
import { unknownServer } from '../../mcp/upstream/problems.js';
import { Rpc } from '../../mcp/upstream/rpc.js';
import { CLOSE_PROBLEM } from '../../transport/extensions.js';
import type { Relay, RelayOptions } from '../mcp-types.js';
import { SharedServer } from './shared-server.js';

const PROTOCOL_ERROR = 1002;
/** A page that has left this many of the largest messages unread is cut off, and comes back afresh. */
const BACKLOG = 4;
/** A duplicated tab has the same relay. If it displaced the first, their Apps would take turns to fail. */
const MAX_SOCKETS = 4;

/** Puts the config's MCP servers within reach of a page, which never learns their commands or secrets. */
export function createRelay(options: RelayOptions): Relay {
  const servers = new Map(
    Object.entries(options.servers).map(([name, config]) => [
      name,
      new SharedServer(name, config, options),
    ]),
  );
  /** The way to close each socket, oldest first. */
  const sockets = new Set<(code: number, reason: string) => void>();

  function serve(name: string, transport: Transport): Promise<void> {
    const refuse = (): Promise<never> => Promise.reject(unknownServer(name, [...servers.keys()]));
    if (servers.has(name)) servers.get(name)?.serve(transport);
    else new Rpc(transport, { request: refuse, closed() {} });
    return transport.start();
  }

  function attach(socket: WebSocket): void {
    const [oldest] = sockets.size >= MAX_SOCKETS ? sockets : [];
    oldest?.(CLOSE_PROBLEM, 'newer pages have taken over');
    const channels = new Map<number, RelayChannel>();

    const write = (frame: RelayFrame): void => {
      if (socket.bufferedAmount > BACKLOG * options.maxMessageBytes) socket.terminate();
      else socket.send(JSON.stringify(frame));
    };
    const open = (id: number, name: string): void => {
      // A page needs one for each server, and one more while it replaces a connection.
      if (channels.size > 2 * servers.size + 8)
        return dismiss(PROTOCOL_ERROR, 'Too many channels.');
      channels.get(id)?.end();
      const send = (frame: RelayFrame): void => write({ channel: id, ...frame });
      const channel = new RelayChannel(send, () => channels.delete(id));
      channels.set(id, channel);
      void serve(name, channel);
    };
    const receive = (data: Buffer): void => {
      const frame = parse(data);
      if (!frame) dismiss(PROTOCOL_ERROR, 'A frame is not a JSON object.');
      else if (typeof frame.channel !== 'number') write({});
      else if (typeof frame.open === 'string') open(frame.channel, frame.open);
      else channels.get(frame.channel)?.receive(frame);
    };
    const release = (): void => {
      sockets.delete(dismiss);
      socket.off('message', receive);
      for (const channel of channels.values()) channel.end();
    };
    const dismiss = (code: number, reason: string): void => {
      socket.close(code, reason);
      release();
    };

    socket.on('message', receive).on('close', release).on('error', release);
    sockets.add(dismiss);
  }

  return {
    attach,
    server: (name) => ({ connect: (transport) => serve(name, transport) }),
    async close() {
      // A page that came back by itself would only start them again.
      for (const dismiss of sockets) dismiss(CLOSE_PROBLEM, 'they have been stopped');
      await Promise.all([...servers.values()].map((server) => server.close()));
    },
  };
}

function parse(data: Buffer): RelayFrame | undefined {
  try {
    const frame: unknown = JSON.parse(data.toString());
    return isJson(frame) ? frame : undefined;
  } catch {
    return undefined;
  }
}
