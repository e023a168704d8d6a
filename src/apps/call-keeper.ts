import type { Sidecar } from '../mcp/types.js';
import type { Client, Session } from '../session/types.js';
import { APP_PREFIX } from '../transport/saved.js';
import type { WritableStore } from '../transport/store.js';
import { LOST_WITH_PAGE, type AppCallList } from './calls.js';
import type { GatewayCalls } from './gateway-calls.js';
import { StoredCalls } from './stored-calls.js';
import type { AppCall, AppHostState } from './types.js';

interface Kept {
  gateway?: GatewayCalls;
  stop?(): void;
}

/** Stores App calls and brings them back: through their session's gateway, or else in the browser. */
export class CallKeeper {
  readonly #calls: AppCallList;
  readonly #store: WritableStore<AppHostState>;
  readonly #client: Client | undefined;
  readonly #browser: StoredCalls;
  readonly #launch: Sidecar['launch'];
  readonly #open = new Map<Session, Kept>();

  constructor(
    calls: AppCallList,
    store: WritableStore<AppHostState>,
    scope: () => string | undefined,
    client: Client | undefined,
    launch: Sidecar['launch'],
  ) {
    this.#launch = launch;
    this.#calls = calls;
    this.#store = store;
    this.#client = client;
    this.#browser = new StoredCalls(scope, client);
  }

  /** Brings a session's calls back, once. */
  open(session: Session, hasServers: boolean): void {
    if (this.#open.has(session)) return;
    const hasApps = [...session.saved.stored.keys()].some((key) => key.startsWith(APP_PREFIX));
    // With no App to show, a text chat need not load the storage code.
    if (!hasServers && !hasApps) return;
    const kept: Kept = {};
    this.#open.set(session, kept);
    this.#restore(session, kept).catch(() => {
      // The code did not load. The next change of the client tries again.
      if (this.#open.get(session) === kept) this.#open.delete(session);
    });
  }

  leave(session: Session): void {
    const kept = this.#open.get(session);
    this.#open.delete(session);
    kept?.gateway?.close();
    kept?.stop?.();
  }

  save(call: AppCall): void {
    const { sessionId } = call;
    if (!sessionId) return;
    const session = this.#client?.getSnapshot().sessions.find(({ id }) => id === sessionId);
    if (session?.saved.enabled) this.#open.get(session)?.gateway?.save(call);
    else this.keepInBrowser(sessionId, call);
  }

  keepInBrowser(key: string, call: AppCall): void {
    void this.#browser.use((storage) =>
      storage.save(key, call).then(
        () => this.#mark(call.id, false),
        () => this.#mark(call.id, true),
      ),
    );
  }

  async recall(key: string): Promise<AppCall | undefined> {
    return (await this.#browser.use((storage) => storage.load(key)))?.at(-1);
  }

  forget(sessionId: string): void {
    void this.#browser.use((storage) => storage.forget(sessionId));
  }

  close(): void {
    for (const session of this.#open.keys()) this.leave(session);
    this.#browser.close();
  }

  async #restore(session: Session, kept: Kept): Promise<void> {
    const loaded = session.getSnapshot();
    const [inBrowser = [], { GatewayCalls }, { watchMissing }] = await Promise.all([
      this.#browser.load(session),
      import('./gateway-calls.js'),
      import('./missing.js'),
    ]);
    if (this.#open.get(session) !== kept) return;
    if (session.saved.enabled) {
      kept.gateway = new GatewayCalls(session, {
        calls: this.#calls,
        browser: this.#browser,
        mark: (id, isUnsaved) => this.#mark(id, isUnsaved),
        rejoin: (call) => this.#rejoin(call),
      });
      kept.gateway.start(inBrowser);
    } else this.#calls.restore(inBrowser);
    kept.stop = watchMissing(loaded, this.#store);
  }

  /** A call from the launcher to one of the gateway's servers goes on there through a reload. */
  #rejoin({ id, server, tool, arguments: input }: AppCall): void {
    if (!this.#client?.getSnapshot().gateway?.servers.includes(server)) return;
    this.#calls.change(id, { status: 'running', reason: undefined });
    this.#launch({ id, server, tool: tool.name, arguments: input, rejoin: true }).catch(() =>
      this.#calls.change(id, LOST_WITH_PAGE),
    );
  }

  #mark(callId: string, isUnsaved: boolean): void {
    const { unsaved } = this.#store.getSnapshot();
    if (unsaved.includes(callId) === isUnsaved) return;
    const others = unsaved.filter((id) => id !== callId);
    this.#store.patch({ unsaved: isUnsaved ? [...others, callId] : others });
  }
}
