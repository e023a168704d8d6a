const CHUNK = 256;

type Chunk<Item> = readonly Item[];

/**
 * An immutable list whose versions share their unchanged chunks, so that a change does not copy
 * all of a long conversation. Items are found by a key, which a replacement must keep.
 */
export class PersistentList<Item> {
  readonly length: number;
  readonly #chunks: readonly Chunk<Item>[];
  readonly #keyOf: (item: Item) => string;
  /** Where any version has had each key, in ascending order. A lookup checks it against its own items. */
  readonly #positions: Map<string, number[]>;
  #array?: readonly Item[];

  constructor(
    keyOf: (item: Item) => string,
    chunks: readonly Chunk<Item>[] = [],
    positions = new Map<string, number[]>(),
  ) {
    this.#keyOf = keyOf;
    this.#chunks = chunks;
    this.#positions = positions;
    this.length = chunks.length && (chunks.length - 1) * CHUNK + chunks.at(-1)!.length;
  }

  get last(): Item | undefined {
    return this.#chunks.at(-1)?.at(-1);
  }

  /** Undefined for -1, as for any index outside the list. */
  get(index: number): Item | undefined {
    return this.#chunks[Math.floor(index / CHUNK)]?.[index % CHUNK];
  }

  /** The index of the last item with this key that passes `test`, or -1. */
  lastIndexOf(key: string, test: (item: Item) => boolean = () => true): number {
    const has = (index: number): boolean => {
      const item = this.get(index);
      return item !== undefined && this.#keyOf(item) === key && test(item);
    };
    return this.#positions.get(key)?.findLast(has) ?? -1;
  }

  /** Replaces the item at `index`, or with -1 appends it. */
  put(index: number, item: Item): PersistentList<Item> {
    // Every conversation starts from one empty list, which must not collect their positions.
    const positions = this.length > 0 ? this.#positions : new Map<string, number[]>();
    if (index < 0) {
      index = this.length;
      const key = this.#keyOf(item);
      const known = positions.get(key);
      if (known) known.splice(known.findLastIndex((other) => other <= index) + 1, 0, index);
      else positions.set(key, [index]);
    }
    const at = Math.floor(index / CHUNK);
    const chunk = this.#chunks[at]?.slice() ?? [];
    const chunks = this.#chunks.slice();
    chunk[index % CHUNK] = item;
    chunks[at] = chunk;
    return new PersistentList(this.#keyOf, chunks, positions);
  }

  /** For a `change` that does nothing the second time. `done` holds the chunks that it has been through. */
  mapOnce(change: (item: Item) => Item, done: WeakSet<object>): PersistentList<Item> {
    const chunks = this.#chunks.map((chunk) => (done.has(chunk) ? chunk : chunk.map(change)));
    for (const chunk of chunks) done.add(chunk);
    return new PersistentList(this.#keyOf, chunks, this.#positions);
  }

  /** The same array every time. */
  toArray(): readonly Item[] {
    return (this.#array ??= ([] as Item[]).concat(...this.#chunks));
  }
}
