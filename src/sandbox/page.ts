/**
 * The relay: the outer of an App's two frames, inline or as `sandbox.html`. It puts the App's CSP
 * on itself, so the App inherits it and cannot navigate out of it, and its HTML is never parsed here.
 */
import {
  ALIVE,
  EMBEDDERS_META,
  sandboxFlags,
  VERSION,
  type FromBootstrap,
  type FromRelay,
  type Hello,
  type Refusal,
  type ToRelay,
} from './messages.js';
import { setSrcdoc } from './trusted-types.js';

const GESTURE_MS = 5000;

const hasOrigin = self.origin !== 'null';
const frame = document.createElement('iframe');
let lastInput = -Infinity;

/** Without this, any site could frame the page and run its own HTML with this origin. */
function refusal(hello: Hello, embedder: string): Refusal | undefined {
  if (hello.version !== VERSION) return 'version';
  if (!hasOrigin) return undefined;
  const listed = document.querySelector<HTMLMetaElement>(`meta[name="${EMBEDDERS_META}"]`);
  const allowed = listed?.content.split(/\s+/).includes(embedder) && embedder !== self.origin;
  return allowed ? undefined : 'origin';
}

/**
 * The browser activates this frame only for input inside it, which the App cannot fake. The
 * bootstrap's report narrows that to real clicks and keys. An App that shares this frame's origin
 * could rewrite the answer, so the page does not ask then.
 */
function justActed(): boolean {
  return navigator.userActivation?.isActive === true && performance.now() - lastInput < GESTURE_MS;
}

/** Only the first script in the App's frame, which is our bootstrap, is given the App's port. */
function awaitBootstrap(appPort: MessagePort, tell: (message: FromRelay) => void): void {
  addEventListener('message', function greeted({ source, ports: [reports, delivery] }) {
    if (source !== frame.contentWindow || !reports || !delivery) return;
    removeEventListener('message', greeted);
    reports.onmessage = ({ data }: MessageEvent<FromBootstrap>) => {
      if (data === 'input') lastInput = performance.now();
      else tell({ type: data });
    };
    delivery.postMessage(null, [appPort]);
  });
}

function load({ html, csp, allow, title, dialogs }: Extract<ToRelay, { type: 'load' }>): void {
  document.head.append(
    // The App inherits this base in place of the page's address.
    Object.assign(document.createElement('base'), { href: 'about:srcdoc' }),
    Object.assign(document.createElement('meta'), {
      httpEquiv: 'Content-Security-Policy',
      content: csp,
    }),
  );
  frame.setAttribute('sandbox', sandboxFlags({ sameOrigin: hasOrigin, dialogs }));
  Object.assign(frame, { allow, title });
  frame.style.cssText = 'position:fixed;inset:0;width:100%;height:100%;border:0';
  setSrcdoc(frame, html);
  document.body.append(frame);
}

function serve(page: MessagePort, tell: (message: FromRelay) => void): void {
  page.onmessage = ({ data, ports: [port] }: MessageEvent<ToRelay>) => {
    if (data.type === 'scheme') document.documentElement.style.colorScheme = data.scheme;
    else if (data.type === 'gesture?') port?.postMessage(justActed());
    else if (port && !frame.isConnected) {
      try {
        load(data);
        awaitBootstrap(port, tell);
      } catch {
        tell({ type: 'refused', reason: 'trusted-types' });
      }
    }
  };
  tell({ type: 'ready' });
}

addEventListener('message', function greeted(event: MessageEvent<Hello | undefined>) {
  const { source, origin, data, ports } = event;
  const [page] = ports;
  if (source !== parent || data?.type !== 'acp-elements-sandbox' || !page) return;
  removeEventListener('message', greeted);
  const tell = (message: FromRelay): void => page.postMessage(message);
  const reason = refusal(data, origin);
  if (reason) tell({ type: 'refused', reason });
  else serve(page, tell);
});
parent.postMessage(ALIVE, '*');
