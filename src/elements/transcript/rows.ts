import type { Entry } from '../../session/state.js';

/** Rows in a group, and groups in a section. */
const FAN = 16;

export interface Row {
  readonly element: HTMLElement;
  /** The index of its entry in the conversation's own timeline; inside a subagent, the subagent's. */
  readonly position: number;
  readonly isNested: boolean;
  entry: Entry;
  /** A subagent's own rows. */
  nested?: Rows;
  /** Where a tool call is offered to the page's renderer. */
  slot?: HTMLSlotElement;
}

export function division(className: string): HTMLElement {
  return Object.assign(document.createElement('div'), { className });
}

/**
 * An element for each entry of a timeline, in two levels of groups that the browser can skip.
 * An element's group follows from its index, so nothing is ever moved.
 */
export class Rows {
  readonly element = division('t-rows');
  readonly list: Row[] = [];
  readonly #changed: (row: Row, before?: Entry) => void;
  readonly #position?: number;
  #timeline: readonly Entry[] = [];
  #section?: HTMLElement;
  #group?: HTMLElement;

  /** `changed` is called for each new or replaced entry, and draws it when it likes. */
  constructor(changed: (row: Row, before?: Entry) => void, position?: number) {
    this.#changed = changed;
    this.#position = position;
  }

  update(timeline: readonly Entry[]): void {
    const previous = this.#timeline;
    if (timeline === previous) return;
    this.#timeline = timeline;
    for (let index = 0; index < timeline.length; index++) {
      const entry = timeline[index]!;
      if (entry === previous[index]) continue;
      const row = this.list[index] ?? this.#add(entry);
      row.entry = entry;
      if (entry.type === 'subagent') {
        (row.nested ??= new Rows(this.#changed, row.position)).update(entry.timeline);
      }
      this.#changed(row, previous[index]);
    }
  }

  /** The newest row of this tool call. */
  findTool(id: string | undefined): Row | undefined {
    for (let index = id === undefined ? -1 : this.list.length - 1; index >= 0; index--) {
      const row = this.list[index]!;
      const found =
        row.entry.type === 'tool' && row.entry.toolCallId === id ? row : row.nested?.findTool(id);
      if (found) return found;
    }
    return undefined;
  }

  /** Every row, those of subagents included. */
  *[Symbol.iterator](): Generator<Row> {
    for (const row of this.list) {
      yield row;
      if (row.nested) yield* row.nested;
    }
  }

  #add(entry: Entry): Row {
    const index = this.list.length;
    if (index % FAN ** 2 === 0) this.#section = this.element.appendChild(division('t-section'));
    if (index % FAN === 0) {
      // The newest two groups are always laid out, so the end of the transcript is never a guess.
      const older = this.list[index - FAN - 1]?.element.parentElement;
      older?.toggleAttribute('data-skip', true);
      if (older && index % FAN ** 2 === FAN)
        older.parentElement!.toggleAttribute('data-skip', true);
      this.#group = this.#section!.appendChild(division('t-group'));
    }
    const element = this.#group!.appendChild(division('t-row'));
    const row = {
      element,
      entry,
      position: this.#position ?? index,
      isNested: this.#position !== undefined,
    };
    this.list.push(row);
    return row;
  }
}
