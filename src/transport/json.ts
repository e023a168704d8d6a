// Limits on the shape of JSON from outside. `JSON.stringify`, `structuredClone` and validators
// recurse, and small values cost up to twenty times their text in time and memory.
import { ProblemError } from './problem.js';

export const MAX_DEPTH = 256;
export const MAX_VALUES = 1_000_000;

const [QUOTE, COMMA, BACKSLASH] = [0x22, 0x2c, 0x5c];
/** Setting this bit turns `[` into `{`, and `]` into `}`. */
const [BRACE_BIT, OPEN, CLOSE] = [0x20, 0x7b, 0x7d];

function shapeProblem(depth: number, values: number): ProblemError | undefined {
  if (depth > MAX_DEPTH) {
    return new ProblemError({
      code: 'message-too-deep',
      message: `A message is nested deeper than the limit of ${MAX_DEPTH} levels.`,
      remedy: 'Flatten the data, or send it as a string.',
    });
  }
  if (values <= MAX_VALUES) return undefined;
  return new ProblemError({
    code: 'message-too-large',
    message: `A message is over the limit of ${MAX_VALUES} values.`,
    remedy: 'Send less at once, or send the data as a string.',
  });
}

/**
 * Visits each bracket outside strings, with the depth of the object or array that it opens or
 * closes, until `visit` returns true or the commas reach `maxCommas`. Returns their number.
 */
export function scanBrackets(
  text: string,
  start: number,
  visit: (index: number, depth: number, opens: boolean) => boolean,
  maxCommas = Infinity,
): number {
  let [depth, commas] = [0, 0];
  for (let index = start; index < text.length && commas < maxCommas; index++) {
    const code = text.charCodeAt(index);
    if (code === QUOTE) index = endOfString(text, index);
    else if (code === COMMA) commas++;
    else if ((code | BRACE_BIT) === OPEN && visit(index, ++depth, true)) break;
    else if ((code | BRACE_BIT) === CLOSE && visit(index, depth--, false)) break;
  }
  return commas;
}

function endOfString(text: string, start: number): number {
  for (let quote = start; (quote = text.indexOf('"', quote + 1)) >= 0;) {
    let before = quote - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((quote - before) % 2 === 1) return quote;
  }
  return text.length;
}

/** `JSON.parse`, but text beyond the limits throws a `ProblemError` before any of it is built. */
export function parseJson(text: string): unknown {
  let containers = 0;
  let problem: ProblemError | undefined;
  const visit = (_: number, depth: number, opens: boolean): boolean =>
    opens && (problem = shapeProblem(depth, ++containers)) !== undefined;
  // Each count is at most the number of values, and together they are at least that.
  const commas = scanBrackets(text, 0, visit, MAX_VALUES);
  problem ??= shapeProblem(0, commas + 1);
  if (problem) throw problem;
  return JSON.parse(text);
}

/** The same limits for a value that an SDK has parsed, or a port has cloned. A cycle is too deep. */
export function jsonProblem(value: unknown): ProblemError | undefined {
  let values = 0;
  const visit = (item: unknown, depth: number): ProblemError | undefined => {
    values++;
    if (typeof item !== 'object' || !item || ArrayBuffer.isView(item))
      return shapeProblem(0, values);
    let problem = shapeProblem(depth, values);
    for (const child of problem ? [] : Object.values(item)) {
      if ((problem = visit(child, depth + 1))) break;
    }
    return problem;
  };
  return visit(value, 1);
}
