import { setTimeout as delay } from 'node:timers/promises';
import * as mcp from '../../mcp/protocol.js';
import type { Json, List } from '../../mcp/protocol.js';
import { Backoff } from '../../transport/backoff.js';
import type { McpCallContext, McpOutcome } from '../../transport/mcp.js';

const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 5000;

/**
 * Keeps one subscription to a server's list changes open at the page until `signal` aborts. It ends
 * whenever the page goes, and a page that has come back may offer anything, so every list is then
 * reported as changed.
 */
export async function watchLists(
  listen: (params: Json, context: McpCallContext) => Promise<McpOutcome>,
  changed: (list: List) => void,
  signal: AbortSignal,
): Promise<void> {
  const envelope = { [mcp.VERSION_KEY]: mcp.MODERN_VERSION, [mcp.CAPABILITIES_KEY]: {} };
  const params = { notifications: mcp.toFilter(mcp.LISTS), _meta: envelope };
  let missed = false;
  const backoff = new Backoff(FIRST_RETRY_MS, LAST_RETRY_MS);

  function notify(method: string): void {
    const list = mcp.changedList(method);
    if (list) changed(list);
    if (method !== mcp.ACKNOWLEDGED) return;
    if (missed) mcp.LISTS.forEach(changed);
    // The gateway may send the same request on to the next page, which acknowledges it again.
    missed = true;
  }

  while (!signal.aborted) {
    backoff.connected();
    const attempt = new AbortController();
    const abort = (): void => attempt.abort();
    signal.addEventListener('abort', abort);
    const outcome = await listen(params, { signal: attempt.signal, notify });
    signal.removeEventListener('abort', abort);
    if ('error' in outcome && outcome.error.code === mcp.METHOD_NOT_FOUND) return;
    missed = true;
    await delay(backoff.next(), undefined, { ref: false });
  }
}
