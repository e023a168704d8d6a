import type { User } from '../core.js';
import { bytesLeft } from '../operator/admit-prompt.js';
import type { OperatorServices } from '../operator/events.js';
import { storageLimit } from '../operator/problems.js';

const FRESH_MS = 2000;

/** Holds a page's saves to `limits.maxBytesPerUser`, without counting the user's storage for each. */
export class StorageBudget {
  readonly #services: OperatorServices;
  readonly #user: User;
  #left = Infinity;
  #counted: Promise<void> | undefined;
  #countedAt = -Infinity;

  constructor(services: OperatorServices, user: User) {
    this.#services = services;
    this.#user = user;
  }

  /** While the count is being renewed: resolves when it is. Saves that wait for it keep their order. */
  pending(): Promise<void> | undefined {
    if (!this.#user.limits.maxBytesPerUser || Date.now() - this.#countedAt < FRESH_MS) return;
    return (this.#counted ??= bytesLeft(this.#services, this.#user)
      .then((left) => void ([this.#left, this.#countedAt] = [left, Date.now()]))
      .finally(() => (this.#counted = undefined)));
  }

  /** Throws if there is no room. A value may always shrink. */
  readonly spend = (bytes: number): void => {
    if (bytes > 0 && bytes > this.#left) throw storageLimit(this.#user.limits.maxBytesPerUser);
    this.#left -= bytes;
  };
}
