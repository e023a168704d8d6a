import { EventType } from '@ag-ui/core';
import { EventStream } from '../../gateway/http/sse.js';
import type { Run } from '../threads/run.js';
import type { AgUiExchange } from './call.js';

const { RUN_STARTED, RUN_FINISHED } = EventType;

interface Reading {
  /** Skips this many events, and gives the others an `id` and a name, for `EventSource`. */
  readonly after?: number;
  /** Replaces the run's own id, for a client that has repeated its request under another. */
  readonly runId?: string;
}

/** Streams a run at the client's pace, until it ends or the client leaves. */
export async function streamRun(
  { response, core }: AgUiExchange,
  run: Run,
  { after, runId }: Reading = {},
): Promise<void> {
  const stream = new EventStream(response, core.limits);
  stream.open();
  for await (const [id, { type, json }] of run.read(after ?? 0, stream.signal)) {
    const renamed = runId !== undefined && (type === RUN_STARTED || type === RUN_FINISHED);
    const data = renamed ? JSON.stringify({ ...JSON.parse(json), runId }) : json;
    stream.send(data, after === undefined ? {} : { id, event: type });
    await stream.drained();
  }
  stream.end();
}
