import bootstrap from './bootstrap/main.ts?inline';
import { allowAttribute, contentSecurityPolicy, type AppPermission, type Grant } from './grant.js';
import {
  ALIVE,
  sandboxFlags,
  VERSION,
  type FromRelay,
  type Hello,
  type Refusal,
  type ToRelay,
} from './messages.js';
import relay from './page.ts?inline';
import type { BootstrapSetup } from './reports.js';
import { scriptWithSetup } from './setup.js';
import { setSrcdoc } from './trusted-types.js';

/** The relay says that it is alive before its frame has loaded, so this is only a margin. */
const SILENCE_MS = 1500;

export type FrameEvent =
  | { type: 'ready' | 'escape' }
  /** The App's document has gone, and this frame is of no more use. */
  | { type: 'left' }
  /** No script runs in the frame, most likely because of a CSP. `ready` may still follow. */
  | { type: 'silent' }
  | { type: 'refused'; reason: Refusal };

export interface FrameOptions {
  /** A copy of `sandbox.html`. Without it the relay is inline. */
  url?: string;
  /** Keeps the origin of `url` in place of an opaque one. */
  dedicatedOrigin?: boolean;
  /** Lets the App open the browser's own dialogs. */
  dialogs?: boolean;
  /** The most that the App may be granted. The frame starts before the App's own list is known. */
  permissions: readonly AppPermission[];
}

/** The page's side of the two frames around one App. It starts when `element` joins the document. */
export class SandboxFrame {
  readonly element: HTMLIFrameElement = document.createElement('iframe');
  readonly options: FrameOptions;
  /** What has happened before anyone listens. */
  readonly #early: FrameEvent[] = [];
  #emit = (event: FrameEvent): void => void this.#early.push(event);
  /** Messages wait in it until the relay has the other end. */
  readonly #channel = new MessageChannel();
  readonly #listening = new AbortController();
  #hasLoaded = false;
  #closed = false;
  #silence?: ReturnType<typeof setTimeout>;

  constructor(options: FrameOptions) {
    this.options = options;
    const { url, dedicatedOrigin, dialogs, permissions } = options;
    const frame = this.element;
    frame.setAttribute('sandbox', sandboxFlags({ sameOrigin: !!url && dedicatedOrigin, dialogs }));
    Object.assign(frame, {
      allow: allowAttribute(permissions, { players: dedicatedOrigin }),
      referrerPolicy: 'no-referrer',
    });
    frame.onload = () => this.#loaded();
    this.#channel.port1.onmessage = ({ data }: MessageEvent<FromRelay>) => this.#emit(data);
    addEventListener(
      'message',
      ({ source, data }) => source === frame.contentWindow && data === ALIVE && this.#stopWaiting(),
      { signal: this.#listening.signal },
    );
    try {
      if (url) frame.src = url;
      else setSrcdoc(frame, `<body><script>${relay}</script>`);
    } catch {
      this.#emit({ type: 'refused', reason: 'trusted-types' });
    }
  }

  /** It is in the page and has reported no failure, so it can still be given an App. */
  get isFresh(): boolean {
    return this.element.isConnected && this.#early.every(({ type }) => type === 'ready');
  }

  /** `listener` also gets the earlier events, in a microtask. */
  listen(listener: (event: FrameEvent) => void): void {
    queueMicrotask(() => {
      this.#emit = (event) => void (this.#closed || listener(event));
      this.#early.splice(0).forEach(this.#emit);
    });
  }

  /** Puts the frame first in `parent`. One that runs elsewhere in the page goes on running. */
  mount(parent: Element): void {
    const frame = this.element;
    if (frame.parentNode === parent) return;
    const isMovable = frame.isConnected && frame.ownerDocument === parent.ownerDocument;
    if (isMovable) parent.moveBefore(frame, parent.firstChild);
    else parent.prepend(frame);
  }

  /** Runs the App, with `port` behind its `window.parent`. */
  load(
    html: string,
    grant: Grant,
    setup: Omit<BootstrapSetup, 'dialogs'>,
    port: MessagePort,
  ): void {
    const { dedicatedOrigin, dialogs = false } = this.options;
    const players = dedicatedOrigin && grant.csp.frameDomains.length > 0;
    this.#post(
      {
        type: 'load',
        html: `<!doctype html>${scriptWithSetup(bootstrap, { ...setup, dialogs })}${html}`,
        csp: contentSecurityPolicy(grant),
        allow: allowAttribute(grant.permissions, { players }),
        title: this.element.title,
        dialogs,
      },
      port,
    );
  }

  /** A frame whose scheme differs from its parent's is given an opaque background. */
  setScheme(scheme: string): void {
    this.element.style.colorScheme = scheme;
    this.#post({ type: 'scheme', scheme });
  }

  /** Whether the user has clicked or typed in this App within the last few seconds. */
  justActed(): Promise<boolean> {
    if (this.options.dedicatedOrigin || this.#closed) return Promise.resolve(false);
    const { port1, port2 } = new MessageChannel();
    return new Promise((resolve) => {
      port1.onmessage = ({ data }) => {
        port1.close();
        resolve(data === true);
      };
      this.#post({ type: 'gesture?' }, port2);
    });
  }

  close(): void {
    this.#closed = true;
    this.#stopWaiting();
    this.#channel.port1.onmessage = this.element.onload = null;
    this.#channel.port1.close();
    this.element.remove();
  }

  #post(message: ToRelay, ...ports: MessagePort[]): void {
    this.#channel.port1.postMessage(message, ports);
  }

  #stopWaiting(): void {
    this.#listening.abort();
    clearTimeout(this.#silence);
  }

  #loaded(): void {
    // A second load means that the frame was moved or reloaded.
    if (this.#hasLoaded) return this.#emit({ type: 'left' });
    this.#hasLoaded = true;
    const hello: Hello = { type: 'acp-elements-sandbox', version: VERSION };
    this.element.contentWindow?.postMessage(hello, '*', [this.#channel.port2]);
    if (this.#listening.signal.aborted) return;
    this.#silence = setTimeout(() => this.#emit({ type: 'silent' }), SILENCE_MS);
  }
}
