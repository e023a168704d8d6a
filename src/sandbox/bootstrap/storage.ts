import { itemSize, type BootstrapSetup } from '../reports.js';
import type { HostPorts } from './host.js';

/** Called before each change; it throws to refuse one. A null value removes the key. */
type OnChange = (key: string, value: string | null, before: string | undefined) => void;

export function memoryStorage(
  initial: BootstrapSetup['storage'] = {},
  onChange?: OnChange,
): Storage {
  const items = new Map(Object.entries(initial));
  function change(key: string, value: string | null): void {
    if (value === (items.get(key) ?? null)) return;
    onChange?.(key, value, items.get(key));
    if (value === null) items.delete(key);
    else items.set(key, value);
  }
  const storage = {
    get length() {
      return items.size;
    },
    key: (index: number) => [...items.keys()][index] ?? null,
    getItem: (key: unknown) => items.get(String(key)) ?? null,
    setItem: (key: unknown, value: unknown) => change(String(key), String(value)),
    removeItem: (key: unknown) => change(String(key), null),
    clear: () => items.forEach((_, key) => change(key, null)),
  };
  return new Proxy(storage, {
    get: (_, key) => (key in storage ? Reflect.get(storage, key) : items.get(String(key))),
    set: (_, key, value) => (storage.setItem(key, value), true),
    deleteProperty: (_, key) => (storage.removeItem(key), true),
    has: (_, key) => key in storage || items.has(String(key)),
    ownKeys: () => [...items.keys()],
    getOwnPropertyDescriptor: (_, key) =>
      items.has(String(key))
        ? { value: items.get(String(key)), writable: true, enumerable: true, configurable: true }
        : undefined,
  });
}

/** A `localStorage` whose changes go to the view, which keeps them with the App's call. */
export function persistedStorage(
  host: HostPorts,
  { storage, storageBytes }: BootstrapSetup,
): Storage {
  const unsent = new Map<string, string | null>();
  let size = Object.entries(storage).reduce((sum, item) => sum + itemSize(...item), 0);

  function flush(): void {
    if (unsent.size > 0) host.report({ type: 'storage', changes: [...unsent] });
    unsent.clear();
  }
  // What an App saves on teardown must arrive before its answer does.
  host.onAppMessage(flush);

  return memoryStorage(storage, (key, value, before) => {
    const growth = itemSize(key, value) - itemSize(key, before);
    if (growth > 0 && size + growth > storageBytes) {
      host.report({ type: 'storage-full' });
      const message = `An App’s localStorage holds ${storageBytes} characters (storageBytes).`;
      throw new DOMException(message, 'QuotaExceededError');
    }
    size += growth;
    if (unsent.size === 0) queueMicrotask(flush);
    unsent.set(key, value);
  });
}
