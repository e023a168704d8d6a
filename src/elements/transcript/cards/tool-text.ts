/* eslint-disable no-control-regex -- control characters are the subject */
import type { ToolCallContent } from '@agentclientprotocol/sdk';
import type { ToolCall } from '../../../session/state.js';

/** What is known of the call that some content belongs to. */
export type CallMetadata = Partial<
  Pick<ToolCall, 'kind' | 'status' | 'locations' | 'input' | 'content'>
>;

export interface ToolText {
  readonly format: 'markdown' | 'terminal' | 'verbatim';
  readonly text: string;
  /** The word after its opening fence. */
  readonly language?: string;
}

/** Longer output is a dump, and parsing it as Markdown would hold up the page. */
const MOST_MARKDOWN = 100_000;
/** These return the contents of files, or what a program printed. */
const VERBATIM_KINDS = /^(read|execute|search|edit|delete|move)$/;
const CONTROL = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f]|\r(?!\n)/;

/** The contents of a text that is one fenced block and nothing else. */
function unfence(text: string): Omit<ToolText, 'format'> | undefined {
  const [first = '', ...lines] = text.trim().split(/\r?\n/);
  const [, fence, language] = /^(`{3,}|~{3,}) ?([^\s`~]*) *$/.exec(first) ?? [];
  const closes = (line: string): boolean => line.startsWith(fence!) && /^(`+|~+)\s*$/.test(line);
  const isWhole = fence && lines.length > 1 && lines.findIndex(closes) === lines.length - 1;
  return isWhole ? { text: lines.slice(0, -1).join('\n'), language } : undefined;
}

/** How to show a tool's text. ACP calls it Markdown, but agents put raw files and output there too. */
export function readToolText(given: string, { kind = 'other', status }: CallMetadata): ToolText {
  const inner = unfence(given) ?? { text: given };
  if (kind !== 'read' && CONTROL.test(inner.text)) return { format: 'terminal', ...inner };
  const isVerbatim =
    VERBATIM_KINDS.test(kind) ||
    status === 'failed' ||
    given.length > MOST_MARKDOWN ||
    /^\s*(?:\{\s*"|\[\s*[{"])/.test(given);
  return isVerbatim ? { format: 'verbatim', ...inner } : { format: 'markdown', text: given };
}

/**
 * The number of a diff's first line, or null if nothing tells. Some agents send whole files, some
 * only the replaced text, and a location may name either the start of that text or the change.
 */
export function firstLineOf(
  { path, oldText, newText }: Extract<ToolCallContent, { type: 'diff' }>,
  { locations = [], content = [], input }: CallMetadata,
): number | null {
  if (oldText == null) return 1;
  const given = Object(input) as Record<string, unknown>;
  if (given.content === newText) return 1;
  const named = locations.filter((location) => location.path === path);
  const diffs = content.filter((item) => item.type === 'diff' && item.path === path);
  const line = named.length === 1 && diffs.length === 1 ? named[0]!.line : undefined;
  if (!line) return null;
  const [before, after] = [oldText.split('\n'), newText.split('\n')];
  const differs = before.findIndex((text, index) => text !== after[index]);
  const change = 1 + (differs < 0 ? before.length : differs);
  if (change === 1) return line;
  return change === line ? 1 : null;
}
