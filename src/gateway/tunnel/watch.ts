import { setTimeout as delay } from 'node:timers/promises';
import * as mcp from '../../mcp/protocol.js';
import type { Json, List } from '../../mcp/protocol.js';
import { Backoff } from '../../transport/backoff.js';
import type { McpCallContext, McpOutcome } from '../../transport/mcp.js';

const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 5000;

/** Sends `subscriptions/listen` to the page. */
export type Listen = (params: Json, context: McpCallContext) => Promise<McpOutcome>;

interface WatchHooks {
  /** `missed` is true if there has been a time with no subscription. */
  acknowledged(missed: boolean): void;
  notified(method: string, params: Json): void;
}

/**
 * Keeps one subscription open at the page until `signal` aborts, although it ends whenever the page
 * goes. Resolves with the error if the page refuses it.
 */
async function watch(
  listen: Listen,
  notifications: Json,
  hooks: WatchHooks,
  signal: AbortSignal,
): Promise<mcp.RpcError | undefined> {
  const envelope = { [mcp.VERSION_KEY]: mcp.MODERN_VERSION, [mcp.CAPABILITIES_KEY]: {} };
  const params = { notifications, _meta: envelope };
  let missed = false;
  const backoff = new Backoff(FIRST_RETRY_MS, LAST_RETRY_MS);

  const notify: McpCallContext['notify'] = (method, given) => {
    if (method !== mcp.ACKNOWLEDGED) return hooks.notified(method, mcp.asJson(given));
    hooks.acknowledged(missed);
    // The gateway may send the same request on to the next page, which acknowledges it again.
    missed = true;
  };

  while (!signal.aborted) {
    backoff.connected();
    const attempt = new AbortController();
    const abort = (): void => attempt.abort();
    signal.addEventListener('abort', abort);
    const outcome = await listen(params, { signal: attempt.signal, notify });
    signal.removeEventListener('abort', abort);
    if (
      'error' in outcome &&
      [mcp.METHOD_NOT_FOUND, mcp.INVALID_PARAMS].includes(outcome.error.code)
    ) {
      return mcp.RpcError.from(outcome.error);
    }
    missed = true;
    await delay(backoff.next(), undefined, { ref: false });
  }
  return undefined;
}

/** A page that has come back may offer anything, so every list is then reported as changed. */
export function watchLists(
  listen: Listen,
  changed: (list: List) => void,
  signal: AbortSignal,
): void {
  const hooks: WatchHooks = {
    acknowledged: (missed) => missed && mcp.LISTS.forEach(changed),
    notified(method) {
      const list = mcp.changedList(method);
      if (list) changed(list);
    },
  };
  void watch(listen, mcp.toFilter(mcp.LISTS), hooks, signal);
}

/** Resolves once the subscription stands. Each gap in it is reported as an update of all `uris`. */
export function watchResources(
  listen: Listen,
  uris: readonly string[],
  updated: (uri: string) => void,
  signal: AbortSignal,
): Promise<void> {
  return new Promise((resolve, reject) => {
    const hooks: WatchHooks = {
      acknowledged: (missed) => resolve(missed ? uris.forEach((uri) => updated(uri)) : undefined),
      notified: (method, { uri }) => method === mcp.UPDATED && updated(String(uri)),
    };
    void watch(listen, { resourceSubscriptions: uris }, hooks, signal).then((refusal) =>
      refusal ? reject(refusal) : resolve(),
    );
  });
}
