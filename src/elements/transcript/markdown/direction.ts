const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;
const NOT_PROSE = /`[^`]*`|\]\([^)]*\)|\w+:\/\/\S+/g;

/**
 * The direction of most of the words. `dir="auto"` goes by the first letter, which in an Arabic or
 * Hebrew sentence about code is often that of a Latin name.
 */
export function directionOf(markdown: string): 'ltr' | 'rtl' {
  if (!RIGHT_TO_LEFT.test(markdown)) return 'ltr';
  const words = markdown
    .replace(NOT_PROSE, ' ')
    .split(/\s+/)
    .filter((word) => /\p{L}/u.test(word));
  const rightToLeft = words.filter((word) => RIGHT_TO_LEFT.test(word)).length;
  // Right-to-left prose quotes English far more often than the reverse.
  const share = RIGHT_TO_LEFT.test(words[0] ?? '') ? 0.15 : 0.4;
  return rightToLeft >= words.length * share && rightToLeft > 0 ? 'rtl' : 'ltr';
}
