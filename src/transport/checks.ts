// Checks on the shape of JSON, small enough for the page's thread.

/** Returns the value, with faulty optional parts left out, or undefined if it is unusable. */
export type Check = (value: unknown) => unknown;
type Fields = Record<string, Check>;

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const typed =
  (type: string): Check =>
  (value) =>
    typeof value === type ? value : undefined;
export const text = typed('string');
export const number = typed('number');

export const oneOf =
  (...allowed: string[]): Check =>
  (value) =>
    allowed.includes(value as string) ? value : undefined;

export const either =
  (first: Check, second: Check): Check =>
  (value) =>
    first(value) ?? second(value);

export const list =
  (check: Check): Check =>
  (value) =>
    Array.isArray(value) ? value.map(check).filter((item) => item !== undefined) : undefined;

export const object =
  (required: Fields, optional: Fields = {}): Check =>
  (value) => {
    if (!isRecord(value)) return undefined;
    const result = { ...value };
    for (const [key, check] of Object.entries(required)) {
      if ((result[key] = check(value[key])) === undefined) return undefined;
    }
    for (const [key, check] of Object.entries(optional)) {
      if (value[key] == null) continue;
      if ((result[key] = check(value[key])) === undefined) delete result[key];
    }
    return result;
  };

export const tagged =
  (tag: string, cases: Fields): Check =>
  (value) => {
    const name = isRecord(value) ? value[tag] : undefined;
    return typeof name === 'string' && Object.hasOwn(cases, name)
      ? cases[name]?.(value)
      : undefined;
  };

/** Whether two JSON values are equal, whatever the order of their keys. */
export function sameJson(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => sameJson(item, b[index]));
  }
  if (!isRecord(a) || !isRecord(b)) return a === b;
  return Object.keys({ ...a, ...b }).every((key) => sameJson(a[key], b[key]));
}
