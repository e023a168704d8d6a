import temml from 'temml';
import { readMarkup } from './markup.js';
import type { Child } from './nodes.js';

export { formulaStyles as styles } from '../styles/formula.js';

const MOST_CHARACTERS = 4000;
/** A few macros that use each other expand to megabytes, and a reference is a link into the page. */
const REFUSED =
  /\\(?:[gex]?def|let|futurelet|(?:re)?newcommand|providecommand|(?:eq)?ref)(?![a-z])/i;
const KEPT_ATTRIBUTES = /^(?!id$|href$|src$|on)/;
/** A streaming block is drawn again for each chunk, with all of its formulas. */
const MOST_REMEMBERED = 200;

const known = new Map<string, Child[] | undefined>();

function convert(tex: string, displayMode: boolean): Child[] | undefined {
  if (tex.length > MOST_CHARACTERS || REFUSED.test(tex)) return undefined;
  try {
    const options = { displayMode, throwOnError: true, maxSize: [20, 200] as [number, number] };
    return readMarkup(temml.renderToString(tex, { ...options, wrap: 'none' }), KEPT_ATTRIBUTES);
  } catch {
    return undefined;
  }
}

/** MathML for a formula. Undefined if it is not valid TeX, or is over a limit. */
export function typeset(tex: string, isDisplay: boolean): Child[] | undefined {
  const key = `${isDisplay}${tex}`;
  if (!known.has(key)) {
    if (known.size >= MOST_REMEMBERED) known.clear();
    known.set(key, convert(tex, isDisplay));
  }
  return known.get(key);
}
