// Where GitHub's rules would drop or misread what models write, this tokenizer departs from them.
import { Tokenizer, type Tokens } from 'marked';
import markedCjkFriendly from 'marked-cjk-friendly';
import { ownBlockStart } from './extensions.js';

const CJK = /[\u2e80-\ua4cf\uac00-\ud7af\ud840-\ud8bf\uff00-\uffef]/;
/** CJK text has no space after an address. It ends at punctuation, or where a word follows its ASCII. */
const ADDRESS_END =
  /[\u3000-\u3004\u3008-\u301f\u30fb\uff01-\uff0f\uff1a-\uff20\uff5e“”‘’…—]|(?<=^[!-~]*[a-z\d])[\u3040-\u9fff\uac00-\ud7af]/i;
const FENCE = /\n[ \t]*(?:```|~~~)/;
/** A line that is neither a tag nor indented under one. */
const NOT_MARKUP = /\n(?![ \t]*<|[ \t]+\S)/;
const PIPE = /(?<!\\)\|/g;

type Emphasis = Tokens.Em | Tokens.Strong | undefined;
const cjkFriendly = markedCjkFriendly().tokenizer as Pick<Tokenizer, 'emStrong' | 'del'>;

const innerOf = (row: string): string => row.trim().replace(/^\||(?<!\\)\|$/g, '');

/** GitHub splits a cell at a pipe in its code, and drops the cells for which there is no column. */
function fitRow(row: string, columns: number, isHeader: boolean): string {
  const inner = innerOf(row);
  if ((inner.match(PIPE)?.length ?? 0) < columns) return row;
  const escaped = inner.replace(/`[^`]+`|\$[^\s$][^$]*(?<! )\$/g, (code) =>
    code.replace(PIPE, '\\|'),
  );
  // A header with too many cells makes it no table.
  if (isHeader) return `|${escaped} |`;
  const cells = escaped.split(PIPE);
  while (cells.length > columns && !cells.at(-1)!.trim()) cells.pop();
  return `|${[...cells.slice(0, columns - 1), cells.slice(columns - 1).join('\\|')].join('|')} |`;
}

export class DialectTokenizer extends Tokenizer {
  #tested = '';
  #isCjk = false;

  /** The library's rules are less exact than marked's for other text, so they apply only where needed. */
  protected hasCjk(paragraph: string): boolean {
    if (paragraph !== this.#tested) this.#isCjk = CJK.test((this.#tested = paragraph));
    return this.#isCjk;
  }

  /** Tags such as `<result>` are shown as text, and do not switch off the Markdown after them. */
  override html(source: string): Tokens.HTML | undefined {
    const token = super.html(source);
    if (!token) return undefined;
    const ends = [FENCE, ...(token.pre ? [] : [NOT_MARKUP])].map((end) => token.raw.search(end));
    const raw = token.raw.slice(0, Math.min(...ends.filter((end) => end >= 0)));
    return { ...token, raw, text: raw };
  }

  /** `>= 5` is a comparison, and `>>> x` is Python's prompt. */
  override blockquote(source: string): Tokens.Blockquote | undefined {
    const isPrompt = /^>>>(?:\s|$)/.test(source) && !this.lexer.state.inBlockquote;
    return isPrompt || source.startsWith('>=') ? undefined : super.blockquote(source);
  }

  /** `[ERROR]: failed` would be a definition, which is never shown. */
  override def(source: string): Tokens.Def | undefined {
    const token = super.def(source);
    return token && /^(?:[a-z]+:\S|www\.|\.{0,2}\/|#)/i.test(token.href) ? token : undefined;
  }

  /** A line of `=` or `-` in a formula does not underline the text above the formula. */
  override lheading(source: string): Tokens.Heading | undefined {
    const token = super.lheading(source);
    return token && ownBlockStart(token.raw.slice(1)) === undefined ? token : undefined;
  }

  override table(source: string): Tokens.Table | undefined {
    const [raw, , rule = ''] = this.rules.block.table.exec(source) ?? [];
    if (raw === undefined) return undefined;
    const columns = rule.match(/-+/g)?.length ?? 0;
    const rows = raw
      .split('\n')
      .map((row, index) => (index === 1 ? row : fitRow(row, columns, index === 0)));
    const token = super.table(rows.join('\n'));
    return token && { ...token, raw: raw.replace(/(?<!\n)\n+$/, '') };
  }

  override emStrong(source: string, paragraph: string, before = ''): Emphasis {
    if (source[0] !== '*' && source[0] !== '_') return undefined;
    const token = this.hasCjk(paragraph)
      ? cjkFriendly.emStrong.call(this, source, paragraph, before) || undefined
      : super.emStrong(source, paragraph, before);
    const isProduct =
      token?.type === 'em' &&
      /[a-z\d)]/i.test(before) &&
      /[a-z\d(]/i.test(source.charAt(token.raw.length));
    return isProduct ? undefined : token;
  }

  /** A single tilde is a range, a home folder or "about". */
  override del(source: string, paragraph: string, before = ''): Tokens.Del | undefined {
    if (!source.startsWith('~~')) return undefined;
    return this.hasCjk(paragraph)
      ? cjkFriendly.del.call(this, source, paragraph, before) || undefined
      : super.del(source, paragraph, before);
  }

  override url(source: string): Tokens.Link | undefined {
    const token = super.url(source);
    const end = token && /[^!-~]/.test(token.raw) ? token.raw.search(ADDRESS_END) : -1;
    return end < 0 ? token : super.url(source.slice(0, end));
  }
}
