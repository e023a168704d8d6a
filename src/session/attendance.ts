import { Listeners } from '../transport/store.js';

/** Knows whether anyone is there to answer a question. */
export class Attendance {
  readonly #attendants = new Set<object>();
  readonly #left = new Listeners<void>();

  get present(): boolean {
    return this.#attendants.size > 0;
  }

  attend(): () => void {
    const attendant = {};
    this.#attendants.add(attendant);
    return () => {
      this.#attendants.delete(attendant);
      // A framework that unmounts and mounts again in one go has not left.
      queueMicrotask(() => {
        if (!this.present) this.#left.emit();
      });
    };
  }

  /** Listens for the last one to leave. */
  onLeft(listener: () => void): () => void {
    return this.#left.add(listener);
  }
}
