/** Gives the value if it has loaded. Otherwise it starts the load, and calls `ready` afterwards. */
export type Lazy<Value> = (ready: () => void) => Value | undefined;

/** Callers show plain text meanwhile, which is also what stays if the load fails. */
export function lazy<Value>(load: () => Promise<Value>): Lazy<Value> {
  const waiting = new Set<() => void>();
  let value: Value | undefined;
  return (ready) => {
    if (value) return value;
    if (waiting.size === 0) {
      void load()
        .then((loaded) => {
          value = loaded;
          for (const listener of waiting) listener();
        }, reportError)
        .finally(() => waiting.clear());
    }
    waiting.add(ready);
    return undefined;
  };
}
