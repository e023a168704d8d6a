/** Gives the value if it has loaded. Otherwise it starts the load, and calls `ready` afterwards. */
export type Lazy<Value> = (ready: () => void) => Value | undefined;

/** The waits before further attempts. After the last, the next caller starts again. */
const RETRY_MS = [250, 1000, 4000, 15_000];

/** Callers show plain text meanwhile, which is also what stays if the load keeps failing. */
export function lazy<Value>(load: () => Promise<Value>): Lazy<Value> {
  const waiting = new Set<() => void>();
  let value: Value | undefined;
  let isLoading = false;

  function attempt(failures: number): void {
    load().then(
      (loaded) => {
        value = loaded;
        for (const listener of waiting) listener();
        waiting.clear();
      },
      (error: unknown) => {
        isLoading = failures < RETRY_MS.length;
        if (isLoading) setTimeout(attempt, RETRY_MS[failures], failures + 1);
        else reportError(error);
      },
    );
  }

  return (ready) => {
    if (value) return value;
    if (!isLoading) attempt(0);
    isLoading = true;
    waiting.add(ready);
    return undefined;
  };
}
