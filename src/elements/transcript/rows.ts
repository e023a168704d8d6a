import type { Entry } from '../../session/state.js';
import { skipWhenFar } from './idle-sections.js';

const GROUP_ROWS = 16;
/** Outermost first. Each skipped sibling of the newest row's ancestors costs a little in every frame. */
const LEVELS = [
  { className: 't-chapter', rows: 1024 },
  { className: 't-section', rows: 128 },
  { className: 't-group', rows: GROUP_ROWS },
];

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
 * An element for each entry of a timeline, in three levels of groups that the browser can skip.
 * An element's group follows from its index, so nothing is ever moved.
 */
export class Rows {
  readonly element = division('t-rows');
  readonly list: Row[] = [];
  readonly #changed: (row: Row, before?: Entry) => void;
  readonly #position?: number;
  #timeline: readonly Entry[] = [];
  /** The newest container of each level. */
  readonly #open: HTMLElement[] = [];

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
      const row = this.list[index] ?? this.#add(entry, previous.length);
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

  /** `shown` is the number of rows before this update. */
  #add(entry: Entry, shown: number): Row {
    const index = this.list.length;
    let parent = this.element;
    LEVELS.forEach(({ className, rows }, level) => {
      if (index % rows === 0) this.#open[level] = parent.appendChild(division(className));
      parent = this.#open[level]!;
    });
    // The newest two groups are always laid out, so the end of the transcript is never a guess.
    const settled = index - GROUP_ROWS;
    let older = this.list[settled - 1]?.element;
    for (const { rows } of LEVELS.toReversed()) {
      if (!older || settled % rows !== 0) break;
      older = older.parentElement!;
      if (rows === GROUP_ROWS) older.toggleAttribute('data-skip', true);
      else skipWhenFar(older, settled - rows < shown);
    }
    const element = parent.appendChild(division('t-row'));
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
