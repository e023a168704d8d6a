// Turns the state of a conversation back into steps that would produce it.
import type { SessionUpdate } from '@agentclientprotocol/sdk';
import type { AppCall } from '../apps/types.js';
import type { Entry, MessageEntry, SessionState, ToolCall } from '../session/state.js';
import type { AuditRecord, Session } from '../session/types.js';
import type { RecordedApp, Step } from './format.js';

export interface RecordingSource {
  state: SessionState;
  planHistory: Session['planHistory'];
  audit: readonly AuditRecord[];
  /** The session's App calls that have a result. */
  apps: readonly AppCall[];
}

const CHUNKS = {
  user: 'user_message_chunk',
  agent: 'agent_message_chunk',
  thought: 'agent_thought_chunk',
} as const;

const toApp = ({
  server,
  tool,
  arguments: input,
  result,
  viewState,
  storage,
}: AppCall): RecordedApp => ({
  server,
  tool: tool.name,
  arguments: input,
  result: result ?? { content: [] },
  viewState: viewState ?? undefined,
  storage,
});

function messageUpdates({ id: messageId, role, content, between }: MessageEntry): SessionUpdate[] {
  if (!between)
    return content.map((block) => ({ sessionUpdate: CHUNKS[role], content: block, messageId }));
  const ends = { senderSessionId: between.from, recipientSessionId: between.to };
  return [{ sessionUpdate: 'session_message', messageId, content: [...content], ...ends }];
}

function toolStep(
  entry: ToolCall,
  { state, audit, apps }: RecordingSource,
  subagent?: string,
): Step {
  const { toolCallId, title = '', name, kind, status, content, locations } = entry;
  const asked = audit.findLast(
    ({ by, request }) =>
      by === 'user' && request.sessionId === state.id && request.toolCallId === toolCallId,
  );
  const terminals = content.flatMap((item) => {
    const terminal = item.type === 'terminal' && state.terminals[item.terminalId];
    return terminal ? [[item.terminalId, terminal] as const] : [];
  });
  const app = apps.find((call) => call.toolCallId === toolCallId);
  return {
    type: 'tool',
    subagent,
    call: {
      toolCallId,
      title,
      name,
      kind,
      // It is cancelled again when the recorded turn ends.
      status: status === 'cancelled' ? 'in_progress' : status,
      content: [...content],
      locations: [...locations],
      rawInput: entry.input,
      rawOutput: entry.output,
    },
    permission: asked?.request.options.find(({ optionId }) => optionId === asked.optionId),
    terminals: terminals.length > 0 ? Object.fromEntries(terminals) : undefined,
    app: app && toApp(app),
  };
}

function entrySteps(entry: Entry, source: RecordingSource, subagent?: string): Step[] {
  const step = (update: SessionUpdate): Step => ({ type: 'update', update, subagent });
  switch (entry.type) {
    case 'message': {
      if (entry.role !== 'user' || subagent) return messageUpdates(entry).map(step);
      const { content, origin, context } = entry;
      return [{ type: 'prompt', content: [...content], origin, context: context && [...context] }];
    }
    case 'tool':
      return [toolStep(entry, source, subagent)];
    case 'notice': {
      const { severity, title, description } = entry;
      return [step({ sessionUpdate: 'notice', severity, title, description })];
    }
    case 'compaction': {
      const { id: compactionId, status, error } = entry;
      const summary = [...entry.summary];
      return [step({ sessionUpdate: 'compaction_update', compactionId, status, summary, error })];
    }
    case 'subagent': {
      const { sessionId, title, description, status = 'idle', stopReason } = entry;
      const error = entry.error && { code: -32603, message: entry.error };
      const base = { sessionUpdate: 'subagent_update', sessionId } as const;
      return [
        step({ ...base, title, description, state: { state: 'running' } }),
        ...entry.timeline.flatMap((inner) => entrySteps(inner, source, sessionId)),
        step({ ...base, state: { state: status, stopReason, error } }),
      ];
    }
    case 'turn-end':
      return [{ type: 'end', stopReason: entry.stopReason, problem: entry.problem }];
  }
}

export function toSteps(source: RecordingSource): Step[] {
  const { state, planHistory, apps } = source;
  const before = (index: number): Step[] => [
    ...planHistory
      .filter(({ position }) => position === index)
      .map(({ update }): Step => ({ type: 'update', update })),
    ...apps
      .filter(({ toolCallId, position }) => toolCallId === undefined && position === index)
      .map((call): Step => ({ type: 'app', app: toApp(call) })),
  ];
  const { timeline, status } = state;
  return [
    ...timeline.flatMap((entry, index) => [...before(index), ...entrySteps(entry, source)]),
    ...before(timeline.length),
    ...(status === 'running' ? [{ type: 'end', stopReason: 'cancelled' } as const] : []),
  ];
}
