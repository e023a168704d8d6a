import type { Client, ClientState } from '../../session/types.js';
import { toProblem } from '../../transport/problem.js';
import type { Owner } from '../owner.js';
import { ANYONE } from '../records.js';

/** A framework may pass a new token function on each render. */
const FUNCTION_CHECK_MS = 500;

/** Tells the store who the endpoint says the user is: as it connects, and when the token changes. */
export class Identity {
  readonly #owner: Owner;
  readonly #client: Client;
  #user?: string;
  /** The token has changed since it was last checked. */
  #unchecked = false;
  #checking: Promise<void> = Promise.resolve();
  #timer?: ReturnType<typeof setTimeout>;
  #closed = false;

  constructor(owner: Owner, client: Client) {
    this.#owner = owner;
    this.#client = client;
  }

  clientChanged({ gateway, status }: ClientState): void {
    if (!gateway && status !== 'ready' && status !== 'auth-required') return;
    const user = gateway?.user ?? ANYONE;
    if (user === this.#user) return;
    this.#user = user;
    // A token that changed during the handshake is not the one that the gateway answered.
    if (user && this.#unchecked) void this.settled();
    else this.#owner.identify(user);
  }

  tokenChanged(): void {
    this.#unchecked = true;
    if (typeof this.#owner.options.token !== 'function') void this.settled();
    else this.#timer ??= setTimeout(() => void this.settled(), FUNCTION_CHECK_MS);
  }

  /** Resolves once the current token has been checked. For another user's, the store has moved on. */
  settled(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#unchecked && this.#user) {
      this.#unchecked = false;
      this.#checking = this.#checking.then(() => this.#check());
    }
    return this.#checking;
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
  }

  async #check(): Promise<void> {
    if (this.#closed) return;
    let user: string | undefined;
    try {
      user = await this.#client.identify();
    } catch (error) {
      // While the gateway is out of reach nothing runs, and the next handshake names the user.
      const offline = this.#client.getSnapshot().status !== 'ready';
      if (offline && toProblem(error, '', '').code === 'unreachable') return;
    }
    if (this.#closed) return;
    this.#owner.identify(user);
    if (!this.#closed && user !== this.#user) this.#owner.reconnect();
  }
}
