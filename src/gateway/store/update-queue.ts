/** Runs the updates of each key one at a time, in the order of the calls. */
export class UpdateQueue {
  /** The last update that waits or runs, by key. */
  readonly #last = new Map<string, Promise<unknown>>();

  add(key: string, update: () => Promise<void>): Promise<void> {
    const done = Promise.resolve(this.#last.get(key)).then(update);
    const forget = (): void => void (this.#last.get(key) === last && this.#last.delete(key));
    const last = done.then(forget, forget);
    this.#last.set(key, last);
    return done;
  }

  /** Resolves when the updates so far are done: those of `key`, or else all. */
  settled(key?: string): Promise<unknown> {
    return Promise.all(key === undefined ? this.#last.values() : [this.#last.get(key)]);
  }
}
