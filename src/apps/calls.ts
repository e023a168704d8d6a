import type { AppCall } from './types.js';

export const LOST_WITH_PAGE = {
  status: 'cancelled',
  reason: 'The page was left while the tool ran.',
} as const;

/** The list of App calls. Each change replaces the list and the changed call, and no other. */
export class AppCallList {
  all: readonly AppCall[] = [];
  readonly #changed: (call?: AppCall) => void;

  /** `changed` gets the call that is new or different, if that is worth storing. */
  constructor(changed: (call?: AppCall) => void) {
    this.#changed = changed;
  }

  get(id: string): AppCall | undefined {
    return this.all.findLast((call) => call.id === id);
  }

  put(call: AppCall): void {
    const index = this.all.findLastIndex(({ id }) => id === call.id);
    this.all = index < 0 ? [...this.all, call] : this.all.with(index, call);
    this.#changed(call.status === 'streaming' ? undefined : call);
  }

  change(id: string, changes: Partial<AppCall>): void {
    const call = this.get(id);
    if (call) this.put({ ...call, ...changes });
  }

  /** Puts a call with a new id in the place of another, so that its App starts again. */
  replace(id: string, call: AppCall): void {
    this.all = this.all.map((other) => (other.id === id ? call : other));
    this.#changed();
  }

  /** Adds stored calls before the others. One that a page was running lost its result with that page. */
  restore(stored: readonly AppCall[]): void {
    const isLost = (call: AppCall): boolean => call.status === 'running' && !call.byGateway;
    const missing = stored
      .filter(({ id }) => !this.get(id))
      .map((call) => ({ ...call, ...(isLost(call) && LOST_WITH_PAGE), restored: true }));
    if (missing.length === 0) return;
    this.all = [...missing, ...this.all];
    this.#changed();
  }

  remove(select: (call: AppCall) => boolean): void {
    if (!this.all.some(select)) return;
    this.all = this.all.filter((call) => !select(call));
    this.#changed();
  }
}

/** Whether the App has saved anything that it gets back when it starts again. */
export const hasSavedState = ({ viewState, storage = {} }: AppCall): boolean =>
  viewState != null || Object.keys(storage).length > 0;
