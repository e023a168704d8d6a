// ACP content as the strings that AG-UI messages hold.
import type { ToolCallContent } from '@agentclientprotocol/sdk';
import { createPatch } from 'diff';
import type { ContentBlock, Conversation, ToolCall } from '../../session/state.js';

/** Past any of these, a diff is not worth blocking the gateway for, and the new text stands in. */
const DIFF_LIMITS = { maxEditLength: 2000, timeout: 250 };

const MAX_DIFFED_LENGTH = 2 ** 21;
/** Escaping takes memory for each character that needs it, so a longer label, address or path is cut. */
const MAX_ESCAPED_LENGTH = 100_000;

function escaped(text: string, unsafe: RegExp, escape: (character: string) => string): string {
  if (text.search(unsafe) < 0) return text;
  const start = text.slice(0, MAX_ESCAPED_LENGTH).replace(unsafe, escape);
  return text.length > MAX_ESCAPED_LENGTH ? `${start}…` : start;
}

function link(label: string, url: string): string {
  const shown = escaped(label, /[[\]\\<>]/g, (character) => `\\${character}`);
  return `[${shown}](<${escaped(url, /[<>\\\s]/g, encodeURIComponent)}>)`;
}

/** Without the line breaks that base64 may have. */
const dataUrl = ({ mimeType, data }: { mimeType: string; data: string }): string =>
  `data:${mimeType};base64,${Buffer.from(data, 'base64').toString('base64')}`;

function blockText(block: ContentBlock): string {
  const apart = (text: string): string => `\n\n${text}\n\n`;
  switch (block.type) {
    case 'text':
      return block.text;
    case 'image':
      return apart(`!${link('image', dataUrl(block))}`);
    case 'audio':
      return apart(link('audio', dataUrl(block)));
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
  if ((oldText?.length ?? 0) + newText.length > MAX_DIFFED_LENGTH) return newText;
  const name = path.slice(0, MAX_ESCAPED_LENGTH);
  return createPatch(name, oldText ?? '', newText, undefined, undefined, DIFF_LIMITS) ?? newText;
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
