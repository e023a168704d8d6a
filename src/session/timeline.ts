// Pure changes to one timeline. Each returns a new list that shares every untouched entry.
import type { SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { describeError } from '../transport/error-cause.js';
import { stopsMidway } from './open-markdown.js';
import { PersistentList } from './persistent-list.js';
import type {
  CompactionEntry,
  ContentBlock,
  Entry,
  MessageEntry,
  SubagentEntry,
  ToolCall,
} from './state.js';

export type Timeline = PersistentList<Entry>;
type Update<Name> = Extract<SessionUpdate, { sessionUpdate: Name }>;

function keyOf(entry: Entry): string {
  if (entry.type === 'tool') return `tool ${entry.toolCallId}`;
  if (entry.type === 'subagent') return `subagent ${entry.sessionId}`;
  if (entry.type === 'compaction') return entry.id;
  if (entry.type !== 'message') return entry.type;
  return entry.between ? `between ${entry.messageId}` : entry.role;
}

export const EMPTY_TIMELINE: Timeline = new PersistentList(keyOf);

/** The fields that have a value, so that spreading them keeps what an update leaves out. */
export function given<Fields extends object>(
  fields: Fields,
): { [Key in keyof Fields]?: NonNullable<Fields[Key]> } {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null)) as never;
}

/** `entry` after a patch, in which undefined keeps a field and null clears it. */
function patched<Fields extends object>(
  entry: Fields,
  patch: { [Key in keyof Fields]?: Fields[Key] | null },
): Fields {
  const changes = Object.entries(patch).filter(([, value]) => value !== undefined);
  return given({ ...entry, ...Object.fromEntries(changes) }) as Fields;
}

/** Ids come from the place, so a replay gives the same ones. `scope` tells subagents' timelines apart. */
export const nextId = (timeline: Timeline, scope: string): string => scope + timeline.length;

/** Marks the open message as finished: the last entry, or a reply that went on after a tool call. */
function settle(timeline: Timeline): Timeline {
  for (const index of [timeline.length - 1, timeline.lastIndexOf('agent')]) {
    const entry = timeline.get(index);
    if (entry?.type === 'message' && entry.streaming)
      timeline = timeline.put(index, { ...entry, streaming: false });
  }
  return timeline;
}

export const add = (timeline: Timeline, entry: Entry): Timeline => settle(timeline).put(-1, entry);

const put = (timeline: Timeline, index: number, entry: Entry): Timeline =>
  index < 0 ? add(timeline, entry) : timeline.put(index, entry);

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
  const index = timeline.lastIndexOf(role);
  const last = timeline.get(index) as MessageEntry | undefined;
  if (last?.streaming && (messageId ?? last.messageId) === last.messageId) {
    return timeline.put(index, { ...last, content: join(last.content, content) });
  }
  // A reply that was interrupted inside a fence would turn inside out as two messages.
  const before = last?.content.at(-1);
  if (
    role === 'agent' &&
    messageId &&
    last?.messageId === messageId &&
    index > Math.max(timeline.lastIndexOf('turn-end'), timeline.lastIndexOf('user')) &&
    before?.type === 'text' &&
    content.type === 'text' &&
    stopsMidway(before.text, content.text)
  ) {
    const resumed = { ...last, content: join(last.content, content), streaming: true };
    return settle(timeline).put(index, resumed);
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
  const index = timeline.lastIndexOf(`between ${messageId}`);
  const message = (timeline.get(index) as MessageEntry | undefined) ?? {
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
  const ends = { from: update.senderSessionId, to: update.recipientSessionId };
  return put(timeline, index, {
    ...message,
    content: update.content === null ? [] : (update.content?.reduce(join, []) ?? message.content),
    between: patched(message.between ?? {}, ends),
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
  const index = timeline.lastIndexOf(`tool ${toolCallId}`);
  const isOver = announced && index < timeline.lastIndexOf('turn-end');
  const before = isOver ? undefined : (timeline.get(index) as ToolCall | undefined);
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
  const index = timeline.lastIndexOf(id);
  const entry = (timeline.get(index) as CompactionEntry | undefined) ?? {
    type: 'compaction',
    id,
    status: 'in_progress',
    summary: [],
  };
  const changes =
    update.sessionUpdate === 'compaction_summary_chunk'
      ? { summary: join(entry.summary, update.content) }
      : {
          status: update.status,
          summary: update.summary === null ? [] : update.summary,
          error: update.error,
        };
  return put(timeline, index, patched(entry, changes));
}

type SubagentFields = Omit<SubagentEntry, 'timeline'>;
const subagents = new WeakMap<Entry, [SubagentFields, Timeline]>();

/** The entry's `timeline` becomes an array only when it is read. */
function subagent(fields: SubagentFields, inner: Timeline): SubagentEntry {
  const entry = {
    ...fields,
    get timeline() {
      return inner.toArray();
    },
  };
  subagents.set(entry, [fields, inner]);
  return entry;
}

function findSubagent(timeline: Timeline, sessionId: string): [number, SubagentFields?, Timeline?] {
  const index = timeline.lastIndexOf(`subagent ${sessionId}`);
  return index < 0 ? [index] : [index, ...subagents.get(timeline.get(index)!)!];
}

export function putSubagent(
  timeline: Timeline,
  scope: string,
  { sessionId, title, description, state, capabilities }: Update<'subagent_update'>,
): Timeline {
  const [index, known, inner = EMPTY_TIMELINE] = findSubagent(timeline, sessionId);
  const fields: SubagentFields = known ?? {
    type: 'subagent',
    id: nextId(timeline, scope),
    sessionId,
    cancelable: false,
  };
  const reported = state as { stopReason?: string; error?: unknown } | null | undefined;
  const activity = reported !== undefined && {
    status: state?.state ?? null,
    stopReason: reported?.stopReason ?? null,
    error: describeError(reported?.error) || null,
  };
  const cancelable = capabilities === undefined ? undefined : Boolean(capabilities?.cancel);
  const entry = subagent(
    patched(fields, { title, description, cancelable, ...activity }),
    state?.state === 'idle' ? settle(inner) : inner,
  );
  return put(timeline, index, entry);
}

/** Applies `change` to the timeline of the subagent at `path`, a list of session ids from the top. */
export function within(
  timeline: Timeline,
  [sessionId, ...rest]: readonly string[],
  change: (timeline: Timeline, scope: string) => Timeline,
  scope = 'e',
): Timeline {
  if (sessionId === undefined) return change(timeline, scope);
  const [index, fields, before] = findSubagent(timeline, sessionId);
  if (!fields || !before) return timeline;
  const inner = within(before, rest, change, `${fields.id}.`);
  return inner === before ? timeline : timeline.put(index, subagent(fields, inner));
}

const closedChunks = { shallow: new WeakSet(), deep: new WeakSet() };

/**
 * Marks what is still open as cancelled, since agents often send no last update. Subagents may
 * work on after a turn, so they are included only with `deep`. `closed` collects the cancelled calls.
 */
export function closeOpen(timeline: Timeline, deep: boolean, closed: ToolCall[]): Timeline {
  const close = (entry: Entry): Entry => {
    if (entry.type === 'tool' && entry.status && !isFinished(entry)) {
      const cancelled: ToolCall = { ...entry, status: 'cancelled' };
      closed.push(cancelled);
      return cancelled;
    }
    if (entry.type === 'compaction' && entry.status === 'in_progress' && deep) {
      return { ...entry, status: 'cancelled' };
    }
    if (entry.type === 'subagent' && entry.status !== 'idle' && deep) {
      const [fields, inner] = subagents.get(entry)!;
      const stopped = { ...fields, status: 'idle', stopReason: 'cancelled' };
      return subagent(stopped, closeOpen(inner, deep, closed));
    }
    return entry;
  };
  return settle(timeline).mapOnce(close, closedChunks[deep ? 'deep' : 'shallow']);
}
