/** What passes between the page, the relay frame and the bootstrap inside the App's frame. */

/** Raised when an older copy of `sandbox.html`, which a site may still serve, can no longer run Apps. */
export const VERSION = 1;

/** The name of the `<meta>` by which a copy of `sandbox.html` lists the pages that may use its origin. */
export const EMBEDDERS_META = 'acp-elements-embedders';

/** The `sandbox` attribute of both frames. */
export function sandboxFlags(allowed: { sameOrigin?: boolean; dialogs?: boolean }): string {
  const sameOrigin = allowed.sameOrigin ? ' allow-same-origin' : '';
  return `allow-scripts allow-forms${sameOrigin}${allowed.dialogs ? ' allow-modals' : ''}`;
}

/** Relay to page, on its window, as soon as the relay's script runs. */
export const ALIVE = 'acp-elements-sandbox-alive';

/** Page to relay, on its window, with the port for everything below. */
export interface Hello {
  type: 'acp-elements-sandbox';
  version: number;
}

export type ToRelay =
  /** Comes once, with the App's port. */
  | { type: 'load'; html: string; csp: string; allow: string; title: string; dialogs?: boolean }
  | { type: 'scheme'; scheme: string }
  /** Comes with a port for the answer, a boolean. */
  | { type: 'gesture?' };

export type Refusal = 'version' | 'origin' | 'trusted-types';

export type FromRelay =
  | { type: 'ready' }
  | { type: 'refused'; reason: Refusal }
  /** The App's document has gone, by a reload or a navigation. */
  | { type: 'left' }
  | { type: 'escape' };

/** Bootstrap to relay, on a port that the App cannot reach. */
export type FromBootstrap = 'input' | 'escape' | 'left';
