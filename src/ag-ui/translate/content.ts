// ACP content as the strings that AG-UI messages hold.
import type { ToolCallContent } from '@agentclientprotocol/sdk';
import { createPatch } from 'diff';
import type { ContentBlock, Conversation, ToolCall } from '../../session/state.js';

/** Past either, a diff is not worth blocking the gateway for, and the new text stands in. */
const DIFF_LIMITS = { maxEditLength: 2000, timeout: 250 };

const link = (label: string, url: string): string =>
  `[${label.replace(/[[\]\\<>]/g, '\\$&')}](<${url.replace(/[<>\\\s]/g, encodeURIComponent)}>)`;

function blockText(block: ContentBlock): string {
  const apart = (text: string): string => `\n\n${text}\n\n`;
  switch (block.type) {
    case 'text':
      return block.text;
    case 'image':
      return apart(`!${link('image', `data:${block.mimeType};base64,${block.data}`)}`);
    case 'audio':
      return apart(link('audio', `data:${block.mimeType};base64,${block.data}`));
    case 'resource_link':
      return link(block.title ?? block.name, block.uri);
    case 'resource': {
      const { resource } = block;
      return apart('text' in resource ? resource.text : link(resource.uri, resource.uri));
    }
  }
}

/** As Markdown. */
export const textOf = (blocks: readonly ContentBlock[]): string => blocks.map(blockText).join('');

/** What a message has gained. It grows only by more blocks, or by a longer last one. */
export function addedText(before: readonly ContentBlock[], now: readonly ContentBlock[]): string {
  const [was, is] = [before.at(-1), now[before.length - 1]];
  const grown = was?.type === 'text' && is?.type === 'text' ? is.text.slice(was.text.length) : '';
  return grown + textOf(now.slice(before.length));
}

function itemText(item: ToolCallContent, terminals: Conversation['terminals']): string {
  if (item.type === 'content') return blockText(item.content);
  if (item.type === 'terminal') return terminals[item.terminalId]?.output ?? '';
  if (item.type !== 'diff') return '';
  const { path, oldText, newText } = item;
  return createPatch(path, oldText ?? '', newText, undefined, undefined, DIFF_LIMITS) ?? newText;
}

/** What a tool call gave, or else how it ended. */
export function resultOf(call: ToolCall, terminals: Conversation['terminals']): string {
  const { content, output, status } = call;
  const shown = content.map((item) => itemText(item, terminals)).join('\n');
  if (shown) return shown;
  if (output !== undefined) return typeof output === 'string' ? output : JSON.stringify(output);
  if (status === 'completed') return 'Done.';
  return status === 'failed' ? 'The tool failed.' : 'The agent reported no result.';
}
