import { expose, releaseProxy, wrap } from 'comlink';

type Method = (argument: never, signal: AbortSignal) => unknown;
type Methods<Api> = Record<keyof Api, Method>;

export interface PortPeer<Remote extends Methods<Remote>> {
  ask<Name extends keyof Remote>(
    name: Name,
    argument: Parameters<Remote[Name]>[0],
    signal?: AbortSignal,
  ): Promise<Awaited<ReturnType<Remote[Name]>>>;
  /** Aborts whatever either side is doing for the other, and releases the port. */
  close(): void;
}

interface Wire {
  run(id: number, name: PropertyKey, argument: unknown): unknown;
  abort(id: number): void;
  close(): void;
}

/** Comlink in both directions over one port, with the abort signals that it cannot carry itself. */
export function connectPeer<Local extends Methods<Local>, Remote extends Methods<Remote>>(
  port: MessagePort,
  local: Local,
  onClose?: () => void,
): PortPeer<Remote> {
  const running = new Map<number, AbortController>();
  const waiting = new Set<(reason: Error) => void>();
  const gone = (): Error => new Error('The App has closed.');
  let closed = false;
  let lastId = 0;

  function end(): void {
    if (closed) return;
    closed = true;
    for (const work of running.values()) work.abort();
    for (const reject of waiting) reject(gone());
    // Until then Comlink holds the port, and through its listeners the whole view.
    remote[releaseProxy]();
    port.close();
    onClose?.();
  }

  expose(
    {
      async run(id, name, argument) {
        const work = new AbortController();
        running.set(id, work);
        try {
          return await local[name as keyof Local](argument as never, work.signal);
        } finally {
          running.delete(id);
        }
      },
      abort: (id) => running.get(id)?.abort(),
      close: end,
    } satisfies Wire,
    port,
  );
  const remote = wrap<Wire>(port);

  return {
    ask: (name, argument, signal) =>
      new Promise((resolve, reject) => {
        if (closed) throw gone();
        signal?.throwIfAborted();
        const id = ++lastId;
        const abort = (): void => {
          if (!closed) void remote.abort(id);
          reject(signal?.reason);
        };
        signal?.addEventListener('abort', abort);
        waiting.add(reject);
        (remote.run(id, name, argument) as Promise<never>).then(resolve, reject).finally(() => {
          signal?.removeEventListener('abort', abort);
          waiting.delete(reject);
        });
      }),
    close() {
      if (!closed) void remote.close();
      end();
    },
  };
}

/** For calls whose outcome is of no use: they fail only when the other side has gone. */
export function ignore(): void {}
