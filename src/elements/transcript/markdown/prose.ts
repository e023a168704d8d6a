import type { Token } from 'marked';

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
