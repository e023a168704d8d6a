import { isOnlyAnnounced } from '../../../apps/announced.js';
import type { AppCall } from '../../../apps/types.js';
import { division, type Row, type Rows } from '../rows.js';

/** A running App stays where it is if its new place is at most this many rows away. */
const NEAR_ROWS = 12;

type View = HTMLElement & { teardown?(): Promise<void> };

interface Place {
  readonly holder: HTMLElement;
  readonly view: View;
  /** The row that it belongs after; none for the very top. */
  row?: Row;
  /** The position of the row that it really follows. */
  position: number;
}

/** Puts each App's view after its tool call, and moves it as little as it can: a moved frame reloads. */
export class AppPlaces {
  readonly #rows: Rows;
  readonly #create: (call: AppCall) => HTMLElement;
  readonly #places = new Map<string, Place>();
  /** Some agents use a tool call's id again in a later turn. */
  readonly #tools = new Map<string, Row[]>();
  #calls: readonly AppCall[] = [];
  #isStale = false;

  constructor(rows: Rows, create: (call: AppCall) => HTMLElement) {
    this.#rows = rows;
    this.#create = create;
    for (const row of rows) this.added(row);
  }

  added(row: Row): void {
    this.#isStale = true;
    if (row.entry.type !== 'tool') return;
    const { toolCallId } = row.entry;
    const rows = this.#tools.get(toolCallId);
    if (rows) rows.push(row);
    else this.#tools.set(toolCallId, [row]);
  }

  update(calls: readonly AppCall[]): void {
    if (calls === this.#calls && !this.#isStale) return;
    this.#calls = calls;
    this.#isStale = false;
    const gone = new Set(this.#places.keys());
    for (const call of calls) {
      gone.delete(call.id);
      this.#put(call);
      this.#places.get(call.id)!.holder.toggleAttribute('data-announced', isOnlyAnnounced(call));
    }
    for (const id of gone) void this.#remove(id);
  }

  /** Resolves once every App has had its chance to save. */
  async clear(): Promise<void> {
    await Promise.all([...this.#places.keys()].map((id) => this.#remove(id)));
  }

  #rowOf({ toolCallId, position }: AppCall): Row | undefined {
    const { list } = this.#rows;
    const rows = toolCallId === undefined ? undefined : this.#tools.get(toolCallId);
    const distance = (row: Row): number => Math.abs(row.position + 0.5 - position);
    return (
      rows?.reduce((best, row) => (distance(row) < distance(best) ? row : best)) ??
      list[Math.min(position, list.length) - 1]
    );
  }

  #put(call: AppCall): void {
    const row = this.#rowOf(call);
    const position = row?.position ?? -1;
    let place = this.#places.get(call.id);
    if (place && place.row === row) return;
    if (!place) {
      place = { holder: division('t-app'), view: this.#create(call), position };
      place.holder.part.add('app');
      place.holder.append(place.view);
      this.#places.set(call.id, place);
    }
    place.row = row;

    const { holder, view } = place;
    const hasStarted = holder.isConnected && view.getAttribute('status') !== 'idle';
    if (hasStarted && Math.abs(position - place.position) <= NEAR_ROWS) {
      // The tool call came just after its App: the row can move in the frame's stead.
      if (row?.entry.type === 'tool' && holder.nextSibling === row.element)
        holder.before(row.element);
      return;
    }
    place.position = position;
    const parent = row?.element.parentElement ?? this.#rows.element;
    let next = row ? row.element.nextElementSibling : parent.firstElementChild;
    while (next?.className === holder.className) next = next.nextElementSibling;
    parent.insertBefore(holder, next);
  }

  async #remove(id: string): Promise<void> {
    const { holder, view } = this.#places.get(id)!;
    this.#places.delete(id);
    holder.hidden = true;
    try {
      await view.teardown?.();
    } finally {
      holder.remove();
    }
  }
}
