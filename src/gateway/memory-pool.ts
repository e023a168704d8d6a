/** A size up to this is never refused: such requests stop and close things, and such growth is a choice of model or mode. */
const TINY_BYTES = 4096;
/** One owner's hoard does not hold up another's content of up to this size. */
const SMALL_BYTES = 65_536;

export interface PoolLimits {
  readonly total: number;
  readonly perOwner: number;
  refusal(limit: 'total' | 'perOwner', owner: string): Error;
}

/** Shares a part of the heap among owners. Limits on each connection or conversation alone would multiply. */
export class MemoryPool {
  readonly #limits: PoolLimits;
  readonly #held = new Map<string, number>();
  #total = 0;

  constructor(limits: PoolLimits) {
    this.#limits = limits;
  }

  /** Throws the refusal if there is no room. `startsWork` refuses a full owner any size. */
  check(owner: string, bytes: number, startsWork = false): void {
    const { total, perOwner, refusal } = this.#limits;
    const isOwnFull = (this.#held.get(owner) ?? 0) >= perOwner;
    if (isOwnFull && (startsWork || bytes > TINY_BYTES)) throw refusal('perOwner', owner);
    if (this.#total >= total && bytes > SMALL_BYTES) throw refusal('total', owner);
  }

  count(owner: string, change: number): void {
    const held = (this.#held.get(owner) ?? 0) + change;
    this.#total += change;
    if (held > 0) this.#held.set(owner, held);
    else this.#held.delete(owner);
  }
}

/** What one conversation or connection keeps of its owner's pool, in parts that grow and shrink. */
export class MemoryShare<Part extends string> {
  readonly #pool: MemoryPool;
  readonly #owner: string;
  readonly #bytes = new Map<Part, number>();
  /** The size of each part when its owner was last found to have room for it, or any smaller size since. */
  readonly #checked = new Map<Part, number>();
  #ended = false;

  constructor(pool: MemoryPool, owner: string) {
    this.#pool = pool;
    this.#owner = owner;
  }

  sizeOf(part: Part): number {
    return this.#bytes.get(part) ?? 0;
  }

  /** Sets a part's size. Throws the pool's refusal if it grows while there is no room. */
  claim(part: Part, bytes: number): void {
    const checked = this.#checked.get(part) ?? 0;
    const grows = bytes > checked + TINY_BYTES;
    if (grows) this.#pool.check(this.#owner, bytes);
    if (grows || bytes < checked) this.#checked.set(part, bytes);
    this.set(part, bytes);
  }

  /** Sets the size of a part that cannot be refused any more. */
  set(part: Part, bytes: number): void {
    if (this.#ended) return;
    this.#pool.count(this.#owner, bytes - this.sizeOf(part));
    this.#bytes.set(part, bytes);
  }

  end(): void {
    for (const part of this.#bytes.keys()) this.set(part, 0);
    this.#ended = true;
  }
}
