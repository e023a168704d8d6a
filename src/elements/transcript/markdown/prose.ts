import type { Token } from 'marked';
import { skippable, tag, textOf, type Tag } from '../drawing/nodes.js';
import { continueLine } from './continuation.js';
import { inline, type Context } from './inline.js';

const LINE_CHARACTERS = 90;
/** Until a run is this long, the text before it has not settled. */
const YOUNG_RUN = 1000;

/**
 * Where a long paragraph may be split, and at what lengths: after a sentence, else after a
 * word, else inside one. A letter follows each, so that the rest cannot be read as another block.
 */
const CUTS: readonly (readonly [least: number, most: number, place: RegExp])[] = [
  [3000, 4000, /(?<=[.!?]\s|[。！？\n])\p{L}/u],
  [4000, 5000, /(?<=\s)\p{L}/u],
  [5000, Infinity, /(?<![&#]\w{0,32})\p{L}/u],
];

function cutIn(text: string, before: number): number | undefined {
  for (const [least, most, place] of CUTS) {
    const from = Math.max(0, least - before);
    const found = text.slice(from, Math.max(0, most - before)).search(place);
    if (found >= 0) return from + found;
  }
  return undefined;
}

/** Splits a paragraph's tokens into runs, only ever in plain text. All but a very long one stay whole. */
export function splitProse(tokens: readonly Token[]): Token[][] {
  const parts: Token[][] = [[]];
  let length = 0;
  for (let token of tokens) {
    while (token.type === 'text' && length + token.raw.length > CUTS[0]![0]) {
      const cut = cutIn(token.raw, length);
      if (cut === undefined) break;
      parts.at(-1)!.push({ ...token, raw: token.raw.slice(0, cut) });
      parts.push([]);
      token = { ...token, raw: token.raw.slice(cut) };
      length = 0;
    }
    parts.at(-1)!.push(token);
    length += token.raw.length;
  }
  return parts;
}

export const sourceOf = (part: readonly Token[]): string => part.map(({ raw }) => raw).join('');

/** The runs of a paragraph. In a finished message they are plain spans. `before` is the last settled run. */
export function proseRuns(parts: readonly Token[][], context: Context, before?: Tag): Tag[] {
  return parts.map((part) => {
    const children = inline(part, context);
    const { length } = sourceOf(part);
    const lines = length / LINE_CHARACTERS;
    if (!before || !context.isStreaming) return (before = { ...tag('span', {}, children), lines });
    const end = textOf(before.children.slice(-1)).slice(-1);
    const joined = end === '\n' ? undefined : end.trim() ? 'tight' : 'spaced';
    const run = skippable('span', children, lines, { class: 't-run', 'data-joined': joined });
    const drawn = (element: HTMLElement): void => continueLine(element, length < YOUNG_RUN);
    return (before = joined ? { ...run, drawn } : run);
  });
}
