import { checkSubscription, SUBSCRIBE, UNSUBSCRIBE } from '../protocol.js';

/** The resources of one server that agents follow. They outlast a connection. */
export class Subscriptions {
  readonly #send: (method: string, uri: string) => Promise<unknown>;
  /** How many listeners each has. */
  readonly #counts = new Map<string, number>();

  constructor(send: (method: string, uri: string) => Promise<unknown>) {
    // A server that is down gets them from `renew`, and one that refuses has nothing to report.
    this.#send = (method, uri) => send(method, uri).catch(() => undefined);
  }

  async add(uri: string): Promise<void> {
    const count = this.#counts.get(uri) ?? 0;
    if (count === 0) checkSubscription(uri, this.#counts.size);
    this.#counts.set(uri, count + 1);
    if (count === 0) await this.#send(SUBSCRIBE, uri);
  }

  async remove(uri: string): Promise<void> {
    const count = this.#counts.get(uri) ?? 0;
    if (count > 1) this.#counts.set(uri, count - 1);
    else if (this.#counts.delete(uri)) await this.#send(UNSUBSCRIBE, uri);
  }

  /** For a server that may have lost its session. */
  renew(): void {
    for (const uri of this.#counts.keys()) void this.#send(SUBSCRIBE, uri);
  }
}
