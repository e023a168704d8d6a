import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import type { Limits } from '../config/types.js';
import { offHeap } from '../heap.js';
import { nextSlice } from '../time-slices.js';
import { closeSignal } from './respond.js';

export type StreamLimits = Pick<Limits, 'heartbeatMs' | 'maxBufferedBytes' | 'maxMessageBytes'>;

/** For how many heartbeats a reader that is behind may take nothing. */
const STALLED_BEATS = 4;

const HEADERS = {
  'Content-Type': 'text/event-stream',
  'Cache-Control': 'no-store, no-transform',
  'X-Accel-Buffering': 'no',
};

/**
 * Server-sent events. The headers go out with the first event or heartbeat, or on `open()`, so
 * until then the response can still be a plain one. A reader that stalls, or is too far behind a
 * writer that cannot wait for `drained()`, is dropped.
 */
export class EventStream {
  /** Aborts once the response has ended or its client has gone. */
  readonly signal: AbortSignal;
  readonly #response: ServerResponse;
  readonly #limits: StreamLimits;

  constructor(response: ServerResponse, limits: StreamLimits) {
    this.#response = response;
    this.#limits = limits;
    this.signal = closeSignal(response);
    if (this.signal.aborted) return;
    // Proxies and HTTP clients close a stream that is silent through a long tool call.
    const heartbeat = setInterval(() => this.#behind || this.#write(':\n\n'), limits.heartbeatMs);
    this.signal.addEventListener('abort', () => clearInterval(heartbeat));
  }

  open(): void {
    const response = this.#response;
    if (response.headersSent) return;
    response.writeHead(200, HEADERS).flushHeaders();
    // A socket's timeout counts a write that is making progress as activity.
    const stalledMs = Math.min(STALLED_BEATS * this.#limits.heartbeatMs, 2 ** 31 - 1);
    response.setTimeout(stalledMs, () => this.#behind && response.destroy());
  }

  /** `data` must be one line, as JSON is. */
  send(data: string, { id, event }: { id?: number; event?: string } = {}): void {
    const fields = (id === undefined ? '' : `id: ${id}\n`) + (event ? `event: ${event}\n` : '');
    this.#write(`${fields}data: ${data}\n\n`);
  }

  /** While the reader is behind: resolves when it has caught up, or gone. */
  drained(): Promise<unknown> | undefined {
    if (!this.#behind) return undefined;
    // A fast reader drains with no turn of the event loop, and a long replay would keep it.
    return once(this.#response, 'drain', { signal: this.signal }).then(nextSlice, () => {});
  }

  end(): void {
    this.#response.end();
  }

  get #behind(): boolean {
    return this.#response.writableNeedDrain;
  }

  #write(text: string): void {
    const response = this.#response;
    if (this.signal.aborted || response.writableEnded) return;
    this.open();
    const { maxBufferedBytes, maxMessageBytes } = this.#limits;
    if (response.writableLength > maxBufferedBytes + maxMessageBytes) response.destroy();
    else response.write(offHeap(text));
  }
}
