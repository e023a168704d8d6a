import type { Socket } from 'node:net';
import type { WebSocket } from 'ws';
import { CLOSE_PROBLEM } from '../../transport/extensions.js';
import { partMessage } from '../../transport/parts.js';
import type { ProblemError } from '../../transport/problem.js';
import { LONGEST_PART, writerOf } from './socket-writer.js';

/** The close code that tells a client to come back by itself. */
export const SERVICE_RESTART = 1012;
/** How long the other end has to confirm a close. */
const CLOSE_MS = 2000;
const MISSED_BEATS = 2;
/** More than the pongs and the pings of a beat come to. */
const RECEIVING_BYTES = 512;
/** The slowest link on which a part takes no longer than a beat: 32 kbit/s. */
const BYTES_PER_MS = 4;
const SHORTEST_PART = 4096;

/** Answers a socket's pings, and ends it if not one byte comes back to ours. */
export function keepAlive(socket: WebSocket, raw: Socket, heartbeatMs: number): void {
  const writer = writerOf(socket);
  writer.partLength = Math.min(Math.max(heartbeatMs * BYTES_PER_MS, SHORTEST_PART), LONGEST_PART);
  socket.on('ping', (data) => writer.pong(data));
  let { bytesRead } = raw;
  let [halfBeats, silent] = [0, 0];
  const timer = setInterval(() => {
    silent = raw.bytesRead === bytesRead ? silent + 1 : 0;
    // The client's own ping waits behind what it is sending, so it would hear nothing.
    const receiving = raw.bytesRead - bytesRead > RECEIVING_BYTES;
    if (receiving && writer.takesParts) writer.send(partMessage({ text: '' }));
    if (silent >= 2 * (MISSED_BEATS + 1)) socket.terminate();
    else if (++halfBeats % 2 === 0) socket.ping();
    bytesRead = raw.bytesRead;
  }, heartbeatMs / 2);
  socket.once('close', () => clearInterval(timer));
}

/** What this gateway has given up or lost, a client finds again on another. */
export const closeCodeOf = ({ problem: { code } }: ProblemError): number =>
  code === 'gateway-stopped' || code === 'lease-lost' ? SERVICE_RESTART : CLOSE_PROBLEM;

export function closeSocket(socket: WebSocket, code: number, reason?: string): void {
  if (socket.readyState === socket.CLOSED) return;
  writerOf(socket).flush();
  const timer = setTimeout(() => socket.terminate(), CLOSE_MS);
  socket.once('close', () => clearTimeout(timer)).close(code, reason);
}
