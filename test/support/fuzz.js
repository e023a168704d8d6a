import { it } from 'node:test';
import fc from 'fast-check';

const SHORT_SEED = 1;
const seconds = Number(process.env.FUZZ_SECONDS ?? 0);
const seed = Number(process.env.FUZZ_SEED ?? SHORT_SEED);

/**
 * Tests a fast-check property: `runs` cases from a fixed seed, or with `FUZZ_SECONDS` as many as
 * fit in that time. `examples` are argument lists that always run, such as past failures.
 */
export function fuzz(name, property, { runs = 100, examples = [] } = {}) {
  const length = seconds
    ? { numRuns: Number.MAX_SAFE_INTEGER, interruptAfterTimeLimit: seconds * 1000 }
    : { numRuns: runs + examples.length };
  it(name, () => fc.assert(property, { seed, examples, ...length }));
}

/** Text made of `pieces`, with some arbitrary characters between them. */
export const textOf = (pieces, maxLength = 40) =>
  fc
    .array(
      fc.oneof(
        { weight: 9, arbitrary: fc.constantFrom(...pieces) },
        { weight: 1, arbitrary: fc.string({ unit: 'binary', maxLength: 3 }) },
      ),
      { maxLength, size: 'max' },
    )
    .map((parts) => parts.join(''));

function pathsIn(value, path = []) {
  if (typeof value !== 'object' || value === null) return [path];
  return [path, ...Object.keys(value).flatMap((key) => pathsIn(value[key], [...path, key]))];
}

/** Copies of the JSON value `valid`, each with up to three parts replaced or removed. */
export function mutationsOf(valid) {
  const replacement = fc.oneof(
    fc.constantFrom(undefined, null, '', 0, -1, true, [], {}, [null], '__proto__', 'constructor'),
    fc.jsonValue({ maxDepth: 2 }),
  );
  const edit = fc.tuple(fc.constantFrom(...pathsIn(valid)), replacement);
  return fc.array(edit, { minLength: 1, maxLength: 3 }).map((edits) => {
    const root = { value: structuredClone(valid) };
    for (const [path, value] of edits) {
      const keys = ['value', ...path];
      const parent = keys.slice(0, -1).reduce((object, key) => object?.[key], root);
      if (typeof parent === 'object' && parent !== null) {
        Reflect.set(parent, keys.at(-1), structuredClone(value));
      }
    }
    return JSON.parse(JSON.stringify(root.value ?? null));
  });
}
