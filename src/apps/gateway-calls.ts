import type { StoredCall } from '../mcp/types.js';
import type { SessionState } from '../session/state.js';
import type { Session } from '../session/types.js';
import { isRecord, sameJson } from '../transport/checks.js';
import { randomId } from '../transport/id.js';
import { APP_PREFIX, VIEW_PREFIX } from '../transport/saved.js';
import { hasSavedState, LOST_WITH_PAGE } from './calls.js';
import type { AppCallList } from './calls.js';
import type { StoredCalls } from './stored-calls.js';
import type { AppCall } from './types.js';

/** A write that the gateway has not answered by now is also kept in the browser. */
const BACKUP_MS = 250;
const CUT_OFF = { status: 'cancelled', reason: 'The turn ended while the tool ran.' } as const;

/** What a page saves of any App. `savedAt` decides between it and a copy that a browser kept. */
type StoredView = Pick<AppCall, 'toolCallId' | 'position' | 'viewState' | 'storage'> & {
  savedAt?: number;
};

export interface GatewayCallsHost {
  readonly calls: AppCallList;
  readonly browser: StoredCalls;
  /** Whether the gateway has refused the call's last write. */
  mark(callId: string, isUnsaved: boolean): void;
  /** Asks for the result of a call that an earlier page has left running. */
  rejoin(call: AppCall): void;
}

const isStoredCall = (value: unknown): value is StoredCall =>
  isRecord(value) &&
  isRecord(value.tool) &&
  isRecord(value.arguments) &&
  [value.server, value.resourceUri, value.status].every((field) => typeof field === 'string');

const stateOf = ({ viewState, storage }: Partial<StoredView>): Partial<StoredView> => ({
  viewState,
  storage,
});

/** The index of the entry that ends a turn, or the timeline's length while that turn runs. */
function endOfTurn({ timeline }: SessionState, turn: number): number {
  const index = timeline.findIndex(({ type }) => type === 'turn-end' && turn-- === 0);
  return index < 0 ? timeline.length : index;
}

/** The gateway knows only the turn of a call, and its tool call. */
function positionOf(state: SessionState, { turn = 0, toolCallId }: StoredCall): number {
  const end = endOfTurn(state, turn);
  const row = state.timeline.findLastIndex(
    (entry, index) => index < end && entry.type === 'tool' && entry.toolCallId === toolCallId,
  );
  return row < 0 ? end : row + 1;
}

/** One conversation's App calls, kept by its gateway. The browser stores only unconfirmed writes. */
export class GatewayCalls {
  readonly #session: Session;
  readonly #host: GatewayCallsHost;
  /** Each call as it was last saved or received, by its record's id. */
  readonly #known = new Map<string, AppCall>();
  readonly #backups = new Map<string, { timer?: ReturnType<typeof setTimeout> }>();
  readonly #stops: (() => void)[] = [];

  constructor(session: Session, host: GatewayCallsHost) {
    this.#session = session;
    this.#host = host;
  }

  /** Shows what the gateway has, uploads what only `inBrowser` has, and follows both from now on. */
  start(inBrowser: readonly AppCall[]): void {
    const { saved, client } = this.#session;
    const { calls, browser } = this.#host;
    const ids = [...saved.stored.keys()].flatMap((key) =>
      key.startsWith(APP_PREFIX) ? key.slice(APP_PREFIX.length) : [],
    );
    const [shown, others] = [
      ids.filter((id) => this.#find(id)),
      ids.filter((id) => !this.#find(id)),
    ];
    const startOf = ({ id }: AppCall): number => this.#record(id)?.startedAt ?? 0;
    const restored = others
      .flatMap((id) => this.#read(id) ?? [])
      .sort((a, b) => a.position - b.position || startOf(a) - startOf(b));
    for (const call of restored) this.#known.set(call.id, call);
    calls.restore(this.#withBrowserCopies(restored, inBrowser));
    for (const id of shown) this.#callChanged(id);
    for (const { id, byGateway } of restored) {
      const call = !byGateway && this.#record(id)?.status === 'running' && this.#find(id);
      if (call && call.status !== 'done') this.#host.rejoin(call);
    }

    let seen: SessionState['status'] | undefined;
    this.#stops.push(
      this.#session.subscribe(({ status }) => {
        const isNew = status !== seen;
        seen = status;
        if (isNew) this.#endCutOffCalls();
      }),
      saved.changes.add(({ key }) => {
        if (key.startsWith(APP_PREFIX)) this.#callChanged(key.slice(APP_PREFIX.length));
        else if (key.startsWith(VIEW_PREFIX)) this.#viewChanged(key.slice(VIEW_PREFIX.length));
      }),
      saved.answers.add((key) => this.#answered(key.slice(key.indexOf('/') + 1))),
      client.on('turn-end', () => this.#endCutOffCalls()),
    );
    const flush = (): void => saved.flush();
    globalThis.addEventListener?.('pagehide', flush);
    this.#stops.push(() => globalThis.removeEventListener?.('pagehide', flush));
    for (const call of this.#own) this.save(call);
    const taken = inBrowser.filter(({ id }) => !this.#backups.has(id));
    for (const { id } of taken) void browser.use((storage) => storage.remove(id));
  }

  save(call: AppCall): void {
    // A preview whose tool never ran has nothing to come back to.
    if (call.status === 'streaming' || call.isPreview) return;
    const { saved } = this.#session;
    const id = call.recordId ?? call.id;
    const before = this.#known.get(id);
    const differs = (...fields: (keyof AppCall)[]): boolean =>
      !before || fields.some((field) => before[field] !== call[field]);
    this.#known.set(id, call);
    if (!call.byGateway && differs('status', 'arguments')) {
      const { server, tool, resourceUri, status, arguments: input, result, reason } = call;
      const startedAt = this.#record(id)?.startedAt ?? Date.now();
      const stored = { server, tool, resourceUri, status, arguments: input, result, reason };
      saved.set(APP_PREFIX + id, { ...stored, startedAt } satisfies StoredCall);
    }
    if (differs('toolCallId', 'position', 'viewState', 'storage')) {
      const { toolCallId, position } = call;
      const savedAt = hasSavedState(call) || before ? Date.now() : undefined;
      saved.set(VIEW_PREFIX + id, { toolCallId, position, ...stateOf(call), savedAt });
    }
    if (this.#statesOf(id).length === 0) return;
    const backup = this.#backups.get(id) ?? {};
    backup.timer ??= setTimeout(() => this.#backUp(id), BACKUP_MS);
    this.#backups.set(id, backup);
  }

  /** What the gateway has not confirmed stays in the browser, for the next time that it opens. */
  close(): void {
    for (const stop of this.#stops.splice(0)) stop();
    for (const [id, { timer }] of this.#backups) if (timer) this.#backUp(id);
  }

  get #own(): AppCall[] {
    return this.#host.calls.all.filter(({ sessionId }) => sessionId === this.#session.id);
  }

  #find(id: string): AppCall | undefined {
    return this.#own.findLast((call) => (call.recordId ?? call.id) === id);
  }

  #record(id: string): StoredCall | undefined {
    const value = this.#session.saved.stored.get(APP_PREFIX + id);
    return isStoredCall(value) ? value : undefined;
  }

  #view(id: string): Partial<StoredView> {
    const value = this.#session.saved.stored.get(VIEW_PREFIX + id);
    return isRecord(value) ? value : {};
  }

  #read(id: string): AppCall | undefined {
    const record = this.#record(id);
    if (!record) return undefined;
    const { server, tool, resourceUri, status, arguments: input, result, reason, turn } = record;
    const state = this.#session.getSnapshot();
    const view = this.#view(id);
    const byGateway = turn !== undefined;
    const isOver = !byGateway || endOfTurn(state, turn) < state.timeline.length;
    return {
      ...{ id, sessionId: state.id, server, tool, resourceUri, arguments: input },
      ...{ status, result, reason, byGateway, ...stateOf(view) },
      ...(status === 'running' && isOver && (byGateway ? CUT_OFF : LOST_WITH_PAGE)),
      toolCallId: record.toolCallId ?? view.toolCallId,
      position: view.position ?? positionOf(state, record),
    };
  }

  /** A page of the first release kept calls under ids of its own, also those that a gateway recorded. */
  #withBrowserCopies(restored: AppCall[], inBrowser: readonly AppCall[]): AppCall[] {
    const all = [...restored];
    const free = new Set(restored.filter(({ byGateway }) => byGateway));
    for (const { savedAt = 0, ...copy } of inBrowser as (AppCall & StoredView)[]) {
      const isTwin = (call: AppCall): boolean =>
        call.server === copy.server &&
        call.tool.name === copy.tool.name &&
        (call.toolCallId ?? copy.toolCallId) === (copy.toolCallId ?? call.toolCallId) &&
        sameJson(call.arguments, copy.arguments);
      const twin =
        all.find(({ id }) => id === copy.id) ?? (savedAt ? null : [...free].find(isTwin));
      if (!twin) {
        // The gateway has no record of it, so this page's is the only one.
        all.push({ ...copy, byGateway: false });
        continue;
      }
      free.delete(twin);
      const isNewer = savedAt > (this.#view(twin.id).savedAt ?? 0) || !hasSavedState(twin);
      const { status, result, reason } = !twin.byGateway && copy.status === 'done' ? copy : twin;
      all[all.indexOf(twin)] = { ...twin, status, result, reason, ...(isNewer && stateOf(copy)) };
    }
    return all.sort((a, b) => a.position - b.position);
  }

  #callChanged(id: string): void {
    const stored = this.#read(id);
    if (!stored) return;
    const isItsPreview = (call: AppCall): boolean =>
      call.isPreview === true && call.toolCallId === stored.toolCallId;
    const shown = this.#find(id) ?? this.#own.findLast(isItsPreview);
    // Only the page that runs a call knows that it is still running.
    if (
      shown?.status === 'running' &&
      !stored.byGateway &&
      this.#record(id)?.status === 'running'
    ) {
      return;
    }
    const { status, result, reason, byGateway, arguments: input } = stored;
    // An App that has its outcome does not get it again.
    const isSettled = shown?.status === 'done' && !shown.isPreview;
    const call: AppCall = shown
      ? {
          ...shown,
          ...{ recordId: id, byGateway, isPreview: false },
          ...(!isSettled && { status, result, reason, arguments: input }),
          toolCallId: shown.toolCallId ?? stored.toolCallId,
        }
      : stored;
    this.#known.set(id, shown?.isPreview ? stored : call);
    this.#host.calls.put(call);
  }

  /** An App reads its state only as it starts, so one that was edited elsewhere gets a new view. */
  #viewChanged(id: string): void {
    const shown = this.#find(id);
    const state = stateOf(this.#view(id));
    if (!shown || sameJson(stateOf(shown), state)) return;
    const call = { ...shown, ...state, id: randomId(), recordId: id, restored: true };
    this.#known.set(id, call);
    this.#host.calls.replace(shown.id, call);
  }

  /** A gateway that was killed leaves its calls running in the record, or has no record of them. */
  #endCutOffCalls(): void {
    const { status: now } = this.#session.getSnapshot();
    // While it catches up, the record of a call that did end may be yet to come.
    if (now !== 'ready' && now !== 'running') return;
    for (const { id, recordId = id, status, byGateway } of this.#own) {
      if (status !== 'running' || !byGateway) continue;
      const stored = this.#read(recordId);
      if (stored ? stored.status !== 'running' : now === 'ready')
        this.#host.calls.change(id, CUT_OFF);
    }
  }

  #statesOf(id: string): string[] {
    return [APP_PREFIX, VIEW_PREFIX].flatMap((to) => this.#session.saved.stateOf(to + id) ?? []);
  }

  #answered(id: string): void {
    const backup = this.#backups.get(id);
    if (!backup) return;
    const states = this.#statesOf(id);
    this.#host.mark(this.#known.get(id)!.id, states.includes('refused'));
    if (states.length > 0) return;
    clearTimeout(backup.timer);
    this.#backups.delete(id);
    void this.#host.browser.use((storage) => storage.remove(id));
  }

  #backUp(id: string): void {
    const backup = this.#backups.get(id)!;
    clearTimeout(backup.timer);
    backup.timer = undefined;
    const copy = { ...this.#known.get(id)!, id, recordId: undefined, savedAt: Date.now() };
    // Where the browser refuses it too, the page still holds it until the gateway is back.
    void this.#host.browser.use((storage) => storage.save(this.#session.id, copy));
  }
}
