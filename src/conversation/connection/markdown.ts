import type {
  ContentBlock,
  Entry,
  MessageEntry,
  SessionState,
  ToolCall,
} from '../../session/state.js';

type Source = Pick<SessionState, 'timeline' | 'terminals'>;

/** One line that Markdown shows as it is. */
const plain = (text: string): string =>
  text.replace(/\s+/g, ' ').replace(/[\\`*_[\]<>#&|~]/g, '\\$&');

const quoted = (text: string): string => text.replace(/^/gm, '> ');

function fenced(text: string, language = ''): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text.replace(/\n$/, '')}\n${fence}`;
}

/** A reply that was cut off in a code block would take in the rest of the file. */
function withFencesClosed(text: string): string {
  let open: string | undefined;
  for (const [, fence, rest] of text.matchAll(/^ {0,3}(`{3,}|~{3,})(.*)$/gm)) {
    if (open) open = fence!.startsWith(open) && !rest!.trim() ? undefined : open;
    else if (fence![0] === '~' || !rest!.includes('`')) open = fence;
  }
  return open ? `${text.replace(/\n$/, '')}\n${open}` : text;
}

function ofBlock(block: ContentBlock, ofText: (text: string) => string): string {
  if (block.type === 'text') return ofText(block.text);
  if (block.type === 'resource_link') return `*[${plain(block.name)}: ${plain(block.uri)}]*`;
  if (block.type === 'resource') return `*[${plain(block.resource.uri)}]*`;
  return `*[${block.type}]*`;
}

function ofMessage({ content, role }: MessageEntry): string {
  const text = content.map((block) => ofBlock(block, withFencesClosed)).join('\n\n');
  return role === 'thought' ? quoted(text) : text;
}

function ofTool({ title, name, status, content }: ToolCall, { terminals }: Source): string[] {
  const prefixed = (sign: string, text?: string | null): string[] =>
    text ? [text.replace(/\n$/, '').replace(/^/gm, sign)] : [];
  const details = content.map((item) => {
    if (item.type === 'content') return ofBlock(item.content, fenced);
    if (item.type === 'terminal') return fenced(terminals[item.terminalId]?.output ?? '');
    if (item.type !== 'diff') return '';
    const lines = [
      `--- ${item.path}`,
      ...prefixed('-', item.oldText),
      ...prefixed('+', item.newText),
    ];
    return fenced(lines.join('\n'), 'diff');
  });
  const outcome = status && status !== 'completed' ? ` (${status.replace('_', ' ')})` : '';
  return [`**Tool:** ${plain(title ?? name ?? '')}${outcome}`, ...details];
}

function ofEntry(entry: Entry, source: Source): string[] {
  switch (entry.type) {
    case 'message':
      return [ofMessage(entry)];
    case 'tool':
      return ofTool(entry, source);
    case 'notice':
      return [quoted(plain([entry.title, entry.description ?? ''].join(' ').trim()))];
    case 'subagent': {
      const inner = entry.timeline.flatMap((one) => ofEntry(one, source));
      return [quoted([`**Subagent:** ${plain(entry.title ?? '')}`, ...inner].join('\n\n'))];
    }
    case 'turn-end':
      if (entry.problem) return [`*Failed: ${plain(entry.problem.message)}*`];
      return entry.stopReason === 'cancelled' ? ['*Stopped.*'] : [];
    default:
      return [];
  }
}

/** A conversation as a Markdown document. Messages are Markdown already, and stay as they are. */
export function toMarkdown(source: Source, title = 'Conversation', agent = 'Agent'): string {
  const parts = [`# ${plain(title)}`];
  let speaker: string | undefined;
  for (const entry of source.timeline) {
    const blocks = ofEntry(entry, source);
    if (blocks.length === 0) continue;
    const isPrompt = entry.type === 'message' && entry.role === 'user';
    const next = isPrompt ? (entry.origin ? `${entry.origin.app} (App)` : 'User') : agent;
    if (isPrompt || next !== speaker) parts.push(`## ${plain(next)}`);
    speaker = next;
    parts.push(blocks.join('\n\n'));
  }
  return `${parts.join('\n\n')}\n`;
}
