import { gatewayFull } from './problems.js';

/** A guest who has not asked for this long has left. */
const ABSENCE_MS = 10_000;

/** The guests who wait for an agent process, in the order in which they first asked. */
export class WaitingLine {
  /** When each last asked. */
  readonly #waiting = new Map<string, number>();

  /** How many wait in front of this guest, or would if they joined. */
  aheadOf(userId: string): number {
    const since = performance.now() - ABSENCE_MS;
    for (const [id, askedAt] of this.#waiting) if (askedAt < since) this.#waiting.delete(id);
    return this.#waiting.has(userId)
      ? [...this.#waiting.keys()].indexOf(userId)
      : this.#waiting.size;
  }

  /** Throws `gateway-full`, with the guest's place, unless one of `room` processes is theirs. */
  pass(userId: string, room: number): void {
    const ahead = this.aheadOf(userId);
    if (ahead < room) return void this.#waiting.delete(userId);
    this.#waiting.set(userId, performance.now());
    throw gatewayFull(ahead - room + 1);
  }
}
