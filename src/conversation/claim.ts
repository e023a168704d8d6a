/** How long after its arrival a store may still turn out to be the replacement of an earlier one. */
const CROSS_FADE_MS = 10_000;

interface Claimant {
  /** It has a conversation on show. */
  isOpen(): boolean;
  /** It has sent nothing, so it loses nothing if it moves to another conversation. */
  isUnused(): boolean;
  /** It has been given the key of the store that it replaces. */
  inherit(): void;
}

const NO_STORAGE = {};
const claimsByStorage = new WeakMap<object, Map<string, Claim>>();

/**
 * Gives stores with the same source and storage a key each, by order of arrival. A router that
 * cross-fades adds the new element before it removes the old, so a key that is released goes to an
 * unused store that has just arrived.
 */
export class Claim {
  /** The storage key. It is kept after a release, to tell whether the next one differs. */
  key?: string;
  readonly #claimant: Claimant;
  #claims?: Map<string, Claim>;
  #scope?: string;
  #arrivedAt = 0;
  #earlier: Claim[] = [];

  constructor(claimant: Claimant) {
    this.#claimant = claimant;
  }

  holds(scope: string): boolean {
    return this.#claims !== undefined && scope === this.#scope;
  }

  /** Takes the first key under `scope` that no other store holds. */
  take(scope: string, storage: object = NO_STORAGE): void {
    this.release();
    const claims = (this.#claims = claimsByStorage.get(storage) ?? new Map<string, Claim>());
    claimsByStorage.set(storage, claims);
    let index = 0;
    while (claims.has((this.key = `acp-elements:${scope}:${index}`))) index++;
    this.#earlier = [...claims.values()].filter((c) => c.#scope === scope && c.#claimant.isOpen());
    claims.set(this.key, this);
    this.#scope = scope;
    this.#arrivedAt = Date.now();
  }

  release(): void {
    const [claims, key] = [this.#claims, this.key];
    if (!claims || !key) return;
    claims.delete(key);
    this.#claims = undefined;
    this.#earlier = [];
    // An element that is only being moved is back before this runs.
    queueMicrotask(() => {
      const successor = [...claims.values()].find((claim) => claim.#replaces(this));
      if (
        !successor ||
        claims.has(key) ||
        (this.#claims === claims && this.#scope === successor.#scope)
      )
        return;
      claims.delete(successor.key!);
      claims.set((successor.key = key), successor);
      successor.#earlier = [];
      successor.#claimant.inherit();
    });
  }

  #replaces(other: Claim): boolean {
    const recent = Date.now() - this.#arrivedAt < CROSS_FADE_MS;
    return recent && this.#earlier.includes(other) && this.#claimant.isUnused();
  }
}
