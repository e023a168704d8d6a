import { EarlySocket } from '../transport/early-socket.js';
import { randomId } from '../transport/id.js';
import type { SocketOptions } from '../transport/socket-address.js';
import type { Owner } from './owner.js';

/** The way back to the agent of the stored conversation, or else to a new one with `newId`. */
export function socketOptions(owner: Owner, url: string, newId = randomId()): SocketOptions {
  const { options, records, agent } = owner;
  const record = records.unclaimed ?? records.current;
  return {
    url,
    agent: options.agent || agent || undefined,
    connectionId: (agent === (record.agent ?? '') && record.connectionId) || newId,
    WebSocket: options.WebSocket,
    token() {
      const { token } = owner.options;
      return typeof token === 'function' ? token() : (token ?? '');
    },
  };
}

/** Not for a page without a token. That may be a guest's, who gets no agent before a prompt. */
export function openEarly(owner: Owner): EarlySocket | undefined {
  const { src, client, token } = owner.options;
  if (!src || !token || client || owner.replaying) return undefined;
  return new EarlySocket(socketOptions(owner, src));
}
