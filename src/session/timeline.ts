// Pure changes to one timeline. Each returns a new array that shares every untouched entry.
import type { SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type {
  CompactionEntry,
  ContentBlock,
  Entry,
  MessageEntry,
  SubagentEntry,
  ToolCall,
} from './state.js';

export type Timeline = readonly Entry[];
type Update<Name> = Extract<SessionUpdate, { sessionUpdate: Name }>;

/** The fields that have a value, so that spreading them keeps what an update leaves out. */
export function given<Fields extends object>(
  fields: Fields,
): { [Key in keyof Fields]?: NonNullable<Fields[Key]> } {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null)) as never;
}

/** Ids come from the place, so a replay gives the same ones. `scope` tells subagents' timelines apart. */
export const nextId = (timeline: Timeline, scope: string): string => scope + timeline.length;

/** Marks the last message as finished. */
export function settle(timeline: Timeline): Timeline {
  const last = timeline.at(-1);
  if (last?.type !== 'message' || !last.streaming) return timeline;
  return timeline.with(-1, { ...last, streaming: false });
}

export const add = (timeline: Timeline, entry: Entry): Timeline => [...settle(timeline), entry];

const put = (timeline: Timeline, index: number, entry: Entry): Timeline =>
  index < 0 ? add(timeline, entry) : timeline.with(index, entry);

function join(blocks: readonly ContentBlock[], block: ContentBlock): readonly ContentBlock[] {
  if (block.type !== 'text') return [...blocks, block];
  const last = blocks.at(-1);
  return last?.type === 'text'
    ? blocks.with(-1, { type: 'text', text: last.text + block.text })
    : [...blocks, { type: 'text', text: block.text }];
}

export function addChunk(
  timeline: Timeline,
  scope: string,
  role: MessageEntry['role'],
  { content, messageId }: { content: ContentBlock; messageId?: string | null },
): Timeline {
  if (content.type === 'text' && content.text === '') return timeline;
  const last = timeline.at(-1);
  if (
    last?.type === 'message' &&
    last.streaming &&
    last.role === role &&
    !last.between &&
    (messageId ?? last.messageId) === last.messageId
  ) {
    return timeline.with(-1, { ...last, content: join(last.content, content) });
  }
  return add(timeline, {
    type: 'message',
    id: nextId(timeline, scope),
    role,
    content: join([], content),
    streaming: true,
    ...given({ messageId }),
  });
}

export function putSessionMessage(
  timeline: Timeline,
  scope: string,
  update: Update<'session_message' | 'session_message_chunk'>,
): Timeline {
  const { messageId } = update;
  const index = timeline.findLastIndex((e) => e.type === 'message' && e.messageId === messageId);
  const message = (timeline[index] as MessageEntry | undefined) ?? {
    type: 'message',
    id: nextId(timeline, scope),
    role: 'agent',
    content: [],
    streaming: true,
    messageId,
    between: {},
  };
  if (update.sessionUpdate === 'session_message_chunk') {
    return put(timeline, index, { ...message, content: join(message.content, update.content) });
  }
  const ends = given({ from: update.senderSessionId, to: update.recipientSessionId });
  return put(timeline, index, {
    ...message,
    content: update.content?.reduce(join, []) ?? message.content,
    between: { ...message.between, ...ends },
  });
}

export const isFinished = (call: ToolCall): boolean =>
  call.status === 'completed' || call.status === 'failed' || call.status === 'cancelled';

/**
 * Merges by id, in whatever order the parts come. `announced` is for `tool_call` and permission
 * requests, which start a new call where an agent uses an earlier turn's id again.
 */
export function putToolCall(
  timeline: Timeline,
  scope: string,
  update: ToolCallUpdate,
  announced: boolean,
): { timeline: Timeline; before?: ToolCall; after: ToolCall } {
  const { toolCallId, title, name, kind, content, locations, rawInput, rawOutput } = update;
  const index = timeline.findLastIndex((entry) =>
    entry.type === 'tool'
      ? entry.toolCallId === toolCallId
      : announced && entry.type === 'turn-end',
  );
  const found = timeline[index];
  const before = found?.type === 'tool' ? found : undefined;
  const status = announced && before && isFinished(before) ? undefined : update.status;
  const after: ToolCall = {
    ...(before ?? {
      type: 'tool',
      id: nextId(timeline, scope),
      toolCallId,
      content: [],
      locations: [],
    }),
    ...given({ title, name, kind, status, content, locations, input: rawInput, output: rawOutput }),
  };
  return { timeline: put(timeline, before ? index : -1, after), before, after };
}

export function putCompaction(
  timeline: Timeline,
  scope: string,
  update: Update<'compaction_update' | 'compaction_summary_chunk'>,
): Timeline {
  const id = `${scope}compaction-${update.compactionId}`;
  const index = timeline.findLastIndex((entry) => entry.id === id);
  const entry = (timeline[index] as CompactionEntry | undefined) ?? {
    type: 'compaction',
    id,
    status: 'in_progress',
    summary: [],
  };
  const changes =
    update.sessionUpdate === 'compaction_summary_chunk'
      ? { summary: join(entry.summary, update.content) }
      : given({ status: update.status, summary: update.summary, error: update.error });
  return put(timeline, index, { ...entry, ...changes });
}

export function putSubagent(
  timeline: Timeline,
  scope: string,
  { sessionId, title, description, state, capabilities }: Update<'subagent_update'>,
): Timeline {
  const index = timeline.findLastIndex((e) => e.type === 'subagent' && e.sessionId === sessionId);
  const entry = (timeline[index] as SubagentEntry | undefined) ?? {
    type: 'subagent',
    id: nextId(timeline, scope),
    sessionId,
    cancelable: false,
    timeline: [],
  };
  const cancelable = capabilities && Boolean(capabilities.cancel);
  return put(timeline, index, {
    ...entry,
    ...given({ title, description, status: state?.state, cancelable }),
    timeline: state?.state === 'idle' ? settle(entry.timeline) : entry.timeline,
  });
}

/** Applies `change` to the timeline of the subagent at `path`, a list of session ids from the top. */
export function within(
  timeline: Timeline,
  [sessionId, ...rest]: readonly string[],
  change: (timeline: Timeline, scope: string) => Timeline,
  scope = 'e',
): Timeline {
  if (sessionId === undefined) return change(timeline, scope);
  const index = timeline.findLastIndex((e) => e.type === 'subagent' && e.sessionId === sessionId);
  const entry = timeline[index] as SubagentEntry | undefined;
  if (!entry) return timeline;
  const inner = within(entry.timeline, rest, change, `${entry.id}.`);
  return inner === entry.timeline ? timeline : timeline.with(index, { ...entry, timeline: inner });
}

/**
 * Marks what is still open as cancelled, since agents often send no last update. Subagents may
 * work on after a turn, so they are included only with `deep`. `closed` collects the replacements.
 */
export function closeOpen(
  timeline: Timeline,
  deep: boolean,
  closed: Map<ToolCall, ToolCall>,
): Timeline {
  return settle(timeline).map((entry): Entry => {
    if (entry.type === 'tool' && entry.status && !isFinished(entry)) {
      const cancelled: ToolCall = { ...entry, status: 'cancelled' };
      closed.set(entry, cancelled);
      return cancelled;
    }
    if (entry.type === 'compaction' && entry.status === 'in_progress' && deep) {
      return { ...entry, status: 'cancelled' };
    }
    if (entry.type === 'subagent' && entry.status !== 'idle' && deep) {
      return { ...entry, status: 'idle', timeline: closeOpen(entry.timeline, deep, closed) };
    }
    return entry;
  });
}
