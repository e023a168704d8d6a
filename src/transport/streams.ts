import type { AnyMessage, Stream } from '@agentclientprotocol/sdk';

export interface WireEvent {
  direction: 'in' | 'out';
  message: AnyMessage;
}

/** In Node, each read from a stream takes time in proportion to a long queue. */
const MOST_QUEUED = 1024;

/** One way of an in-process connection. Cancelling either end closes the other. */
function pipe(onEnd: () => void): Stream & { end(): void } {
  let reader: ReadableStreamDefaultController<AnyMessage> | undefined;
  const backlog = new Map<number, AnyMessage>();
  let written = 0;
  let hasEnded = false;
  const pass = (): void => {
    while (backlog.size > 0 && (reader?.desiredSize ?? 0) > 0) {
      const oldest = written - backlog.size;
      const message = backlog.get(oldest)!;
      backlog.delete(oldest);
      reader!.enqueue(message);
    }
    if (!hasEnded || backlog.size > 0) return;
    reader?.close();
    reader = undefined;
  };
  const write = (message: AnyMessage): void => {
    if (reader && !hasEnded) backlog.set(written++, message);
    pass();
  };
  const end = (): void => {
    hasEnded = true;
    pass();
  };
  return {
    end,
    readable: new ReadableStream(
      {
        start: (controller) => void (reader = controller),
        pull: pass,
        cancel() {
          reader = undefined;
          backlog.clear();
          onEnd();
        },
      },
      { highWaterMark: MOST_QUEUED },
    ),
    writable: new WritableStream({ write, close: end }),
  };
}

/** The two ends of an in-process connection. When one side stops reading, the other sees the end. */
export function streamPair(): [Stream, Stream] {
  const there = pipe(() => back.end());
  const back = pipe(() => there.end());
  return [
    { readable: back.readable, writable: there.writable },
    { readable: there.readable, writable: back.writable },
  ];
}

/**
 * Gives the reader what `filter` returns for each incoming message, if anything. Nothing is read
 * ahead, so `filter` sees a message only once the reader has dealt with those before it.
 */
export function intercept(
  stream: Stream,
  filter: (message: AnyMessage) => AnyMessage | undefined,
): Stream {
  const source = stream.readable.getReader();
  const readable = new ReadableStream<AnyMessage>(
    {
      async pull(controller) {
        for (;;) {
          const { done, value } = await source.read();
          if (done) return controller.close();
          const passed = filter(value);
          if (passed !== undefined) return controller.enqueue(passed);
        }
      },
      cancel: (reason) => source.cancel(reason),
    },
    { highWaterMark: 0 },
  );
  return { readable, writable: stream.writable };
}

/** Shows `listener` each message that is written to the stream. `send` needs no lock on it. */
export function tapOutgoing(
  stream: Stream,
  listener: (event: WireEvent) => void,
): Stream & { send(message: AnyMessage): void } {
  const sink = stream.writable.getWriter();
  const write = (message: AnyMessage): Promise<void> => {
    listener({ direction: 'out', message });
    return sink.write(message);
  };
  const writable = new WritableStream<AnyMessage>({
    write,
    close: () => sink.close(),
    abort: (reason) => sink.abort(reason),
  });
  // A failed write also fails the stream, which its reader reports.
  const send = (message: AnyMessage): void => void write(message).catch(() => undefined);
  return { readable: stream.readable, writable, send };
}

/** A stream that carries the same messages as `stream`, and shows each to `listener` first. */
export function tapStream(stream: Stream, listener: (event: WireEvent) => void): Stream {
  return intercept(tapOutgoing(stream, listener), (message) => {
    listener({ direction: 'in', message });
    return message;
  });
}
