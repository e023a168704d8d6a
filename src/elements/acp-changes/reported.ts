// The changes that an agent reported in its tool calls, for where there are no snapshots.
import type { ToolCall } from '../../session/state.js';

/** A whole file or a fragment. `before` is absent for a new file. */
export interface Edit {
  readonly before?: string;
  readonly after: string;
}

/** One edit with the effect of both, if the second changes text that the first one holds once. */
function join(first: Edit, second: Edit): Edit | undefined {
  const { before, after } = second;
  if (before === undefined || before === first.after) return { ...first, after };
  const at = first.after.indexOf(before);
  if (at < 0 || at !== first.after.lastIndexOf(before)) return undefined;
  return {
    ...first,
    after: first.after.slice(0, at) + after + first.after.slice(at + before.length),
  };
}

/** The edits of the calls that succeeded, by path. */
export function reportedEdits(calls: readonly ToolCall[]): Map<string, Edit[]> {
  const files = new Map<string, Edit[]>();
  for (const { status = 'completed', content } of calls) {
    for (const item of status === 'completed' ? content : []) {
      if (item.type !== 'diff') continue;
      const edits = files.get(item.path) ?? [];
      const edit = { before: item.oldText ?? undefined, after: item.newText };
      const joined = edits.length > 0 ? join(edits.at(-1)!, edit) : undefined;
      if (joined) edits.pop();
      const next = joined ?? edit;
      if (next.before !== next.after) edits.push(next);
      if (edits.length > 0) files.set(item.path, edits);
      else files.delete(item.path);
    }
  }
  return files;
}
