// From a run's input to an ACP prompt.
import { createHash } from 'node:crypto';
import type { ContentPart, Context, Message, UserMessage } from '@ag-ui/core';
import type { ContentBlock } from '../../session/state.js';
import { META } from '../../transport/extensions.js';

function blockOf(part: ContentPart): ContentBlock {
  if (part.type === 'text') return { type: 'text', text: part.text };
  const { source, type } = part;
  // The gateway fetches nothing: a URL or a provider's file id goes to the agent as a link.
  if (source.type !== 'data') return { type: 'resource_link', uri: source.value, name: type };
  const { value: data, mimeType } = source;
  if (type === 'image' || type === 'audio') return { type, data, mimeType };
  const uri = `attachment:${encodeURIComponent(part.id ?? type)}`;
  const body = /^text\/|[/+](json|xml)$/.test(mimeType)
    ? { text: Buffer.from(data, 'base64').toString() }
    : { blob: data };
  return { type: 'resource', resource: { uri, mimeType, ...body } };
}

export function blocksOf(content: string | readonly ContentPart[]): ContentBlock[] {
  const parts = typeof content === 'string' ? [{ type: 'text' as const, text: content }] : content;
  return parts.map(blockOf).filter((block) => block.type !== 'text' || block.text.trim());
}

/** Tells a message from every other, even for a client that gives them all one id. */
export const fingerprintOf = ({ id, content }: UserMessage): string =>
  createHash('sha256')
    .update(JSON.stringify([id, content]))
    .digest('hex');

/** The user's messages at the end of the history, after the one that was last prompted. */
export function unsentOf(messages: readonly Message[], lastPrompt?: string): UserMessage[] {
  const answered = messages.findLastIndex(({ role }) => role === 'assistant' || role === 'tool');
  const trailing = messages.slice(answered + 1).filter((message) => message.role === 'user');
  return trailing.slice(trailing.findLastIndex((one) => fingerprintOf(one) === lastPrompt) + 1);
}

/** What a new session has not heard: instructions, and a conversation that began elsewhere. */
export function backgroundOf(messages: readonly Message[], unsent: readonly Message[]): Context[] {
  const prompted = new Set(unsent);
  return messages.flatMap((message) => {
    const { role, content } = message;
    if (prompted.has(message) || typeof content !== 'string' || !content) return [];
    if (role === 'system' || role === 'developer') {
      return { description: 'Instructions', value: content };
    }
    const spoken = role === 'user' || role === 'assistant';
    return spoken ? { description: `Earlier message of the ${role}`, value: content } : [];
  });
}

/** Context goes last, because agents look for a slash command at the start. */
export function promptOf(
  unsent: readonly UserMessage[],
  context: readonly Context[],
): ContentBlock[] {
  const said = unsent.flatMap(({ content }, index): ContentBlock[] => {
    const blocks = blocksOf(content);
    return index > 0 && blocks.length > 0 ? [{ type: 'text', text: '\n\n' }, ...blocks] : blocks;
  });
  const added = context.map(({ description, value }): ContentBlock => ({
    type: 'text',
    text: `\n\nContext from the application, not written by the user. ${description}:\n${value}`,
    _meta: { [META]: { context: description } },
  }));
  return said.length > 0 ? [...said, ...added] : [];
}
