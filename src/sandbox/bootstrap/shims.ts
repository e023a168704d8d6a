/** Replacements, inside an App's frame, for what the sandbox or the page's CSP takes away. */
import type { BootstrapSetup } from '../reports.js';
import { passThroughPolicy } from '../trusted-types.js';
import type { HostPorts } from './host.js';
import { persistedStorage, memoryStorage } from './storage.js';

function throws(attempt: () => unknown): boolean {
  try {
    attempt();
    return false;
  } catch {
    return true;
  }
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

function replaceDialogs(host: HostPorts): void {
  const tell = (type: 'alert' | 'question', text: unknown = ''): void =>
    host.report({ type, text: String(text) });
  window.alert = (text) => tell('alert', text);
  window.confirm = (text) => (tell('question', text), false);
  window.prompt = (text) => (tell('question', text), null);
  window.print = () => host.report({ type: 'fault', text: 'Printing needs appSandbox.dialogs.' });
}

export function installShims(host: HostPorts, setup: BootstrapSetup): void {
  // WebKit does not throw under an opaque origin: it drops what is written.
  const lacks = (read: () => unknown): boolean => self.origin === 'null' || throws(read);
  const define = (name: string, value: Storage): unknown =>
    Object.defineProperty(window, name, { value, configurable: true });
  if (lacks(() => localStorage)) define('localStorage', persistedStorage(host, setup));
  if (lacks(() => sessionStorage)) define('sessionStorage', memoryStorage());
  if (lacks(() => document.cookie)) Object.defineProperty(document, 'cookie', memoryCookies());
  if (!setup.dialogs) replaceDialogs(host);
  // The frame inherits the page's Trusted Types, which few Apps are written for.
  if (throws(() => (document.createElement('p').innerHTML = ''))) {
    throws(() => passThroughPolicy('default'));
  }
}
