import { sameItems } from '../transport/checks.js';

/** `next`, sharing with `previous` each list whose items are the same; `previous` if all is. */
export function share<State extends object>(previous: State, next: State): State {
  let changed = false;
  for (const key of Object.keys({ ...previous, ...next }) as (keyof State)[]) {
    const [a, b] = [previous[key], next[key]];
    if (Array.isArray(a) && Array.isArray(b) && sameItems(a, b)) next[key] = a;
    else changed ||= a !== b;
  }
  return changed ? next : previous;
}
