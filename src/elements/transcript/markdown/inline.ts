import type { Token, Tokens } from 'marked';
import { link, safeUrl } from '../drawing/links.js';
import { glyph, tag, textOf, type Child, type Tag } from '../drawing/nodes.js';
import type { CodeBlock } from '../extensions.js';
import { icons } from '../icons.js';
import type { Words } from '../strings.js';
import type { Formula, MarkdownToken } from './extensions.js';
import type { Footnotes } from './footnotes.js';

/** Offers a code block to the page's renderer. `drawDefault` is told whether the default is needed. */
export type DrawCode = (
  slot: HTMLSlotElement,
  block: CodeBlock,
  drawDefault: (isShown: boolean) => void,
) => void;

/** What drawing needs beyond the tokens. */
export interface Context {
  readonly t: Words;
  readonly isStreaming?: boolean;
  readonly drawCode?: DrawCode;
  /** Resolves character references, such as `&copy;`. */
  decode(text: string): string;
  /** MathML; nothing while Temml loads, or if it is not valid TeX. */
  typeset(tex: string, isDisplay: boolean): readonly Child[] | undefined;
  readonly footnotes: Footnotes;
  /** The remote images that the user has asked for. */
  readonly allowed: ReadonlySet<string>;
  allow(url: string): void;
  /** A stream has just added a little text, which its reader is likely to see. */
  isLive(): boolean;
}

function image(token: Tokens.Image, context: Context, isInLink: boolean): Child {
  const source = context.decode(token.href);
  const alt = textOf(inline(token.tokens, context, true));
  const title = token.title ? context.decode(token.title) : undefined;
  const url = safeUrl(source);
  if (/^data:image\//i.test(source) || context.allowed.has(source)) {
    return tag('img', { referrerpolicy: 'no-referrer', src: source, alt, title, part: 'image' });
  }
  if (isInLink || !url?.host) return alt || context.t('transcript.image');
  // The address can carry what the agent has read, so the user decides whether it is fetched.
  const label = context.t('transcript.load-image', { host: url.host });
  const attributes = { type: 'button', class: 't-chip', part: 'load-image', title: url.href };
  return {
    ...tag('button', attributes, [glyph(icons.image), alt ? `${alt} · ${label}` : label]),
    click: () => context.allow(source),
  };
}

export function checkbox(isChecked: boolean, { t }: Context): Tag {
  return tag('input', {
    type: 'checkbox',
    disabled: '',
    checked: isChecked ? '' : undefined,
    'aria-label': t(isChecked ? 'transcript.task-done' : 'transcript.task-open'),
  });
}

/** Its source stands in where it is not typeset. */
export function formula({ raw, tex, isDisplay }: Formula, context: Context): Child {
  const math = tex === undefined ? undefined : context.typeset(tex, isDisplay);
  if (!math) return raw.trim();
  const display = isDisplay ? { 'data-display': '', tabindex: '0' } : {};
  return tag('span', { class: 't-formula', part: 'formula', dir: 'ltr', ...display }, math);
}

function one(token: MarkdownToken, context: Context, isInLink: boolean): Child {
  switch (token.type) {
    case 'strong':
    case 'em':
    case 'del':
      return tag(token.type, {}, inline(token.tokens, context, isInLink));
    case 'codespan':
      return tag('code', { dir: 'ltr' }, [token.text]);
    case 'br':
      return tag('br');
    case 'escape':
      return token.text;
    case 'literal':
      return token.raw;
    case 'formula':
      return formula(token, context);
    case 'footnote-reference':
      // While it streams, the note is still to come.
      return (token.isDefined || context.isStreaming) && !isInLink
        ? context.footnotes.reference(token.label)
        : token.raw;
    case 'link': {
      if (token.autolink) return link(token.href, [tag('bdi', {}, [token.text])]);
      const title = token.title ? context.decode(token.title) : undefined;
      return link(context.decode(token.href), inline(token.tokens, context, true), title);
    }
    case 'image':
      return image(token, context, isInLink);
    case 'checkbox':
      return '';
    case 'html':
      // A table cell has no other way to break a line.
      return /^<br\s*\/?>$/i.test(token.raw) ? tag('br') : token.raw;
    default:
      return context.decode(token.raw);
  }
}

const isDisplayed = (child?: Child): boolean =>
  typeof child === 'object' && 'data-display' in child.attributes;
const endsLine = (child?: Child): boolean => (child as Tag)?.name === 'br' || isDisplayed(child);

/** Inline content. Raw HTML is shown as the text that it is. */
export function inline(tokens: readonly Token[], context: Context, isInLink = false): Child[] {
  const children: Child[] = [];
  for (const token of tokens) {
    let child = one(token as MarkdownToken, context, isInLink);
    let last = children.at(-1);
    // Line ends are shown, so one beside a break or a displayed formula would add an empty line.
    if (typeof child === 'string' && endsLine(last)) child = child.replace(/^ *\n/, '');
    if (typeof last === 'string' && isDisplayed(child))
      children[children.length - 1] = last = last.replace(/\n$/, '');
    if (typeof child === 'string' && typeof last === 'string')
      children[children.length - 1] = last + child;
    else if (child) children.push(child);
  }
  return children;
}
