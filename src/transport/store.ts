/** Immutable snapshots over time. Both functions are bound, so they can be passed on alone. */
export interface Store<State> extends AsyncIterable<State> {
  /** The current state. It is the same object until something changes. */
  readonly getSnapshot: () => State;
  /** Calls `listener` now and after each change, until the returned function is called. */
  readonly subscribe: (listener: (state: State) => void) => () => void;
}

/** Listeners that cannot harm each other or the caller: what one throws is only logged. */
export class Listeners<Value> {
  readonly #entries = new Set<{ listener: (value: Value) => void }>();

  get size(): number {
    return this.#entries.size;
  }

  add(listener: (value: Value) => void): () => void {
    const entry = { listener };
    this.#entries.add(entry);
    return () => void this.#entries.delete(entry);
  }

  emit(value: Value): void {
    for (const { listener } of this.#entries) {
      try {
        listener(value);
      } catch (error) {
        console.error(error);
      }
    }
  }
}

/** {@link Listeners} for each name of an event map. */
export class Emitter<Events> {
  readonly #listeners = new Map<keyof Events, Listeners<never>>();

  on<Name extends keyof Events>(name: Name, listener: (event: Events[Name]) => void): () => void {
    const listeners = this.#listeners.get(name) ?? new Listeners<never>();
    this.#listeners.set(name, listeners);
    return listeners.add(listener);
  }

  emit<Name extends keyof Events>(name: Name, event: Events[Name]): void {
    this.#listeners.get(name)?.emit(event as never);
  }
}

export class WritableStore<State> implements Store<State> {
  readonly #listeners = new Listeners<void>();
  #state: State;
  #ended = false;

  constructor(state: State) {
    this.#state = state;
  }

  readonly getSnapshot = (): State => this.#state;

  readonly subscribe = (listener: (state: State) => void): (() => void) => {
    // Read late: an earlier listener may have changed the state again.
    const stop = this.#listeners.add(() => listener(this.#state));
    listener(this.#state);
    return stop;
  };

  set(state: State): void {
    if (state === this.#state) return;
    this.#state = state;
    this.#listeners.emit();
  }

  patch(changes: Partial<State>): void {
    this.set({ ...this.#state, ...changes });
  }

  /** Ends every `for await` loop once it has seen the last state. */
  end(): void {
    this.#ended = true;
    this.#listeners.emit();
  }

  /** Yields the current state and then the latest one; a slow reader skips those between. */
  async *[Symbol.asyncIterator](): AsyncIterator<State> {
    let wake: (() => void) | undefined;
    const stop = this.#listeners.add(() => wake?.());
    try {
      let seen: State | undefined;
      while (seen !== this.#state || !this.#ended) {
        if (seen === this.#state) await new Promise<void>((resolve) => (wake = resolve));
        else yield (seen = this.#state);
      }
    } finally {
      stop();
    }
  }
}
