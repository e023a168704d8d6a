import { StringDecoder } from 'node:string_decoder';
import type { WebSocket } from 'ws';
import { partMessage } from '../../transport/parts.js';
import { HEAP_BYTES, toBytes, type Text } from '../heap.js';
import { MemoryBudget, type Holder } from '../memory-budget.js';
import { nextSlice, TimeSlicer } from '../time-slices.js';

export const LONGEST_PART = 65_536;
/** What a message that waits takes of the heap. Its bytes are outside it. */
const BYTES_PER_MESSAGE = 600;

const writers = new WeakMap<WebSocket, SocketWriter>();
const unreadMemory = new MemoryBudget(HEAP_BYTES / 8);

/** Sends text so that each end can tell a slow link from a dead one, and a long one in slices. */
class SocketWriter implements Holder {
  readonly inUse = true;
  /** Set for a client that joins parts. Any other gets WebSocket fragments. */
  takesParts = false;
  partLength = LONGEST_PART;
  readonly #socket: WebSocket;
  /** A long message, and those behind it. Each step of one writes a part. */
  readonly #queue = new Set<Iterator<void>>();
  #queuedLength = 0;
  #waiting = 0;
  #sincePing = 0;

  constructor(socket: WebSocket) {
    this.#socket = socket;
    socket.once('close', () => unreadMemory.free(this));
  }

  /** How much memory it holds for what the kernel has not taken yet. */
  get unsent(): number {
    return this.#queuedLength + this.#socket.bufferedAmount + this.#waiting * BYTES_PER_MESSAGE;
  }

  /** Calls `written` each time that the kernel has taken some of it. */
  send(text: Text, written?: () => void): void {
    const socket = this.#socket;
    if (socket.readyState !== socket.OPEN) return;
    const isNext = this.#queue.size === 0;
    const isShort = text.length <= this.partLength;
    if (isNext && isShort && socket.bufferedAmount === 0) return this.#write(text, true, written);
    const bytes = toBytes(text);
    const done = this.#wait(written);
    if (isNext && isShort) return this.#write(bytes, true, done);
    this.#queuedLength += bytes.length;
    this.#queue.add(this.#parts(bytes, written, done));
    if (isNext) void this.#drain();
  }

  pong(data: Buffer): void {
    this.#socket.pong(data, false, this.#socket.bufferedAmount > 0 ? this.#wait() : undefined);
  }

  /** Hands all that waits to the socket, ahead of a close. */
  flush(): void {
    for (const parts of this.#queue) while (!parts.next().done);
    this.#queue.clear();
  }

  evict(): void {
    this.#socket.terminate();
  }

  /** Counts a message until the returned function is called. */
  #wait(written?: () => void): () => void {
    this.#waiting++;
    unreadMemory.add(this, BYTES_PER_MESSAGE);
    return () => {
      this.#waiting--;
      unreadMemory.free(this, BYTES_PER_MESSAGE);
      written?.();
    };
  }

  async #drain(): Promise<void> {
    await nextSlice();
    const slicer = new TimeSlicer();
    for (const parts of this.#queue) {
      while (!parts.next().done) await slicer.step();
      this.#queue.delete(parts);
    }
  }

  *#parts(whole: Buffer, written: (() => void) | undefined, done: () => void): Generator<void> {
    const { partLength } = this;
    const decoder = this.takesParts && whole.length > partLength && new StringDecoder();
    const socket = this.#socket;
    for (let start = 0; start < whole.length && socket.readyState === socket.OPEN;) {
      const bytes = whole.subarray(start, (start += partLength));
      const last = start >= whole.length;
      const data = decoder ? Buffer.from(partMessage({ text: decoder.write(bytes), last })) : bytes;
      this.#write(data, last || Boolean(decoder), last ? done : written);
      this.#queuedLength -= bytes.length;
      yield;
    }
  }

  /** A timed ping waits behind all that is queued. The pongs to these show the client's progress. */
  #write(data: Text, fin: boolean, written?: () => void): void {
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
