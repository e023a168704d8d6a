import type { Transport } from '@modelcontextprotocol/client';
import type { WebSocket } from 'ws';
import { isJson } from '../../sidecar-worker/protocol.js';
import { RelayChannel, type RelayFrame } from '../../sidecar-worker/relay-channel.js';
import { unknownServer } from '../../sidecar-worker/upstream/problems.js';
import { Rpc } from '../../sidecar-worker/upstream/rpc.js';
import { CLOSE_PROBLEM } from '../../transport/extensions.js';
import type { Relay, RelayOptions } from '../mcp-types.js';
import { SharedServer } from './shared-server.js';

const PROTOCOL_ERROR = 1002;
/** A page that has left this many of the largest messages unread is cut off, and comes back afresh. */
const BACKLOG = 4;

/** Puts the config's MCP servers within reach of a page, which never learns their commands or secrets. */
export function createRelay(options: RelayOptions): Relay {
  const servers = new Map(
    Object.entries(options.servers).map(([name, config]) => [
      name,
      new SharedServer(name, config, options),
    ]),
  );
  let current: { socket: WebSocket; release(): void } | undefined;

  function serve(name: string, transport: Transport): Promise<void> {
    const refuse = (): Promise<never> => Promise.reject(unknownServer(name, [...servers.keys()]));
    if (servers.has(name)) servers.get(name)?.serve(transport);
    else new Rpc(transport, { request: refuse, closed() {} });
    return transport.start();
  }

  function dismiss(code: number, reason: string): void {
    current?.socket.close(code, reason);
    current?.release();
  }

  function attach(socket: WebSocket): void {
    dismiss(CLOSE_PROBLEM, 'Another page has taken over the MCP servers.');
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
      if (current?.socket === socket) current = undefined;
      socket.off('message', receive);
      for (const channel of channels.values()) channel.end();
    };

    socket.on('message', receive).on('close', release).on('error', release);
    current = { socket, release };
  }

  return {
    attach,
    server: (name) => ({ connect: (transport) => serve(name, transport) }),
    async close() {
      dismiss(1001, 'The MCP servers have been stopped.');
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
