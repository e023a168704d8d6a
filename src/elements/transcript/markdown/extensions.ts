// Syntax that marked lacks: formulas, footnotes, and punctuation that only looks like Markdown.
import type { Lexer, MarkedOptions, MarkedToken, Token, TokenizerThis } from 'marked';

export interface Formula {
  type: 'formula';
  raw: string;
  /** Absent until its closing delimiter has come. */
  tex?: string;
  isDisplay: boolean;
}

export interface Footnote {
  type: 'footnote';
  raw: string;
  label: string;
  tokens: Token[];
}

export interface FootnoteReference {
  type: 'footnote-reference';
  raw: string;
  label: string;
  isDefined: boolean;
}

/** Shown as it was written. */
export interface Literal {
  type: 'literal';
  raw: string;
}

export type MarkdownToken = MarkedToken | Formula | Footnote | FootnoteReference | Literal;

/** Footnotes are kept among the link definitions, whose own keys are in lower case. */
export const footnoteKey = (label: string): string => `FOOTNOTE ${label}`;

const FOOTNOTE = /^ {0,3}\[\^([^\s\]]{1,64})\]:[ \t]*(.*(?:\n+(?: {2}|\t).*)*)/;
const REFERENCE = /^\[\^([^\s\]]{1,64})\](?!\()/;
/** An opening delimiter that starts a line, and is not closed on it. */
const DISPLAY_START = String.raw` {0,3}(?:\$\$(?=[ \t]*(?:\n|$)|(?!\$|.*\$\$).{0,200}[\\=^])|\\\[(?=[ \t]*(?:\n|$)))`;
const DISPLAY = RegExp(`^${DISPLAY_START}`);
const OWN_BLOCK = RegExp(String.raw`\n(?:${DISPLAY_START}| {0,3}\[\^[^\s\]]{1,64}\]:)`);

/** The TeX of `$$…$$`, `\[…\]`, `\(…\)` or `$…$`. The last may not touch a word or hold outer spaces. */
const INLINE_FORMULA =
  /^(?:\$\$([^$`]{1,4000})\$\$(?!\$)|\\\[((?:(?!\\[[\]])\\[^]|[^\\]){1,4000})\\\]|\\\(((?:(?!\\[()])\\[^]|[^\\]){1,4000})\\\)|\$(?![\s$])((?:\\.|[^$`\\\n]){1,1000})(?<![\s/:,;(="-])\$(?![\w${(]))/;
const TEX = /[\\^_=+<>{]/;
/** A word of prose, as in `$5 (or 4$)` and `\(see below\)`. */
const PROSE = /(?:^|\s\(?)\p{L}{2,}\s|\s\p{L}{2,}$|[\u2e80-\ud7af]/u;

const ESCAPE = /\\[!-/:-@[-`{-~]/g;
/** A drive, a relative Windows path, a shrug, or a variable after a folder or a domain. */
const PATH_START = /(?:\b[a-z]:|(?:^|\W)\.|%|¯)\\(?!\\)|\w\\\$[a-z]/i;
/** A Windows path up to a folder with spaces in its name, as in `C:\Program Files`. */
const SPACED_PATH = /\b[a-zA-Z]:\\[^\s\\]\S*(?: [A-Z(]\S*){1,3}$/;
const GLOB = /^\*{1,2}(?=\/|\.\w)/;
const POWER = /^\*\*(?=-?\d|[a-z]\b|\()(?![^\s*]{1,40}\*\*(?!\w))/i;
const LONGEST_WORD = 200;
const WELL_KNOWN_DUNDER =
  /^__(?:init|main|name|all|file|dict|pycache|proto|tests|mocks|version|doc|class|slots|future|len|str|repr|eq|hash|call|iter|next|a?enter|a?exit|[gs]et(?:item|attr))__/;

const paragraphAt = (source: string): string => source.slice(0, source.indexOf('\n\n') >>> 0);

/** Where a formula or a footnote interrupts the paragraph that `source` starts. */
export function ownBlockStart(source: string): number | undefined {
  const index = paragraphAt(source).search(OWN_BLOCK);
  return index < 0 ? undefined : index;
}

/** Without this, a line of the formula that starts with `-` or `>` would be a list or a quote. */
function displayFormula(source: string): Formula | undefined {
  const opening = DISPLAY.exec(source)?.[0];
  if (!opening) return undefined;
  const lines = paragraphAt(source).replace(/\n$/, '');
  const end = lines.indexOf(opening.endsWith('$') ? '$$' : '\\]', opening.length);
  if (end < 0) return { type: 'formula', raw: lines, isDisplay: true };
  const tex = lines.slice(opening.length, end);
  return { type: 'formula', raw: lines.slice(0, end + 2), tex, isDisplay: true };
}

function footnote(source: string, lexer: Lexer): Footnote | undefined {
  const [raw, name = '', body = ''] = (lexer.state.top && FOOTNOTE.exec(source)) || [];
  if (raw === undefined) return undefined;
  const label = name.toLowerCase();
  lexer.tokens.links[footnoteKey(label)] = { href: '' };
  const tokens = lexer.blockTokens(body.replace(/\n(?: {2,4}|\t)/g, '\n'), []);
  return { type: 'footnote', raw, label, tokens };
}

function inlineFormula(source: string, before: string): Formula | undefined {
  const [raw, doubled, square, round, single] = INLINE_FORMULA.exec(source) ?? [];
  const tex = doubled ?? square ?? round ?? single;
  if (!raw || !tex?.trim() || (PROSE.test(tex) && !TEX.test(tex))) return undefined;
  if (single && /[\w$]$/.test(before)) return undefined;
  // `\[1\]` is an escaped citation, unless it stands alone.
  if (square && !TEX.test(tex) && !/^\s[^]*\s$/.test(tex)) return undefined;
  return { type: 'formula', raw, tex, isDisplay: Boolean(doubled ?? square) };
}

/** In a word with a backslash that escapes nothing, as in `C:\Users\_a` or `\d+\.\d+`, none does. */
function backslash(source: string, before: string): Literal | undefined {
  const word = /\S*$/.exec(before)![0] + /^\S*/.exec(source.slice(0, LONGEST_WORD))![0];
  const isVerbatim =
    PATH_START.test(word) ||
    SPACED_PATH.test(before) ||
    /\\[\p{L}\d]/u.test(word.replace(ESCAPE, ''));
  // After a space, one at the end of a line continues a shell command.
  if (source[1] === '\n' && (isVerbatim || word === '\\')) return { type: 'literal', raw: '\\' };
  const raw = /^\\[!-/:-@[-`{-~]?/.exec(source)![0];
  return isVerbatim ? { type: 'literal', raw } : undefined;
}

function bracket(source: string, before: string, lexer: Lexer): MarkdownToken | undefined {
  const [raw, name] = REFERENCE.exec(source) ?? [];
  if (raw && name) {
    const label = name.toLowerCase();
    const isDefined = footnoteKey(label) in lexer.tokens.links;
    if (isDefined || /^\d+$/.test(label))
      return { type: 'footnote-reference', raw, label, isDefined };
  }
  const isCall = /\w$/.test(before) && /^\[[^[\]\n]{0,200}\]\([^/:#.()]{0,200}\)/.test(source);
  return isCall ? { type: 'literal', raw: '[' } : undefined;
}

/** Python's `__init__`, which would be bold. */
function dunder(source: string, before: string): Literal | undefined {
  const [raw, use] = /^__[a-z]+__(?=(\(|\.\w)?)/.exec(source) ?? [];
  const isName = raw && (use || /\w[./]$/.test(before) || WELL_KNOWN_DUNDER.test(raw));
  return isName ? { type: 'literal', raw } : undefined;
}

/** The stars of a glob after its slash, and of a power such as `x**2`. */
function stars(source: string, before = ''): Literal | undefined {
  const pattern = before === '/' ? GLOB : /[a-z\d)]/i.test(before) && POWER;
  const raw = pattern && pattern.exec(source)?.[0];
  return raw ? { type: 'literal', raw } : undefined;
}

function inline(this: TokenizerThis, source: string, tokens: Token[]): Token | undefined {
  const first = source[0];
  if (first === '*') return stars(source, tokens.at(-1)?.raw.at(-1));
  if (first !== '$' && first !== '\\' && first !== '[' && first !== '_') return undefined;
  const before = tokens
    .slice(-8)
    .map(({ raw, type }) => (type === 'codespan' || type === 'formula' ? ' ' : raw.slice(-80)))
    .join('')
    .slice(-80);
  if (first === '_') return dunder(source, before);
  if (first === '[') return bracket(source, before, this.lexer);
  if (first === '$') return inlineFormula(source, before);
  const isInPath = /[:\\][^\s)]*\w$/.test(before) || SPACED_PATH.test(before);
  return (isInPath ? undefined : inlineFormula(source, before)) ?? backslash(source, before);
}

function block(this: TokenizerThis, source: string): Token | undefined {
  return displayFormula(source) ?? footnote(source, this.lexer);
}

function nextDollar(source: string): number | undefined {
  const index = source.indexOf('$');
  return index < 0 ? undefined : index;
}

/** Each search ahead costs time, so it is there only for text that can need it. */
export const extensionsFor = (source: string): MarkedOptions['extensions'] => ({
  renderers: {},
  childTokens: {},
  inline: [inline],
  ...(source.includes('$') && { startInline: [nextDollar] }),
  ...(/\$\$|\\\[|\[\^/.test(source) && { block: [block], startBlock: [ownBlockStart] }),
});
