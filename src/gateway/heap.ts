import { getHeapStatistics } from 'node:v8';

export const HEAP_BYTES = getHeapStatistics().heap_size_limit;

const [VALUE_BYTES, OBJECT_BYTES] = [16, 56];

/** About how much of the heap a parsed message takes. Its depth must have been checked. */
export function heapSize(value: unknown): number {
  if (typeof value === 'string') return VALUE_BYTES + value.length;
  if (typeof value !== 'object' || !value) return VALUE_BYTES;
  let bytes = OBJECT_BYTES;
  if (Array.isArray(value)) for (const item of value) bytes += heapSize(item);
  else for (const key in value) bytes += key.length + heapSize(Reflect.get(value, key));
  return bytes;
}

const LONG_TEXT = 65_536;

/** Text as a string, or as UTF-8 outside the heap. `String()` reads either. */
export type Text = string | Buffer;

export const toBytes = (text: Text): Buffer =>
  typeof text === 'string' ? Buffer.from(text) : text;

const NEWLINE = Buffer.from('\n');

/** Ends each with a line break. Long ones stay outside the heap. */
export const joinLines = (lines: readonly Text[]): Text =>
  lines.every((line) => typeof line === 'string')
    ? `${lines.join('\n')}\n`
    : Buffer.concat(lines.flatMap((line) => [toBytes(line), NEWLINE]));

/**
 * For JSON that may have to wait. Messages are parsed one at a time, so the heap then holds only
 * one long message, however many are on their way. A suspended function keeps every value that it
 * has had, so one that reads a long text must not be async or a generator.
 */
export const offHeap = (text: string, longerThan = LONG_TEXT): Text =>
  text.length > longerThan ? Buffer.from(text) : text;

/** Values may be kept by the thousand, so they leave the heap sooner than a passing message. */
const LONG_KEPT_TEXT = 1024;

/** A JSON value that is kept as text, and so outside the heap unless it is short. */
export class Kept<Value> {
  readonly #json: Text;

  constructor(value: Value) {
    this.#json = offHeap(JSON.stringify(value), LONG_KEPT_TEXT);
  }

  get length(): number {
    return this.#json.length;
  }

  /** A new copy at each reading. */
  get value(): Value {
    return JSON.parse(String(this.#json)) as Value;
  }
}

/** The first `length` characters. A slice would keep the whole text alive. */
export const copyOfStart = (text: string, length: number): string =>
  text.length <= length ? text : [...text.slice(0, 2 * length)].slice(0, length).join('');
