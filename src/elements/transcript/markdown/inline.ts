import type { MarkedToken, Token, Tokens } from 'marked';
import { link, safeUrl } from '../drawing/links.js';
import { glyph, tag, textOf, type Child, type Tag } from '../drawing/nodes.js';
import type { CodeBlock } from '../extensions.js';
import { icons } from '../icons.js';
import type { Words } from '../strings.js';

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

function one(token: MarkedToken, context: Context, isInLink: boolean): Child {
  switch (token.type) {
    case 'strong':
    case 'em':
    case 'del':
      return tag(token.type, {}, inline(token.tokens, context, isInLink));
    case 'codespan':
      return tag('code', {}, [token.text]);
    case 'br':
      return tag('br');
    case 'escape':
      return token.text;
    case 'link': {
      if (token.autolink) return link(token.href, [token.text]);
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

/** Inline content. Raw HTML is shown as the text that it is. */
export function inline(tokens: readonly Token[], context: Context, isInLink = false): Child[] {
  const children: Child[] = [];
  for (const token of tokens) {
    const child = one(token as MarkedToken, context, isInLink);
    const last = children.at(-1);
    if (typeof child === 'string' && typeof last === 'string')
      children[children.length - 1] = last + child;
    else if (child) children.push(child);
  }
  return children;
}
