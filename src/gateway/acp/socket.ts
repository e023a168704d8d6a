import type { Socket } from 'node:net';
import type { WebSocket } from 'ws';
import { CLOSE_PROBLEM } from '../../transport/extensions.js';
import { partMessage } from '../../transport/parts.js';
import type { ProblemError } from '../../transport/problem.js';

/** The close code that tells a client to come back by itself. */
export const SERVICE_RESTART = 1012;
/** How long the other end has to confirm a close. */
const CLOSE_MS = 2000;
const MISSED_BEATS = 2;
/** More than the pongs and the pings of a beat come to. */
const RECEIVING_BYTES = 512;
/** The slowest link on which a part takes no longer than a beat: 32 kbit/s. */
const BYTES_PER_MS = 4;
const [SHORTEST_PART, LONGEST_PART] = [4096, 65_536];

const writers = new WeakMap<WebSocket, SocketWriter>();

/** Sends text so that each end can tell a slow link from a dead one. */
class SocketWriter {
  /** Set for a client that joins parts. Any other gets WebSocket fragments. */
  takesParts = false;
  partLength = LONGEST_PART;
  readonly #socket: WebSocket;
  #sincePing = 0;

  constructor(socket: WebSocket) {
    this.#socket = socket;
  }

  /** Calls `written` each time that the kernel has taken some of it. */
  send(text: string, written?: () => void): void {
    const { partLength } = this;
    if (text.length <= partLength) return this.#write(text, true, written);
    const whole = this.takesParts ? text : Buffer.from(text);
    for (let start = 0; start < whole.length; start += partLength) {
      const end = start + partLength;
      const last = end >= whole.length;
      if (typeof whole !== 'string') this.#write(whole.subarray(start, end), last, written);
      else this.#write(partMessage({ text: whole.slice(start, end), last }), true, written);
    }
  }

  /** A timed ping waits behind all that is queued. The pongs to these show the client's progress. */
  #write(data: string | Buffer, fin: boolean, written?: () => void): void {
    this.#socket.send(data, { binary: false, fin }, written);
    this.#sincePing += data.length;
    if (this.#sincePing < this.partLength) return;
    this.#sincePing = 0;
    this.#socket.ping();
  }
}

/** The one writer of a socket. All text must go through it. */
export function writerOf(socket: WebSocket): SocketWriter {
  let writer = writers.get(socket);
  if (!writer) writers.set(socket, (writer = new SocketWriter(socket)));
  return writer;
}

/** Ends a socket from which not one byte comes back to pings. */
export function keepAlive(socket: WebSocket, raw: Socket, heartbeatMs: number): void {
  const writer = writerOf(socket);
  writer.partLength = Math.min(Math.max(heartbeatMs * BYTES_PER_MS, SHORTEST_PART), LONGEST_PART);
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
  const timer = setTimeout(() => socket.terminate(), CLOSE_MS);
  socket.once('close', () => clearTimeout(timer)).close(code, reason);
}
