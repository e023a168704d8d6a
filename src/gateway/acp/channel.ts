import type { AnyMessage, Stream } from '@agentclientprotocol/sdk';
import type { WebSocket } from 'ws';
import type { Limits } from '../config/types.js';
import type { Text } from '../heap.js';
import { noteActivity } from '../time-slices.js';
import { writerOf } from './socket-writer.js';
import { closeSocket } from './socket.js';

/** A message that takes longer than this holds up every other client. */
const COSTLY_MS = 50;
/** A client that sends nothing but costly messages gets one part in five of the event loop. */
const PAUSE_FACTOR = 4;

/** Carries a client's messages as text. */
export interface Channel {
  /** Its client runs on this event loop, where a batch would be one long task. */
  readonly isLocal?: boolean;
  /** Call it once, before anything else. */
  listen(onMessage: (text: string) => void, onClose: () => void): void;
  send(text: Text): void;
  /** Backpressure: resolves when it has caught up, or gone. */
  congestion(): Promise<void> | undefined;
  /** Long messages may go in parts from now on. */
  allowParts?(): void;
  close(code: number): void;
}

/** A promise that exists only while someone waits for it. */
class Gate {
  #promise: Promise<void> | undefined;
  #resolve: (() => void) | undefined;

  wait(): Promise<void> {
    return (this.#promise ??= new Promise((resolve) => (this.#resolve = resolve)));
  }

  readonly open = (): void => {
    this.#resolve?.();
    this.#promise = this.#resolve = undefined;
  };
}

export function socketChannel(socket: WebSocket, limits: Limits): Channel {
  const gate = new Gate();
  const writer = writerOf(socket);
  const isBehind = (): boolean =>
    socket.readyState === socket.OPEN && writer.unsent > limits.maxBufferedBytes;
  const sent = (): void => void (isBehind() || gate.open());
  // Pausing the agent does not stop a client that keeps asking, or pinging, and never reads.
  const dropIfUnread = (): void => {
    const limit = limits.maxBufferedBytes + 2 * limits.maxMessageBytes;
    if (writer.unsent > limit) socket.terminate();
  };
  socket.once('close', gate.open).on('ping', dropIfUnread);
  return {
    listen(onMessage, onClose) {
      socket.once('close', onClose).on('message', (data) => {
        noteActivity();
        const started = performance.now();
        onMessage(String(data));
        const spentMs = performance.now() - started;
        if (spentMs < COSTLY_MS) return;
        // Well within a heartbeat, or each end would take the pause for a dead link.
        const pauseMs = Math.min(PAUSE_FACTOR * spentMs, limits.heartbeatMs / 4);
        socket.pause();
        setTimeout(() => socket.resume(), pauseMs).unref();
      });
    },
    send(text) {
      dropIfUnread();
      writer.send(text, sent);
    },
    allowParts: () => void (writer.takesParts = true),
    congestion: () => (isBehind() ? gate.wait() : undefined),
    close(code) {
      closeSocket(socket, code);
      gate.open();
    },
  };
}

/** A channel whose other end is an SDK stream in this process. */
export function localChannel(): { channel: Channel; stream: Stream } {
  const gate = new Gate();
  let output: ReadableStreamDefaultController<AnyMessage>;
  let listener: { onMessage(text: string): void; onClose(): void };
  let open = true;

  const end = (closeOutput: boolean): void => {
    if (!open) return;
    open = false;
    if (closeOutput) output.close();
    gate.open();
    listener.onClose();
  };
  const readable = new ReadableStream<AnyMessage>(
    {
      start: (controller) => void (output = controller),
      pull: gate.open,
      cancel: () => end(false),
    },
    { highWaterMark: 256 },
  );
  const writable = new WritableStream<AnyMessage>({
    write: (message) => void (open && listener.onMessage(JSON.stringify(message))),
    close: () => end(true),
    abort: () => end(true),
  });
  const channel: Channel = {
    isLocal: true,
    listen: (onMessage, onClose) => void (listener = { onMessage, onClose }),
    send: (text) => void (open && output.enqueue(JSON.parse(String(text)) as AnyMessage)),
    congestion: () => (open && (output.desiredSize ?? 0) <= 0 ? gate.wait() : undefined),
    close: () => end(true),
  };
  return { channel, stream: { readable, writable } };
}
