// Block tokens as tags. The four kinds that can grow long are made of runs, so that a stream can
// settle, and the browser can skip, all of a block but its end.
import type { MarkedToken, Token, Tokens } from 'marked';
import { codeBlock, codeRuns } from '../drawing/code.js';
import { chunks, grouped, skippable, tag, textOf, type Tag } from '../drawing/nodes.js';
import { patch } from '../drawing/patch.js';
import { checkbox, inline, type Context } from './inline.js';
import { splitProse } from './prose.js';

const RUN_ROWS = 40;
const LINE_CHARACTERS = 90;

export interface Block {
  /** The token that the block began with. */
  readonly head: MarkedToken;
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

function row(cells: readonly Tokens.TableCell[], context: Context): Tag {
  const cell = ({ header, align, tokens, text }: Tokens.TableCell): Tag =>
    tag(header && text ? 'th' : 'td', { align: align ?? undefined }, inline(tokens, context));
  return tag('tr', {}, cells.map(cell));
}

function item({ task, checked, tokens }: Tokens.ListItem, context: Context): Tag {
  const children = nested(tokens, context);
  return task
    ? tag('li', { class: 't-task' }, [checkbox(Boolean(checked), context), ...children])
    : tag('li', {}, children);
}

function listRun(
  head: Tokens.List,
  items: Tokens.ListItem[],
  index: number,
  context: Context,
): Tag {
  const name = head.ordered ? 'ol' : 'ul';
  const children = items.map((one) => item(one, context));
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
export function blockOf(token: MarkedToken, context: Context, before?: Block): OpenBlock {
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
      const sourceOf = (part: Token[]): string => part.map(({ raw }) => raw).join('');
      const runs = parts.map((part) =>
        skippable('span', inline(part, context), sourceOf(part).length / LINE_CHARACTERS),
      );
      return block(runs, (source) => [
        '',
        sourceOf(parts.at(-1)!).trimEnd() + source.slice(source.trimEnd().length),
      ]);
    }
    default:
      return block([]);
  }
}

/** A browser sizes a table's columns by all of its rows. A long table takes them from its first run. */
function columns({ header, rows }: Tokens.Table): string {
  const sample = [header, ...rows.slice(0, RUN_ROWS)];
  const widths = header.map((_, index) =>
    Math.min(40, 5 + Math.max(...sample.map((cells) => cells[index]?.text.length ?? 0))),
  );
  const least = widths.reduce((sum, width) => sum + Math.min(width, 16), 0);
  const tracks = widths.map((width) => `minmax(${Math.min(width, 16)}ch,${width}fr)`);
  return `--_columns:${tracks.join(' ')};min-width:${least}ch`;
}

function code({ runs, isClosed }: Block, language: string, context: Context): Tag {
  const { t, drawCode, isStreaming } = context;
  const standard = codeBlock(runs, language, t);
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
      const attributes = runs.length > 1 ? { class: 't-long', style: columns(head) } : {};
      const table = tag('table', attributes, [
        tag('thead', {}, [row(head.header, context)]),
        ...grouped('div', runs),
      ]);
      const lines = 2 + 1.6 * (runs.length > 1 ? runs.length * RUN_ROWS : head.rows.length);
      return [
        { ...tag('div', { class: 't-table', part: 'table', tabindex: '0' }, [table]), lines },
      ];
    }
    case 'list':
      return runs;
    case 'paragraph':
    case 'text': {
      const children = [...(runs[0]?.children ?? []), ...grouped('span', runs.slice(1))];
      return [{ ...tag('p', {}, children), lines: 1 + runs.length * (runs[0]?.lines ?? 0) }];
    }
    case 'heading':
      return [tag(head.text ? `h${head.depth}` : 'p', {}, inline(head.tokens, context))];
    case 'blockquote':
      return [tag('blockquote', {}, nested(head.tokens, context))];
    case 'hr':
      return [tag('hr')];
    case 'html':
      return [tag('p', { class: 't-plain' }, [head.text.trimEnd()])];
    default:
      return [];
  }
}

function nested(tokens: readonly Token[], context: Context): Tag[] {
  return tokens.flatMap((token) => tagsOf(blockOf(token as MarkedToken, context), context));
}
