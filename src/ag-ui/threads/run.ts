import { EventEmitter, once } from 'node:events';
import { EventType, omitOptionalNulls, PROTOCOL_VERSION } from '@ag-ui/core';
import type { Event, RunFinishedOutcome } from '@ag-ui/core';
import { given } from '../../session/timeline.js';
import type { Problem } from '../../transport/problem.js';
import { EventLog, type StoredEvent } from './event-log.js';

/** The events of one run, from its start to its one end. Any number of readers join at any time. */
export class Run {
  readonly events = new EventLog();
  readonly done: Promise<unknown>;
  ended = false;
  failed = false;
  readers = 0;
  readonly #ids: { threadId: string; runId: string };
  readonly #changes = new EventEmitter().setMaxListeners(0);

  constructor(threadId: string, runId: string) {
    this.#ids = { threadId, runId };
    this.done = once(this.#changes, 'end');
    this.add([{ type: EventType.RUN_STARTED, ...this.#ids, protocolVersion: PROTOCOL_VERSION }]);
  }

  get id(): string {
    return this.#ids.runId;
  }

  add(events: readonly Event[]): void {
    if (this.ended || events.length === 0) return;
    for (const event of events) {
      const json = JSON.stringify(omitOptionalNulls({ ...event, timestamp: Date.now() }, 'Event'));
      this.events.add({ type: event.type, json });
    }
    this.#changes.emit('events');
  }

  finish(outcome?: RunFinishedOutcome, result?: unknown): void {
    this.#end({ type: EventType.RUN_FINISHED, ...this.#ids, ...given({ outcome, result }) });
  }

  fail({ code, message, remedy, detail }: Problem): void {
    const text = `${message} ${remedy}${detail ? `\n${detail}` : ''}`;
    this.#end({ type: EventType.RUN_ERROR, code, message: text });
  }

  /** Yields each event after the first `seen`, with its number. Ends early on `signal`. */
  async *read(seen: number, signal: AbortSignal): AsyncGenerator<[number, StoredEvent]> {
    this.readers++;
    try {
      while (!signal.aborted && (seen < this.events.length || !this.ended)) {
        const events = this.events.from(seen);
        for (const event of events) if (!signal.aborted) yield [++seen, event];
        if (events.length === 0) await once(this.#changes, 'events', { signal }).catch(() => {});
      }
    } finally {
      this.readers--;
    }
  }

  #end(event: Event): void {
    this.failed ||= !this.ended && event.type === EventType.RUN_ERROR;
    this.add([event]);
    this.events.endBlock();
    this.ended = true;
    this.#changes.emit('end');
  }
}
