import { AcpDevtools } from './acp-devtools/acp-devtools.js';
import { AcpTranscript } from './acp-transcript/acp-transcript.js';
import { AcpComposer } from './acp-composer/acp-composer.js';
import { AcpRequests } from './acp-requests/acp-requests.js';
import { AcpHistory } from './acp-history/acp-history.js';
import { AcpPlan } from './acp-plan/acp-plan.js';
import { AcpChanges } from './acp-changes/acp-changes.js';
import { AcpOptions } from './acp-options/acp-options.js';
import { AcpSession } from './acp-session/acp-session.js';
import { McpAppView } from './mcp-app-view/mcp-app-view.js';
import { define } from './shared/tags.js';

const ELEMENTS = {
  'mcp-app-view': McpAppView,
  'acp-session': AcpSession,
  'acp-transcript': AcpTranscript,
  'acp-composer': AcpComposer,
  'acp-requests': AcpRequests,
  'acp-history': AcpHistory,
  'acp-plan': AcpPlan,
  'acp-changes': AcpChanges,
  'acp-options': AcpOptions,
  'acp-devtools': AcpDevtools,
};

/** Other tags for the elements, by their usual tag. */
export type TagNames = Partial<
  Record<
    | 'acp-session'
    | 'acp-transcript'
    | 'acp-composer'
    | 'acp-requests'
    | 'acp-history'
    | 'acp-plan'
    | 'acp-changes'
    | 'acp-options'
    | 'mcp-app-view'
    | 'acp-devtools',
    string
  >
>;

/**
 * Defines the elements, each under the tag that `names` gives it or else its usual one. A tag that
 * is taken is left alone, so calling this again is harmless. Outside a browser it does nothing.
 *
 * @example defineElements({ 'mcp-app-view': 'my-app-view' })
 */
export function defineElements(names: TagNames = {}): void {
  if (typeof window === 'undefined') return;
  for (const tag of Object.keys(names)) {
    if (tag in ELEMENTS) continue;
    const known = Object.keys(ELEMENTS).join(', ');
    throw new TypeError(`There is no element "${tag}" to rename. Use one of: ${known}.`);
  }
  for (const [tag, element] of Object.entries(ELEMENTS)) {
    define(element, names[tag as keyof TagNames] ?? tag);
  }
}

declare global {
  interface HTMLElementTagNameMap {
    'acp-session': AcpSession;
    'mcp-app-view': McpAppView;
    'acp-transcript': AcpTranscript;
    'acp-composer': AcpComposer;
    'acp-requests': AcpRequests;
    'acp-history': AcpHistory;
    'acp-plan': AcpPlan;
    'acp-changes': AcpChanges;
    'acp-options': AcpOptions;
    'acp-devtools': AcpDevtools;
  }
}
