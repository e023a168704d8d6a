/**
 * The first script in an App's frame. It makes the sandbox look like an ordinary host to the App.
 * It confines nothing: the frames and their CSP do that.
 */
import type { FromBootstrap } from './messages.js';
import { installStandIns } from './stand-ins.js';
import { onUserInput } from './user-input.js';

const OWN_REQUEST = 'acp-elements-link';

// Nothing ever arrives on this port, so no event can lead the App to it.
const reports = new MessageChannel();
const report: (what: FromBootstrap) => void = reports.port1.postMessage.bind(reports.port1);
const unsent: unknown[] = [];
let send = (message: unknown): void => void unsent.push(message);

/** Puts the bridge's port behind `window.parent`. A page that replaces the App does not inherit it. */
function connect(): void {
  const host = Object.freeze({ postMessage: (message: unknown) => send(message) });
  const delivery = new MessageChannel();
  delivery.port1.onmessage = ({ ports }) => {
    const bridge = ports[0]!;
    bridge.onmessage = ({ data }) => {
      if (data?.id === OWN_REQUEST) return;
      const event = new MessageEvent('message', { data, origin: 'null' });
      dispatchEvent(Object.defineProperty(event, 'source', { value: host }));
    };
    send = (message) => bridge.postMessage(message);
    unsent.splice(0).forEach(send);
  };
  parent.postMessage(null, '*', [reports.port2, delivery.port2]);
  Object.defineProperty(window, 'parent', { value: host });
}

function isOwnFrame(source: Window | null): boolean {
  for (let at = source; at && at !== top; at = at.parent) if (at === window) return true;
  return false;
}

/** Runs after the App's own listeners, even if one of them stops the event, unless one prevents it. */
function asDefault<Type extends keyof WindowEventMap>(
  type: Type,
  act: (event: WindowEventMap[Type]) => void,
): void {
  const arm = (event: WindowEventMap[Type]): void => {
    const done = new AbortController();
    const last = (heard: Event): void => {
      if (heard !== event || !(event.cancelBubble || event.currentTarget === window)) return;
      if (!event.defaultPrevented) act(event);
    };
    for (const node of event.composedPath())
      node.addEventListener(type, last, { signal: done.signal });
    setTimeout(() => done.abort());
  };
  addEventListener(type, arm, true);
}

function openLink(url: string): void {
  send({ jsonrpc: '2.0', id: OWN_REQUEST, method: 'ui/open-link', params: { url } });
}

function followLink(event: MouseEvent): void {
  const link = event
    .composedPath()
    .find((node) => node instanceof Element && node.matches('a[href], area[href]'));
  const href = (link as Element | undefined)?.getAttribute('href')?.trim();
  if (href === undefined || /^javascript:/i.test(href)) return;
  event.preventDefault();
  if (href.startsWith('#')) location.hash = href;
  else openLink(URL.canParse(href, document.baseURI) ? new URL(href, document.baseURI).href : href);
}

document.currentScript?.remove();
installStandIns();
connect();

// Any frame of the page can post to this window, and many Apps take every message for the host's.
addEventListener(
  'message',
  (event) => {
    if (event.isTrusted && !isOwnFrame(event.source as Window)) event.stopImmediatePropagation();
  },
  true,
);
onUserInput(() => report('input'));
addEventListener(
  'pagehide',
  (event) => event.isTrusted && !event.persisted && report('left'),
  true,
);

asDefault('click', followLink);
asDefault('keydown', (event) => event.isTrusted && event.key === 'Escape' && report('escape'));
asDefault('submit', (event) => {
  const method =
    event.submitter?.getAttribute('formmethod') ?? (event.target as Element).getAttribute('method');
  if (method?.toLowerCase() !== 'dialog') event.preventDefault();
});
window.open = (url) => {
  if (url) openLink(String(url));
  return null;
};
