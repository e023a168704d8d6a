import { LOG_LEVELS } from '../protocol.js';

/** Before MCP 2026-07-28 a session has one log level, so it gets the lowest that anyone wants. */
export class LogLevel {
  #rank = Infinity;

  /** Returns whether the server must be told. */
  lower(level: unknown): boolean {
    const rank = LOG_LEVELS.indexOf(level);
    if (rank < 0 || rank >= this.#rank) return false;
    this.#rank = rank;
    return true;
  }
}
