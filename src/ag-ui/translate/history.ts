import type { Message } from '@ag-ui/core';
import type { Conversation, Entry } from '../../session/state.js';
import { given, isFinished } from '../../session/timeline.js';
import { CallIndex, nameOf } from './calls.js';
import { resultOf, textOf } from './content.js';

/** A conversation as AG-UI messages, under the ids that its events have. */
export function messagesOf(conversation: Conversation & { readonly id: string }): Message[] {
  const callIndex = new CallIndex();
  const visit = (entry: Entry, name?: string): Message[] => {
    const id = `${conversation.id}:${entry.id}`;
    if (entry.type === 'subagent') {
      return entry.timeline.flatMap((inner) => visit(inner, entry.title ?? 'Subagent'));
    }
    if (entry.type === 'message' && !entry.between) {
      const content = textOf(entry.content);
      if (entry.role === 'thought') return [{ id, role: 'reasoning', content }];
      if (entry.role === 'user') return name ? [] : [{ id, role: 'user', content }];
      return [{ id, role: 'assistant', content, ...given({ name }) }];
    }
    if (entry.type !== 'tool') return [];
    const toolCallId = callIndex.idOf(entry, conversation);
    const called = { name: nameOf(entry), arguments: JSON.stringify(entry.input ?? {}) };
    const toolCalls = [{ id: toolCallId, type: 'function' as const, function: called }];
    const call: Message = { id, role: 'assistant', toolCalls };
    if (!isFinished(entry)) return [call];
    const content = resultOf(entry, conversation.terminals);
    const error = entry.status === 'completed' ? undefined : entry.status;
    return [call, { id: `${id}:result`, role: 'tool', toolCallId, content, ...given({ error }) }];
  };
  return conversation.timeline.flatMap((entry) => visit(entry));
}
