/** Replacements, inside an App's frame, for what throws under an opaque origin or the page's CSP. */
import { passThroughPolicy } from './trusted-types.js';

function throws(attempt: () => unknown): boolean {
  try {
    attempt();
    return false;
  } catch {
    return true;
  }
}

function memoryStorage(): Storage {
  const items = new Map<string, string>();
  const storage = {
    get length() {
      return items.size;
    },
    key: (index: number) => [...items.keys()][index] ?? null,
    getItem: (key: unknown) => items.get(String(key)) ?? null,
    setItem: (key: unknown, value: unknown) => void items.set(String(key), String(value)),
    removeItem: (key: unknown) => void items.delete(String(key)),
    clear: () => items.clear(),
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

function memoryCookies(): PropertyDescriptor {
  const jar = new Map<string, string>();
  return {
    configurable: true,
    get: () => [...jar.values()].join('; '),
    set(cookie: string) {
      const pair = cookie.split(';', 1)[0]!.trim();
      const name = pair.split('=', 1)[0]!;
      const expires = Date.parse(/;\s*expires=([^;]*)/i.exec(cookie)?.[1] ?? '');
      if (/;\s*max-age=(0|-)/i.test(cookie) || expires < Date.now()) jar.delete(name);
      else jar.set(name, pair);
    },
  };
}

export function installStandIns(): void {
  for (const name of ['localStorage', 'sessionStorage'] as const) {
    if (throws(() => window[name])) {
      Object.defineProperty(window, name, { value: memoryStorage(), configurable: true });
    }
  }
  if (throws(() => document.cookie)) Object.defineProperty(document, 'cookie', memoryCookies());
  // The frame inherits the page's Trusted Types, which few Apps are written for.
  if (throws(() => (document.createElement('p').innerHTML = ''))) {
    throws(() => passThroughPolicy('default'));
  }
}
