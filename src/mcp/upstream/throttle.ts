// A server can send notifications faster than a page or an agent takes them.
const INTERVAL_MS = 50;
const BURST = 100;

/** Passes on a burst, and then one call in each interval. The rest are dropped. */
export function throttled<Value>(listener: (value: Value) => void): (value: Value) => void {
  const startedAt = Date.now();
  let passed = 0;
  return (value) => {
    if (passed >= BURST + (Date.now() - startedAt) / INTERVAL_MS) return;
    passed++;
    listener(value);
  };
}

/** Passes a key on at once, and the repeats that follow it within an interval as one. */
export function coalesced<Key>(listener: (key: Key) => void): (key: Key) => void {
  const repeated = new Map<Key, boolean>();
  return function pass(key) {
    if (repeated.has(key)) return void repeated.set(key, true);
    repeated.set(key, false);
    setTimeout(() => {
      const again = repeated.get(key);
      repeated.delete(key);
      if (again) pass(key);
    }, INTERVAL_MS);
    listener(key);
  };
}
