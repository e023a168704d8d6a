import { tag, type Child } from './nodes.js';

/** Unclosed strings and comments can nest without end, and drawing recurses. */
const MOST_DEPTH = 64;
const ESCAPES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', '#x27': "'" };

const unescape = (text: string): string =>
  text.includes('&') ? text.replace(/&(#?\w+);/g, (all, name) => ESCAPES[name] ?? all) : text;

/**
 * Reads the well-formed markup of a library as tags, so that none of it is parsed as HTML. Only
 * the attributes that match `kept` stay. Undefined if it nests too deeply.
 */
export function readMarkup(markup: string, kept: RegExp): Child[] | undefined {
  const open: Child[][] = [[]];
  for (const [, name, rest = '', text] of markup.matchAll(/<(\w+)([^>]*)>|<\/\w+>|([^<]+)/g)) {
    const siblings = open.at(-1)!;
    if (text) siblings.push(unescape(text));
    else if (!name) open.pop();
    else {
      const attributes: Record<string, string> = {};
      for (const [, key, value] of rest.matchAll(/([\w-]+)="([^"]*)"/g)) {
        if (kept.test(key!)) attributes[key!] = unescape(value!);
      }
      const children: Child[] = [];
      siblings.push(tag(name, attributes, children));
      if (open.push(children) > MOST_DEPTH) return undefined;
    }
  }
  return open[0];
}
