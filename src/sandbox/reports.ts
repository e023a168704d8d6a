/** What the bootstrap is told about its App, and what it tells the view. */

export interface BootstrapSetup {
  /** The App's `localStorage`. */
  storage: Readonly<Record<string, string>>;
  /** The most that its keys and values may add up to. */
  storageBytes: number;
  /** The frame may open the browser's own dialogs. */
  dialogs: boolean;
  /** An adapter makes the handshake, so the App cannot be expected to report its height. */
  adapted: boolean;
}

/** A notification on the App's own port, with a {@link Report}. An App can forge one, about itself. */
export const REPORT = 'acp-elements/report';

export type Report =
  /** The document has content, no script has failed, and no handshake has begun. */
  | { type: 'static' }
  /** A null value removes its key. */
  | { type: 'storage'; changes: [key: string, value: string | null][] }
  | { type: 'storage-full' }
  /** The App has called `alert`, `confirm` or `prompt`, and no dialog has opened. */
  | { type: 'alert' | 'question'; text: string }
  /** An uncaught error, or a request that failed or was blocked. */
  | { type: 'fault'; text: string };

/** How much an item counts towards {@link BootstrapSetup.storageBytes}. */
export const itemSize = (key: string, value: string | null | undefined): number =>
  value == null ? 0 : key.length + value.length;
