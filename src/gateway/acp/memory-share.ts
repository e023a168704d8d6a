import type { Metadata } from '../store/types.js';
import { settingsOf } from './session-settings.js';

type Keep = (settings: object) => () => void;

/** Counts a conversation's modes and options, which its agent can change, against its user's memory. */
export class MemoryShare {
  #keep: Keep | undefined;
  #free: (() => void) | undefined;

  /** `keep` counts the settings until the function that it returns is called. */
  start(keep: Keep, metadata: Metadata): void {
    this.#keep = keep;
    this.update(metadata);
  }

  update(metadata: Metadata): void {
    this.#free?.();
    this.#free = this.#keep?.(settingsOf(metadata));
  }

  end(): void {
    this.#free?.();
    this.#keep = this.#free = undefined;
  }
}
