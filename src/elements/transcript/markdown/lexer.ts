// marked, with limits. It reads nested text again at each level, and a lazy line again for each
// level above it, so a few kilobytes can otherwise take seconds or overflow the stack.
import { Lexer, type Links, type Token, type Tokenizer, type Tokens } from 'marked';
import { DialectTokenizer } from './dialect.js';
import { extensionsFor, type MarkdownToken } from './extensions.js';

const MAX_DEPTH = 32;
const MAX_COLUMNS = 100;
/** Empty cells that short rows may add to a table, beyond one for each character of its source. */
const SPARE_CELLS = 2000;
/** Trimming the punctuation from a bare address takes time in the square of its length. */
const LONG_ADDRESS = /^(?:[a-z]{3,5}:\/\/|www\.)[^\s<]{4096}/i;
/** How many characters may be read in all, and what each start on a nested piece counts as. */
const WORK = { perCharacter: 16, spare: 32_000, perPiece: 16 };
/** After this many passages over a limit, the rest of the text is not tried. */
const MAX_REFUSALS = 8;

/** A search ahead is charged at this rate, since it is much quicker than reading. */
const SEARCH = 1 / 16;

/** How far marked will search ahead in all: for the `@` of an address, and for the end of a comment. */
function searchesIn(source: string): number {
  const count = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;
  if (source.length < 256) return 0;
  return (source.match(/[\w.!#$%&'*+/=?`{|}~-]+/g) ?? []).reduce(
    (sum, word) => (word.length < 256 ? sum : sum + word.length * count(word, /[_*`~!]/g)),
    (source.length * count(source, /<[?!]/g)) / 2,
  );
}

class OverLimit extends Error {}

/** Raw HTML is shown as the text that it is, so its token serves for any plain block. */
const plainBlock = (raw: string): Tokens.HTML => ({
  type: 'html',
  raw,
  text: raw,
  block: true,
  pre: false,
});

class LimitedTokenizer extends DialectTokenizer {
  declare lexer: LimitedLexer;

  override blockquote(source: string): Tokens.Blockquote | undefined {
    return this.lexer.container(source, () => super.blockquote(source));
  }

  override list(source: string): Tokens.List | undefined {
    return this.lexer.container(source, () => super.list(source));
  }

  override table(source: string): Tokens.Table | undefined {
    const [raw, , rule = '', body = ''] = this.rules.block.table.exec(source) ?? [];
    if (raw === undefined) return undefined;
    const columns = rule.match(/-+/g)?.length ?? 0;
    const cells = columns * body.split('\n').length;
    const fits = columns <= MAX_COLUMNS && cells <= raw.length + SPARE_CELLS;
    return fits ? super.table(raw) : (plainBlock(raw) as never);
  }

  /** In a list, each line starts a search to the end of its paragraph for a heading's underline. */
  override text(source: string): Tokens.Text | undefined {
    const end = source.indexOf('\n\n');
    this.lexer.spend(SEARCH * (end < 0 ? source.length : end));
    return super.text(source);
  }

  /** The rules for CJK text search to the end of the paragraph for each marker that is never closed. */
  override emStrong(
    source: string,
    paragraph: string,
    before?: string,
  ): ReturnType<Tokenizer['emStrong']> {
    return super.emStrong(source, paragraph, before) ?? this.#searched(source, paragraph, /^[*_]/);
  }

  override del(source: string, paragraph: string, before?: string): Tokens.Del | undefined {
    return super.del(source, paragraph, before) ?? this.#searched(source, paragraph, /^~~/);
  }

  #searched(source: string, paragraph: string, marker: RegExp): undefined {
    if (marker.test(source) && this.hasCjk(paragraph)) this.lexer.spend(SEARCH * source.length);
  }

  override url(source: string): Tokens.Link | undefined {
    return LONG_ADDRESS.test(source) ? undefined : super.url(source);
  }

  /** Each use of a definition repeats its address. */
  override reflink(source: string, links: Links): ReturnType<Tokenizer['reflink']> {
    const token = super.reflink(source, links);
    if (token && 'href' in token) this.lexer.spend(token.href.length + (token.title?.length ?? 0));
    return token;
  }
}

class LimitedLexer extends Lexer {
  readonly #allowance: number;
  #spent = 0;
  #depth = 0;
  #refusals = 0;
  #restarts = 0;

  constructor(source: string) {
    super({ gfm: true, tokenizer: new LimitedTokenizer(), extensions: extensionsFor(source) });
    this.#allowance = WORK.spare + WORK.perCharacter * source.length;
  }

  spend(work: number): void {
    if ((this.#spent += work) > this.#allowance) throw new OverLimit();
  }

  /** Reads a quote or a list. One at the top that is over a limit is plain up to the next blank line. */
  container<Block>(source: string, read: () => Block): Block {
    if (this.#depth > 1) return read();
    this.#restarts = 0;
    return this.#attempt(read, () => {
      const end = this.#refusals < MAX_REFUSALS ? source.search(/\n[ \t]*\n/) : -1;
      return plainBlock(end < 0 ? source : source.slice(0, end)) as Block;
    });
  }

  override blockTokens(source: string, tokens?: Token[], clipped?: boolean): never {
    // A quote starts again after each lazy line, and copies the lines that are left.
    if (clipped) this.spend(SEARCH * this.#restarts++);
    return this.#nested(source, () => super.blockTokens(source, tokens, clipped)) as never;
  }

  override inlineTokens(source: string, tokens: Token[] = []): Token[] {
    const read = (): Token[] =>
      this.#nested(source, () => {
        this.spend(SEARCH * searchesIn(source));
        return super.inlineTokens(source, tokens);
      });
    if (this.#depth > 0) return read();
    return this.#attempt(read, () => {
      tokens.splice(0, tokens.length, { type: 'text', raw: source, text: source });
      return tokens;
    });
  }

  #nested<Result>(source: string, read: () => Result): Result {
    if (this.#depth > MAX_DEPTH) throw new OverLimit();
    this.spend(source.length + WORK.perPiece);
    this.#depth++;
    try {
      return read();
    } finally {
      this.#depth--;
    }
  }

  #attempt<Result>(read: () => Result, instead: () => Result): Result {
    const { top, inBlockquote, inLink, inRawBlock } = this.state;
    const queued = this.inlineQueue.length;
    const spent = this.#spent;
    try {
      return read();
    } catch (error) {
      if (!(error instanceof OverLimit)) throw error;
      Object.assign(this.state, { top, inBlockquote, inLink, inRawBlock });
      this.inlineQueue.length = queued;
      // The text after it is not charged for the attempt.
      this.#spent = ++this.#refusals < MAX_REFUSALS ? spent : Infinity;
      return instead();
    }
  }
}

/** The blocks of GitHub Flavored Markdown. `links` are definitions from earlier text. */
export function lex(source: string, links: Links): MarkdownToken[] {
  const lexer = new LimitedLexer(source);
  Object.assign(lexer.tokens.links, links);
  return lexer.lex(source) as MarkdownToken[];
}
