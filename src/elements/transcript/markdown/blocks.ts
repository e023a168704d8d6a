// Block tokens as tags. The four kinds that can grow long are made of runs, so that a stream can
// settle, and the browser can skip, all of a block but its end.
import type { Token, Tokens } from 'marked';
import { codeBlock, codeRuns } from '../drawing/code.js';
import { chunks, glyph, grouped, skippable, tag, textOf, type Tag } from '../drawing/nodes.js';
import { patch } from '../drawing/patch.js';
import { icons } from '../icons.js';
import type { TranscriptStringKey } from '../strings.js';
import { directionOf } from './direction.js';
import type { MarkdownToken } from './extensions.js';
import { checkbox, formula, inline, type Context } from './inline.js';
import { proseRuns, sourceOf, splitProse } from './prose.js';

const RUN_ROWS = 40;
/** A column is as wide as its longest cell, up to this many characters, before the table scrolls. */
const LEAST_COLUMN = 17;
const ALERT = /^\[!(note|tip|important|warning|caution)\]\s*/i;

export interface Block {
  /** The token that the block began with. */
  readonly head: MarkdownToken;
  readonly runs: readonly Tag[];
  /** A code block's closing fence has arrived. */
  readonly isClosed?: boolean;
}

export interface OpenBlock extends Block {
  /** Given the token's source: the lines that reopen the block, and the source of its last run. */
  readonly resume?: (source: string) => [opening: string, rest: string];
}

const languageOf = ({ lang }: Tokens.Code): string => lang?.match(/^[^\s:{,]*/)?.[0] ?? '';

function hasClosingFence({ raw, codeBlockStyle }: Tokens.Code): boolean {
  const source = raw.trim();
  const fence = codeBlockStyle ? undefined : /^(`+|~+)/.exec(source)?.[0];
  const end = source.lastIndexOf('\n');
  return Boolean(fence) && end > 0 && RegExp(`^ {0,3}${fence}+$`).test(source.slice(end + 1));
}

function dropLines(source: string, kept: number, dropped: number): [string, string] {
  const lines = source.split('\n');
  return [`${lines.slice(0, kept).join('\n')}\n`, lines.slice(kept + dropped).join('\n')];
}

function row(cells: readonly Tokens.TableCell[], context: Context, widths?: number[]): Tag {
  const cell = ({ header, align, tokens, text }: Tokens.TableCell, index: number): Tag => {
    const style = widths && `--_least:${Math.min(widths[index]!, LEAST_COLUMN)}ch`;
    const attributes = { align: align ?? undefined, style };
    return tag(header && text ? 'th' : 'td', attributes, inline(tokens, context));
  };
  return tag('tr', {}, cells.map(cell));
}

function item(token: Tokens.ListItem, head: Tokens.List, context: Context): Tag {
  const { task, checked, tokens, raw } = token;
  const children = nested(tokens, context);
  // A list that repeats its first number counts on. Any other number is the author's, and stays.
  const number = head.ordered ? parseInt(raw) : head.start;
  const value = number === head.start ? undefined : String(number);
  return task
    ? tag('li', { class: 't-task' }, [checkbox(Boolean(checked), context), ...children])
    : tag('li', { value }, children);
}

function listRun(
  head: Tokens.List,
  items: Tokens.ListItem[],
  index: number,
  context: Context,
): Tag {
  const name = head.ordered ? 'ol' : 'ul';
  const children = items.map((one) => item(one, head, context));
  const attributes = {
    // Tight and loose differ only in style, so a list that turns loose keeps its nodes.
    class: head.loose ? 't-loose' : undefined,
    start: head.ordered ? String(Number(head.start) + index * RUN_ROWS) : undefined,
  };
  return index === 0
    ? { ...tag(name, attributes, children), lines: items.length }
    : skippable(name, children, items.length, attributes);
}

/** The block of one token. With `before`, the token holds the rest of that block. */
export function blockOf(token: MarkdownToken, context: Context, before?: Block): OpenBlock {
  const head = before?.head ?? token;
  const done = before?.runs ?? [];
  const block = (runs: Tag[], resume?: OpenBlock['resume']): OpenBlock => ({
    head,
    runs: done.concat(runs),
    resume: runs.length > 1 ? resume : undefined,
  });
  switch (token.type) {
    case 'code': {
      const runs = codeRuns(token.text.replace(/\n$/, ''), languageOf(token), context.isLive());
      const settled = runs.slice(0, -1).reduce((sum, run) => sum + run.lines!, 0);
      const resume = (source: string): [string, string] => dropLines(source, 1, settled);
      return {
        ...block(runs, token.codeBlockStyle ? undefined : resume),
        isClosed: hasClosingFence(token),
      };
    }
    case 'table': {
      const runs = chunks(token.rows, RUN_ROWS).map((rows, index) => {
        const children = rows.map((cells) => row(cells, context));
        return done.length + index
          ? skippable('tbody', children, rows.length * 1.6)
          : tag('tbody', {}, children);
      });
      return block(runs, (source) => dropLines(source, 2, (runs.length - 1) * RUN_ROWS));
    }
    case 'list': {
      const runs = chunks(token.items, RUN_ROWS).map((items, index) =>
        listRun(head as Tokens.List, items, done.length + index, context),
      );
      return block(runs, (source) => {
        const settled = token.items.slice(0, (runs.length - 1) * RUN_ROWS);
        return ['', source.slice(settled.reduce((sum, { raw }) => sum + raw.length, 0))];
      });
    }
    case 'paragraph':
    case 'text': {
      const parts = splitProse(token.tokens ?? []);
      const runs = proseRuns(parts, context, done.at(-1));
      return block(runs, (source) => [
        '',
        sourceOf(parts.at(-1)!).trimEnd() + source.slice(source.trimEnd().length),
      ]);
    }
    default:
      return block([]);
  }
}

/** The characters in each column's longest cell, of the first run of rows. A CJK character is two wide. */
function widthsOf({ header, rows }: Tokens.Table): number[] {
  const sample = [header, ...rows.slice(0, RUN_ROWS)];
  const widthOf = (text = ''): number => text.replace(/[\u2e80-\ud7af]/g, '--').length;
  return header.map((_, index) => Math.max(...sample.map((cells) => widthOf(cells[index]?.text))));
}

/** A browser sizes a table's columns by all of its rows. A long table takes them from its first run. */
function columns(characters: readonly number[]): string {
  const widths = characters.map((width) => Math.min(40, 5 + width));
  const least = widths.map((width) => Math.min(width, LEAST_COLUMN + 3));
  const tracks = widths.map((width, index) => `minmax(${least[index]}ch,${width}fr)`);
  return `--_columns:${tracks.join(' ')};min-width:${least.reduce((a, b) => a + b)}ch`;
}

/** A quote that starts with `[!NOTE]` or the like is one of GitHub's alerts. */
function quote({ tokens }: Tokens.Blockquote, context: Context): Tag {
  const [first, ...blocks] = tokens as Tokens.Paragraph[];
  const [marker, ...rest] = first?.type === 'paragraph' ? first.tokens : [];
  const kind = marker?.type === 'text' && ALERT.exec(marker.raw)?.[1]!.toLowerCase();
  if (!kind) return tag('blockquote', {}, nested(tokens, context));
  const raw = marker.raw.replace(ALERT, '');
  const words = raw ? [{ ...marker, raw }, ...rest] : rest.slice(rest[0]?.type === 'br' ? 1 : 0);
  const isWarning = kind === 'warning' || kind === 'caution';
  return tag('blockquote', { class: 't-alert', part: 'alert', 'data-kind': kind }, [
    tag('p', {}, [
      glyph(isWarning ? icons.warning : icons.info),
      context.t(`transcript.alert-${kind}` as TranscriptStringKey),
    ]),
    ...nested([...(words.length > 0 ? [{ ...first!, tokens: words }] : []), ...blocks], context),
  ]);
}

function code({ runs, isClosed }: Block, language: string, context: Context): Tag {
  const { t, drawCode, isStreaming } = context;
  const tex = language === 'math' && (isClosed || !isStreaming) ? textOf(runs) : undefined;
  const math = formula({ type: 'formula', raw: '', tex, isDisplay: true }, context);
  const standard = math ? tag('p', {}, [math]) : codeBlock(runs, language, t);
  if (!drawCode) return standard;
  const block = { language, text: textOf(runs), complete: isClosed || !isStreaming };
  return {
    ...tag('slot', { class: 't-outlet' }),
    lines: standard.lines,
    fill: (slot) =>
      drawCode(slot as HTMLSlotElement, block, (isShown) => patch(slot, isShown ? [standard] : [])),
  };
}

export function tagsOf(block: Block, context: Context): readonly Tag[] {
  const { head, runs } = block;
  switch (head.type) {
    case 'code':
      return [code(block, languageOf(head), context)];
    case 'table': {
      const widths = widthsOf(head);
      const isLong = runs.length > 1;
      const attributes = isLong ? { class: 't-long', style: columns(widths) } : {};
      const table = tag('table', attributes, [
        tag('thead', {}, [row(head.header, context, widths)]),
        ...grouped('div', runs),
      ]);
      const lines = 2 + 1.6 * (isLong ? runs.length * RUN_ROWS : head.rows.length);
      return [
        { ...tag('div', { class: 't-table', part: 'table', tabindex: '0' }, [table]), lines },
      ];
    }
    case 'list':
      return runs;
    case 'paragraph':
    case 'text': {
      const children = [...(runs[0]?.children ?? []), ...runs.slice(1)];
      const dir = directionOf(head.raw.slice(0, 1000));
      return [{ ...tag('p', { dir }, children), lines: 1 + runs.length * (runs[0]?.lines ?? 0) }];
    }
    case 'heading':
      return [tag(head.text ? `h${head.depth}` : 'p', {}, inline(head.tokens, context))];
    case 'blockquote':
      return [quote(head, context)];
    case 'formula':
      return [tag('p', {}, [formula(head, context)])];
    case 'footnote':
      // Only one inside another block comes here. The others are listed at the end.
      return [tag('p', {}, [head.raw])];
    case 'hr':
      return [tag('hr')];
    case 'html':
      return [tag('p', { class: 't-plain' }, [head.text.trimEnd()])];
    default:
      return [];
  }
}

export function nested(tokens: readonly Token[], context: Context): Tag[] {
  return tokens.flatMap((token) => tagsOf(blockOf(token as MarkdownToken, context), context));
}
