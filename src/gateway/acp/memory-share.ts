import type { Metadata } from '../store/types.js';
import { settingsOf } from './session-settings.js';

type Keep = (settings: object) => () => void;

/** Counts a conversation against its user's memory, and again whenever its modes or options change. */
export class MemoryShare {
  #keep: Keep | undefined;
  #free: (() => void) | undefined;

  /** `keep` counts the settings and the opening request until the function that it returns is called. */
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
