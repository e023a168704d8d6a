import type { Socket } from 'node:net';
import type { WebSocket } from 'ws';
import { CLOSE_PROBLEM } from '../../transport/extensions.js';
import { partMessage } from '../../transport/parts.js';
import type { ProblemError } from '../../transport/problem.js';
import { nextSlice, TimeSlicer } from '../time-slices.js';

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

/** Sends text so that each end can tell a slow link from a dead one, and a long one in slices. */
class SocketWriter {
  /** Set for a client that joins parts. Any other gets WebSocket fragments. */
  takesParts = false;
  partLength = LONGEST_PART;
  readonly #socket: WebSocket;
  /** A long message, and those behind it. Each step of one writes a part. */
  readonly #queue = new Set<Iterator<void>>();
  #queuedLength = 0;
  #sincePing = 0;

  constructor(socket: WebSocket) {
    this.#socket = socket;
  }

  /** How much the kernel has not taken yet. */
  get unsent(): number {
    return this.#queuedLength + this.#socket.bufferedAmount;
  }

  /** Calls `written` each time that the kernel has taken some of it. */
  send(text: string, written?: () => void): void {
    const isNext = this.#queue.size === 0;
    if (isNext && text.length <= this.partLength) return this.#write(text, true, written);
    this.#queuedLength += text.length;
    this.#queue.add(this.#parts(text, written));
    if (isNext) void this.#drain();
  }

  /** Hands all that waits to the socket, ahead of a close. */
  flush(): void {
    for (const parts of this.#queue) while (!parts.next().done);
    this.#queue.clear();
  }

  async #drain(): Promise<void> {
    await nextSlice();
    const slicer = new TimeSlicer();
    for (const parts of this.#queue) {
      while (!parts.next().done) await slicer.step();
      this.#queue.delete(parts);
    }
  }

  *#parts(text: string, written?: () => void): Generator<void> {
    const { partLength } = this;
    const whole = this.takesParts && text.length > partLength ? text : Buffer.from(text);
    const socket = this.#socket;
    for (let start = 0; start < whole.length && socket.readyState === socket.OPEN;) {
      const end = start + partLength;
      const last = end >= whole.length;
      if (typeof whole !== 'string') this.#write(whole.subarray(start, end), last, written);
      else this.#write(partMessage({ text: whole.slice(start, end), last }), true, written);
      this.#queuedLength -= Math.min(partLength, Math.max(0, text.length - start));
      start = end;
      yield;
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
  writers.get(socket)?.flush();
  const timer = setTimeout(() => socket.terminate(), CLOSE_MS);
  socket.once('close', () => clearTimeout(timer)).close(code, reason);
}
