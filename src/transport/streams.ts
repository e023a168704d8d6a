import type { AnyMessage, Stream } from '@agentclientprotocol/sdk';

export interface WireEvent {
  direction: 'in' | 'out';
  message: AnyMessage;
}

/** One way of an in-process connection. Cancelling either end closes the other. */
function pipe(onEnd: () => void): Stream & { end(): void } {
  let reader: ReadableStreamDefaultController<AnyMessage> | undefined;
  const end = (): void => {
    reader?.close();
    reader = undefined;
  };
  return {
    end,
    readable: new ReadableStream({
      start: (controller) => void (reader = controller),
      cancel() {
        reader = undefined;
        onEnd();
      },
    }),
    writable: new WritableStream({ write: (message) => reader?.enqueue(message), close: end }),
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
 * Keeps from the reader each incoming message for which `take` returns true. Nothing is read
 * ahead, so `take` sees a message only once the reader has dealt with those before it.
 */
export function intercept(stream: Stream, take: (message: AnyMessage) => boolean): Stream {
  const source = stream.readable.getReader();
  const readable = new ReadableStream<AnyMessage>(
    {
      async pull(controller) {
        for (;;) {
          const { done, value } = await source.read();
          if (done) return controller.close();
          if (!take(value)) return controller.enqueue(value);
        }
      },
      cancel: (reason) => source.cancel(reason),
    },
    { highWaterMark: 0 },
  );
  return { readable, writable: stream.writable };
}

/** Shows `listener` each message that is written to the stream. */
export function tapOutgoing(stream: Stream, listener: (event: WireEvent) => void): Stream {
  const sink = stream.writable.getWriter();
  const writable = new WritableStream<AnyMessage>({
    write(message) {
      listener({ direction: 'out', message });
      return sink.write(message);
    },
    close: () => sink.close(),
    abort: (reason) => sink.abort(reason),
  });
  return { readable: stream.readable, writable };
}

/** A stream that carries the same messages as `stream`, and shows each to `listener` first. */
export function tapStream(stream: Stream, listener: (event: WireEvent) => void): Stream {
  return intercept(tapOutgoing(stream, listener), (message) => {
    listener({ direction: 'in', message });
    return false;
  });
}
