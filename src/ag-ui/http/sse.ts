import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { EventEncoder } from '@ag-ui/encoder';
import type { Run } from '../threads/run.js';
import type { Call } from './call.js';

const encoder = new EventEncoder();

/** Aborts once the response has ended or its client has gone. */
export function closeSignal(response: ServerResponse): AbortSignal {
  if (response.destroyed) return AbortSignal.abort();
  const controller = new AbortController();
  response.once('close', () => controller.abort());
  return controller.signal;
}

/**
 * Streams a run at the client's pace, until it ends or the client leaves. With `after`, that many
 * events are skipped and the others get an `id` and a name, for `EventSource`.
 */
export async function streamRun({ response, core }: Call, run: Run, after?: number): Promise<void> {
  const signal = closeSignal(response);
  response.writeHead(200, {
    'Content-Type': encoder.getContentType(),
    'Cache-Control': 'no-store, no-transform',
    'X-Accel-Buffering': 'no',
  });
  response.flushHeaders();
  // Proxies close a stream that is silent through a long tool call.
  const heartbeat = setInterval(() => response.write(':\n\n'), core.limits.heartbeatMs);
  try {
    for await (const [id, event] of run.read(after ?? 0, signal)) {
      const fields = after === undefined ? '' : `id: ${id}\nevent: ${event.type}\n`;
      if (!response.write(fields + encoder.encode(event)))
        await once(response, 'drain', { signal });
    }
    response.end();
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    clearInterval(heartbeat);
  }
}
