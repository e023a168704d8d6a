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
