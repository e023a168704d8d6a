// Finds the Apps that a conversation once showed, and of which nothing is stored any more.
import type { SessionState } from '../session/state.js';
import { sameJson } from '../transport/checks.js';
import type { WritableStore } from '../transport/store.js';
import { appOf, argumentsOf } from '../mcp/match.js';
import type { AppCall, AppHostState } from './types.js';

function findMissing(
  { id: sessionId, timeline }: SessionState,
  { servers, calls }: AppHostState,
): AppCall[] {
  const free = calls.filter((call) => call.sessionId === sessionId);
  const rows = timeline.flatMap((entry, index) => {
    const app = entry.type === 'tool' && entry.status === 'completed' && appOf(entry, servers);
    return app ? { ...app, toolCall: entry, position: index + 1 } : [];
  });
  type Row = (typeof rows)[number];
  const takes = (fits: (call: AppCall, row: Row) => boolean) => (row: Row) => {
    const index = free.findIndex((call) => fits(call, row));
    return index >= 0 && free.splice(index, 1).length > 0;
  };
  const hasOwnCall = takes((call, { toolCall }) => call.toolCallId === toolCall.toolCallId);
  // A call that was never matched has a row of its own, and is not missing.
  const hasLooseCall = takes(
    (call, { tool, toolCall }) =>
      call.tool.name === tool.name &&
      sameJson(argumentsOf(toolCall) ?? call.arguments, call.arguments),
  );
  return rows
    .filter((row) => !hasOwnCall(row))
    .filter((row) => !hasLooseCall(row))
    .map(({ toolCall, ...row }) => ({
      ...row,
      id: `missing:${sessionId}:${toolCall.id}`,
      sessionId,
      toolCallId: toolCall.toolCallId,
      status: 'cancelled',
      arguments: {},
      isMissing: true,
    }));
}

/** Keeps `missing` current for a session as it was loaded, until the returned function is called. */
export function watchMissing(loaded: SessionState, store: WritableStore<AppHostState>): () => void {
  let seen: AppHostState | undefined;
  const show = (found: AppCall[]): void => {
    const { missing } = store.getSnapshot();
    const others = missing.filter(({ sessionId }) => sessionId !== loaded.id);
    if (found.length > 0 || others.length < missing.length) {
      store.patch({ missing: [...others, ...found] });
    }
  };
  const stop = store.subscribe((state) => {
    const isNew = state.servers !== seen?.servers || state.calls.length !== seen.calls.length;
    if (!isNew) return;
    seen = state;
    show(findMissing(loaded, state));
  });
  return () => {
    stop();
    show([]);
  };
}
