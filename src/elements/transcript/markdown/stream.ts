import type { Links } from 'marked';
import { grouped, tag, type Tag } from '../drawing/nodes.js';
import { blockOf, nested, tagsOf, type Block } from './blocks.js';
import { directionOf } from './direction.js';
import { footnoteKey, type Footnote, type MarkdownToken } from './extensions.js';
import { Footnotes } from './footnotes.js';
import type { Context } from './inline.js';
import { lex } from './lexer.js';

/** How much of a run must have come before the runs ahead of it settle. */
const RUN_LEAD = 200;
/** How much of a block decides its direction. A block that settles in runs has at least this. */
const DIRECTION_SAMPLE = 160;

type Note = readonly [label: string, content: readonly Tag[]];

/** Two whole lines decide what a block is: the second may be a table's rule or a heading's underline. */
const isDecided = (source: string): boolean => /^[^\n]*\n[^\n]*\n/.test(source);

/** A list or indented code may go on after a blank line. These cannot. */
const endsAtBlankLine = (token: MarkdownToken | undefined): boolean =>
  token?.type === 'code'
    ? !token.codeBlockStyle
    : ['paragraph', 'heading', 'table', 'blockquote'].includes(token?.type ?? '');

/**
 * Parses Markdown that arrives in pieces, and reads only its unsettled end again. Given the whole
 * text at once it is exact. In pieces it cannot see what reaches back into settled text, such as
 * a link's definition after its use, so its owner parses the finished text once more.
 */
export class MarkdownStream {
  readonly #context: Context;
  readonly #settled: Tag[] = [];
  readonly #links: Links = Object.create(null) as Links;
  readonly #directed = new WeakMap<Tag, Tag>();
  readonly #notes: Note[] = [];
  #tail = '';
  /** The settled runs of the block that the tail goes on with. */
  #carried?: Block;

  constructor(context: Omit<Context, 'footnotes'>) {
    this.#context = { ...context, footnotes: new Footnotes(context.t) };
  }

  /** How many characters the next piece will have to be read with. */
  get unsettled(): number {
    return this.#tail.length;
  }

  /** Returns the whole document so far. Settled tags are the same objects every time. */
  write(piece: string): Tag[] {
    // A carriage return at the very end may be half of a line break.
    this.#tail = (this.#tail + piece).replace(/\r\n|\r(?!$)/g, '\n');
    try {
      const open = this.#read();
      const tags = grouped('div', this.#settled.concat(open.flatMap((block) => this.#tags(block))));
      const notes = this.#notes.concat(
        open.flatMap(({ head }) => (head.type === 'footnote' ? [this.#note(head)] : [])),
      );
      return notes.length > 0 ? [...tags, this.#context.footnotes.list(notes)] : tags;
    } catch {
      // A regular expression can run out of stack on a line of megabytes.
      return [...grouped('div', this.#settled), tag('p', { class: 't-plain' }, [this.#tail])];
    }
  }

  /** Settles what it can, and returns the other blocks. */
  #read(): Block[] {
    const tokens = lex(this.#tail, this.#links);
    if (this.#carried && tokens[0]?.type !== this.#carried.head.type) {
      this.#settle(this.#carried);
    }

    const { first, source } = this.#firstOpen(tokens);
    for (const token of tokens.slice(0, first)) {
      if (token.type === 'def') this.#links[token.tag] ??= token;
      if (token.type === 'footnote') {
        this.#links[footnoteKey(token.label)] = { href: '' };
        this.#notes.push(this.#note(token));
      }
      this.#settle(blockOf(token, this.#context, this.#carried));
    }
    this.#tail = source;

    const blocks = tokens
      .slice(first)
      .filter(({ type }) => type !== 'space')
      .map((token, index) => blockOf(token, this.#context, index ? undefined : this.#carried));
    const [only] = blocks;
    if (blocks.length === 1 && only?.resume && tokens[first]?.type !== 'space') {
      const [opening, rest] = only.resume(source);
      if (rest.length >= RUN_LEAD) {
        this.#carried = { head: only.head, runs: only.runs.slice(0, -1) };
        this.#tail = opening + rest;
      }
    }
    return blocks;
  }

  /** The last block that cannot change those ahead of it, and the source from there on. */
  #firstOpen(tokens: readonly MarkdownToken[]): { first: number; source: string } {
    let source = '';
    for (let first = tokens.length - 1; first > 0; first--) {
      const { raw, type } = tokens[first]!;
      source = raw + source;
      const isApart = tokens[first - 1]!.type === 'space' && endsAtBlankLine(tokens[first - 2]);
      // The lexer sometimes tidies a token's `raw`, which then says nothing about where it began.
      if (type !== 'space' && (isApart || isDecided(source)) && this.#tail.endsWith(source))
        return { first, source };
    }
    return { first: 0, source: this.#tail };
  }

  #note({ label, tokens }: Footnote): Note {
    return [label, nested(tokens, this.#context)];
  }

  #settle(block: Block): void {
    for (const made of this.#tags(block)) this.#settled.push(made);
    this.#carried = undefined;
  }

  /** Each block takes its direction from its own text. */
  #tags(block: Block): Tag[] {
    const { type, raw } = block.head;
    if (type === 'footnote') return [];
    const dir = type === 'code' ? 'ltr' : directionOf(raw.slice(0, DIRECTION_SAMPLE));
    return tagsOf(block, this.#context).map((made) => {
      if (made.attributes.dir) return made;
      const directed = this.#directed.get(made) ?? {
        ...made,
        attributes: { ...made.attributes, dir },
      };
      if (type === 'list') this.#directed.set(made, directed);
      return directed;
    });
  }
}
