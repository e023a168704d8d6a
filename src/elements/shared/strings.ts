import type { Problem } from '../../transport/problem.js';

/** Replacements for the elements' words, by key. `{name}` marks where a value goes. */
export type StringOverrides = Readonly<Record<string, string | undefined>>;

export type Translate<Key extends string> = (
  key: Key,
  values?: Record<string, string | number>,
) => string;

/** Each lazy part keeps its own English defaults, so that they load with it. */
export function translator<Key extends string>(
  defaults: Readonly<Record<Key, string>>,
  overrides: () => StringOverrides | undefined,
): Translate<Key> {
  return (key, values = {}) =>
    (overrides()?.[key] ?? defaults[key]).replace(/\{(\w+)\}/g, (mark, name: string) =>
      String(values[name] ?? mark),
    );
}

/** A problem in the page's words, from the keys `problem.CODE` and `problem.CODE.remedy`. */
export function wordProblem(problem: Problem, overrides: StringOverrides | undefined): Problem {
  const key = `problem.${problem.code}`;
  const word = (own: string, given?: string): string =>
    given?.replace('{original}', () => own) ?? own;
  return {
    ...problem,
    message: word(problem.message, overrides?.[key]),
    remedy: word(problem.remedy, overrides?.[`${key}.remedy`]),
  };
}
