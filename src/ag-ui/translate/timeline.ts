// The events that bring an AG-UI client from what it was sent to what the conversation now is.
import { EventType, type Event } from '@ag-ui/core';
import type { AppCall } from '../../apps/types.js';
import type { Conversation, Entry, MessageEntry, ToolCall } from '../../session/state.js';
import { given, isFinished } from '../../session/timeline.js';
import { mcpAppUriOf } from '../../mcp/app-metadata.js';
import { activityOf, argumentEvents, CallIndex, nameOf, reportsFrontendCall } from './calls.js';
import { addedText, resultOf, textOf } from './content.js';

export interface TimelineView {
  /** `id` is the session's, and makes message ids unique. */
  readonly conversation: Conversation & { readonly id: string };
  readonly apps: readonly AppCall[];
  readonly frontendTools: readonly string[];
  /** The ACP ids of the calls that wait for a permission. */
  readonly asking: readonly (string | undefined)[];
}

/** `pause`: the run ends and the turn goes on. `end`: both end. */
export type Moment = 'live' | 'pause' | 'end';

interface SentMessage {
  readonly entry: MessageEntry;
  /** A message that goes on after it had to be closed becomes a further one. */
  readonly parts: number;
  readonly openId?: string;
}

interface SentCall {
  readonly id: string;
  readonly stage: 'hidden' | 'started' | 'ended' | 'answered';
}

/** What the client has. The maps are by entry id. */
export interface Sent {
  /** Entries before this index are history. */
  readonly from: number;
  /** The timeline as it was last compared. */
  timeline: readonly Entry[];
  readonly callIndex: CallIndex;
  readonly messages: Map<string, SentMessage>;
  /** Those of `messages` that have not been closed. */
  readonly open: Map<string, SentMessage>;
  readonly calls: Map<string, SentCall>;
  readonly customs: Map<string, string>;
  readonly apps: Set<string>;
}

/** Marks everything so far as sent, so that only later entries produce events. */
export const sentAll = ({
  conversation,
  apps,
}: Pick<TimelineView, 'conversation' | 'apps'>): Sent => ({
  from: conversation.timeline.length,
  timeline: conversation.timeline,
  callIndex: new CallIndex(),
  messages: new Map(),
  open: new Map(),
  calls: new Map(),
  customs: new Map(),
  apps: new Set(apps.map(({ id }) => id)),
});

/** The characters of the text blocks that are still growing. */
export const openLength = ({ open }: Sent): number =>
  [...open.values()].reduce((sum, { entry }) => {
    const last = entry.content.at(-1);
    return sum + (last?.type === 'text' ? last.text.length : 0);
  }, 0);

/** Records the events in `sent`. Unless the moment is `live`, they leave nothing open. */
export function translate(sent: Sent, view: TimelineView, moment: Moment): Event[] {
  const { conversation } = view;
  const { messages, calls, customs, apps } = sent;
  const events: Event[] = [];
  const unsentApps = view.apps.filter(({ id }) => !apps.has(id));
  const idOf = (entry: Entry): string => `${conversation.id}:${entry.id}`;

  function close(message: SentMessage): void {
    const { entry, openId: messageId } = message;
    if (messageId === undefined) return;
    messages.set(entry.id, { ...message, openId: undefined });
    sent.open.delete(entry.id);
    if (entry.role !== 'thought') events.push({ type: EventType.TEXT_MESSAGE_END, messageId });
    else {
      events.push({ type: EventType.REASONING_MESSAGE_END, messageId });
      events.push({ type: EventType.REASONING_END, messageId });
    }
  }

  function open(entry: MessageEntry, messageId: string, name: string | undefined): void {
    if (entry.role === 'thought') {
      events.push({ type: EventType.REASONING_START, messageId });
      events.push({ type: EventType.REASONING_MESSAGE_START, messageId, role: 'reasoning' });
    } else {
      const author = { role: 'assistant', ...given({ name }) } as const;
      events.push({ type: EventType.TEXT_MESSAGE_START, messageId, ...author });
    }
  }

  function message(entry: MessageEntry, author: string | undefined): void {
    const known = messages.get(entry.id);
    if (known?.entry === entry) return;
    const delta = addedText(known?.entry.content ?? [], entry.content);
    let { parts = 0, openId } = known ?? {};
    if (delta) {
      if (openId === undefined) {
        openId = parts++ === 0 ? idOf(entry) : `${idOf(entry)}:${parts}`;
        open(entry, openId, author);
      }
      const content = { messageId: openId, delta };
      events.push(
        entry.role === 'thought'
          ? { type: EventType.REASONING_MESSAGE_CONTENT, ...content }
          : { type: EventType.TEXT_MESSAGE_CONTENT, ...content },
      );
    }
    const now = { entry, parts, openId };
    messages.set(entry.id, now);
    if (openId !== undefined) sent.open.set(entry.id, now);
    if (!entry.streaming) close(now);
  }

  function start(call: ToolCall): SentCall {
    const id = sent.callIndex.idOf(call, conversation);
    if (reportsFrontendCall(call, view.frontendTools)) return { id, stage: 'hidden' };
    sent.open.forEach(close);
    events.push({
      type: EventType.TOOL_CALL_START,
      toolCallId: id,
      toolCallName: nameOf(call, view.frontendTools),
      parentMessageId: idOf(call),
      metadata: given({ title: call.title, kind: call.kind }),
    });
    return { id, stage: 'started' };
  }

  function tool(call: ToolCall): void {
    const known = calls.get(call.id) ?? start(call);
    const { id: toolCallId } = known;
    let { stage } = known;
    const app = unsentApps.find((one) => one.toolCallId === call.toolCallId && !apps.has(one.id));
    const over = isFinished(call) || moment === 'end';
    // ACP replaces the input and a delta cannot be taken back, so it is sent when it must be.
    if (
      stage === 'started' &&
      (over || moment === 'pause' || view.asking.includes(call.toolCallId))
    ) {
      events.push(...argumentEvents(toolCallId, call.input ?? app?.arguments));
      stage = 'ended';
    }
    if (stage === 'ended' && over) {
      const content = resultOf(call, conversation.terminals);
      const status = isFinished(call) ? call.status : 'cancelled';
      const failure = status === 'completed' ? {} : { 'ag-ui:tool-result': { error: status } };
      const metadata = { status, ...given({ title: call.title }), ...failure };
      const messageId = `${idOf(call)}:result`;
      events.push({ type: EventType.TOOL_CALL_RESULT, messageId, toolCallId, content, metadata });
      stage = 'answered';
    }
    if (stage === 'answered' && app) activity(app);
    if (stage !== known.stage || !calls.has(call.id)) calls.set(call.id, { id: toolCallId, stage });
  }

  function activity(app: AppCall): void {
    // The frontend's renderer has no adapters for the other dialects.
    if (app.status !== 'done' || apps.has(app.id) || !mcpAppUriOf(app.tool)) return;
    apps.add(app.id);
    events.push(activityOf(app));
  }

  function custom(entry: Entry, fields: object): void {
    const value = given({ id: idOf(entry), ...fields });
    const text = JSON.stringify(value);
    if (customs.get(entry.id) === text) return;
    customs.set(entry.id, text);
    events.push({ type: EventType.CUSTOM, name: `agent:${entry.type}`, value });
  }

  function visit(entry: Entry, author?: string): void {
    if (entry.type === 'tool') tool(entry);
    else if (entry.type === 'message') {
      if (entry.between) {
        // The agent may replace its text, which a text message cannot follow.
        if (entry.streaming && moment === 'live') return;
        custom(entry, { ...entry.between, text: textOf(entry.content) });
      } else if (entry.role !== 'user') message(entry, author);
    } else if (entry.type === 'notice') {
      custom(entry, {
        severity: entry.severity,
        title: entry.title,
        description: entry.description,
      });
    } else if (entry.type === 'compaction') {
      const summary = entry.status === 'in_progress' ? undefined : textOf(entry.summary);
      custom(entry, { status: entry.status, error: entry.error, summary });
    } else if (entry.type === 'subagent') {
      const { title, description, status, stopReason, error } = entry;
      custom(entry, { title, description, status, stopReason, error });
      for (const inner of entry.timeline) visit(inner, entry.title ?? 'Subagent');
    }
  }

  // Only these make events of an entry that has not changed.
  const visitsAll = moment !== 'live' || unsentApps.length > 0 || view.asking.length > 0;
  const { timeline } = conversation;
  for (let index = sent.from; index < timeline.length; index++) {
    if (visitsAll || timeline[index] !== sent.timeline[index]) visit(timeline[index]!);
  }
  sent.timeline = timeline;
  if (moment !== 'live') sent.open.forEach(close);
  // An App that matched no tool call is shown all the same.
  if (moment === 'end') view.apps.forEach(activity);
  return events;
}
