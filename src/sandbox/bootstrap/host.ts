import type { FromBootstrap } from '../messages.js';
import { REPORT, type Report } from '../reports.js';
import { settle } from './settle.js';

const OWN_REQUEST = 'acp-elements-bootstrap';
const INITIALIZED = 'ui/notifications/initialized';

/** The bootstrap's side of the App's port, and of its own port to the relay. */
export interface HostPorts {
  /** Its response is dropped, since the view shows a refusal itself. */
  request(method: string, params: unknown): void;
  notify(method: string, params: unknown): void;
  report(report: Report): void;
  tellRelay(what: FromBootstrap): void;
  /** `listener` gets the method of each message that the App posts, before it is sent. */
  onAppMessage(listener: (method: unknown) => void): void;
}

function isOwnFrame(source: Window | null): boolean {
  for (let at = source; at && at !== top; at = at.parent) if (at === window) return true;
  return false;
}

/** Puts the bridge's port behind `window.parent`. A page that replaces the App does not inherit it. */
export function connectHost(): HostPorts {
  const listeners: ((method: unknown) => void)[] = [];
  const queue: unknown[] = [];
  let bridge: MessagePort | undefined;
  let holds = 0;

  function flush(): void {
    if (bridge && holds === 0) for (const message of queue.splice(0)) bridge.postMessage(message);
  }

  function send(message: unknown): void {
    if (bridge && holds === 0) bridge.postMessage(message);
    else queue.push(structuredClone(message));
  }

  function postMessage(message: { method?: unknown } | null | undefined): void {
    for (const listener of listeners) listener(message?.method);
    // The tool's input follows `initialized` at once, and many Apps add their handlers a render later.
    if (message?.method === INITIALIZED) {
      holds++;
      void settle().then(() => {
        holds--;
        flush();
      });
    }
    send(message);
  }

  // Not frozen: some libraries wrap `parent.postMessage`.
  const parentShim = { postMessage };
  // This port only sends, so the App cannot get hold of it as the target of an event.
  const relay = new MessageChannel();
  const delivery = new MessageChannel();
  delivery.port1.onmessage = ({ ports }) => {
    bridge = ports[0]!;
    bridge.onmessage = ({ data }) => {
      if (data?.id === OWN_REQUEST) return;
      const event = new MessageEvent('message', { data, origin: 'null' });
      dispatchEvent(Object.defineProperty(event, 'source', { value: parentShim }));
    };
    flush();
  };
  parent.postMessage(null, '*', [relay.port2, delivery.port2]);
  Object.defineProperty(window, 'parent', { value: parentShim });

  // Any frame of the page can post to this window, and many Apps take every message for the host's.
  addEventListener(
    'message',
    (event) => {
      if (event.isTrusted && !isOwnFrame(event.source as Window)) event.stopImmediatePropagation();
    },
    true,
  );

  const notify: HostPorts['notify'] = (method, params) => send({ jsonrpc: '2.0', method, params });
  return {
    request: (method, params) => send({ jsonrpc: '2.0', id: OWN_REQUEST, method, params }),
    notify,
    report: (report) => notify(REPORT, report),
    tellRelay: relay.port1.postMessage.bind(relay.port1),
    onAppMessage: (listener) => void listeners.push(listener),
  };
}
