import { EventStream } from '../../gateway/http/sse.js';
import type { Run } from '../threads/run.js';
import type { Call } from './call.js';

/**
 * Streams a run at the client's pace, until it ends or the client leaves. With `after`, that many
 * events are skipped and the others get an `id` and a name, for `EventSource`.
 */
export async function streamRun({ response, core }: Call, run: Run, after?: number): Promise<void> {
  const stream = new EventStream(response, core.limits);
  stream.open();
  for await (const [id, { type, json }] of run.read(after ?? 0, stream.signal)) {
    stream.send(json, after === undefined ? {} : { id, event: type });
    await stream.drained();
  }
  stream.end();
}
