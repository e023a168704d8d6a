import type { EventType } from '@ag-ui/core';

/** As text: a delta is a slice of its message, and would keep every version of that alive. */
export interface StoredEvent {
  readonly type: EventType;
  readonly json: string;
}

const BLOCK_LENGTH = 65_536;

/** The events of a run. All but the newest are kept in blocks outside the JavaScript heap. */
export class EventLog {
  length = 0;
  /** The characters in all its events. */
  size = 0;
  /** Each has a line for each event: its type, a space and its JSON. */
  readonly #blocks: { readonly first: number; readonly bytes: Buffer }[] = [];
  #newest: StoredEvent[] = [];
  #sizeInBlocks = 0;

  add(event: StoredEvent): void {
    this.#newest.push(event);
    this.length++;
    this.size += event.json.length;
    if (this.size - this.#sizeInBlocks >= BLOCK_LENGTH) this.endBlock();
  }

  /** Moves the newest events off the heap. */
  endBlock(): void {
    if (this.#newest.length === 0) return;
    const lines = this.#newest.map(({ type, json }) => `${type} ${json}`).join('\n');
    this.#blocks.push({ first: this.length - this.#newest.length, bytes: Buffer.from(lines) });
    this.#newest = [];
    this.#sizeInBlocks = this.size;
  }

  /** The events from this index to the end of their block. */
  from(index: number): StoredEvent[] {
    const inBlocks = this.length - this.#newest.length;
    if (index >= inBlocks) return this.#newest.slice(index - inBlocks);
    const { first, bytes } = this.#blocks.findLast((block) => block.first <= index)!;
    const lines = String(bytes).split('\n');
    return lines.slice(index - first).map((line) => {
      const space = line.indexOf(' ');
      return { type: line.slice(0, space) as EventType, json: line.slice(space + 1) };
    });
  }
}
