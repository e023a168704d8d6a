import type { McpCallContext } from '../transport/mcp.js';
import { asJson, PROGRESS, type Json, type Progress } from './protocol.js';

const SILENCE_MS = 10_000;
/** Progress must rise with each notification. This much does not show in a progress bar. */
const STEP = 1e-6;

export interface ProgressReporter {
  report(progress: Progress): void;
  stop(): void;
}

/**
 * Reports a request's progress under its own token, if it has one, and fills each silence with a
 * report of its own: agents give up on a call that says nothing, OpenCode after a minute.
 */
export function keepAlive(params: Json, notify: McpCallContext['notify']): ProgressReporter {
  const { progressToken } = asJson(params._meta);
  let stopped = progressToken === undefined;
  let last: Progress | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;

  function wait(): void {
    clearTimeout(timer);
    if (!stopped) timer = setTimeout(() => report(last ?? { progress: 0 }), SILENCE_MS);
  }

  function report(next: Progress): void {
    if (stopped) return;
    const floor = last ? last.progress + STEP : 0;
    last = { ...next, progress: next.progress > floor ? next.progress : floor };
    notify(PROGRESS, { ...last, progressToken });
    wait();
  }

  wait();
  return {
    report,
    stop() {
      stopped = true;
      wait();
    },
  };
}
