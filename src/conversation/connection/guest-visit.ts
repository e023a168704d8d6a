import type { GuestAccess } from '../../transport/acp-address.js';
import type { ClientHello } from '../../transport/extensions.js';
import type { Problem } from '../../transport/problem.js';
import type { Owner } from '../owner.js';

const VERSION = 1;
const ASK_AGAIN_MS = 2000;
/** A page that has a recording plays it instead. */
const NO_ROOM = ['gateway-full', 'daily-limit', 'address-limit'];
const NOT_YET = ['guest-standby', 'guest-expired', 'gateway-full'];

/**
 * The page's side of a gateway's `guests`: stores the guest token, connects only for the first
 * prompt, and polls while the gateway is full. Against any other endpoint it does nothing.
 */
export class GuestVisit implements GuestAccess {
  /** There is no socket, and the first prompt will open one. */
  standingBy = false;
  place?: number;
  /** Set once it has been on standby, which means that there is no earlier conversation to load. */
  expectsNewConversation = false;
  readonly #owner: Owner;
  readonly #key: string;
  #standby: (() => void)[] = [];
  #token?: string;
  #hasSession = false;
  #woken = false;
  #closed = false;
  /** Set while it stands by: ends the wait if there is now a reason to. */
  recheck?: () => void;

  constructor(owner: Owner, src: string) {
    const base = globalThis.location?.href;
    const url = URL.canParse(src, base) ? new URL(src, base) : undefined;
    this.#owner = owner;
    this.#key = `acp-elements:guest:${url?.host}${url?.pathname}`;
  }

  /** Read each time, since another tab may have got one. */
  get token(): string | undefined {
    try {
      const { version, token } = JSON.parse(this.#storage?.getItem(this.#key) ?? '{}');
      return version === VERSION && typeof token === 'string' ? token : this.#token;
    } catch {
      return this.#token;
    }
  }

  set token(token: string | undefined) {
    this.#token = token;
    try {
      this.#storage?.removeItem(this.#key);
      if (token) this.#storage?.setItem(this.#key, JSON.stringify({ version: VERSION, token }));
    } catch {
      // The identity then lasts as long as the page.
    }
  }

  get #storage(): Owner['options']['storage'] {
    const { guestStorage, storage } = this.#owner.options;
    return guestStorage ?? storage;
  }

  get #wanted(): boolean {
    return this.#woken || this.#owner.store.getSnapshot().queue.length > 0;
  }

  standby(): ClientHello['standby'] {
    const { records, options } = this.#owner;
    if (this.#hasSession) return 'resume';
    if (this.#wanted) return undefined;
    const mayReturn = records.current.connectionId || options.sessionId;
    return mayReturn && !this.expectsNewConversation ? 'resume' : 'always';
  }

  async wait(problem: Problem): Promise<boolean> {
    const { code, place } = problem;
    const owner = this.#owner;
    if (owner.options.replay && !this.#hasSession && NO_ROOM.includes(code)) {
      const message = code === 'gateway-full' ? 'All agents are in use.' : problem.message;
      const remedy = 'Here is a recording. Try the live agent again later.';
      // After the failure, which gives a waiting prompt back as the draft.
      setTimeout(() => this.#closed || owner.showRecording({ code, message, remedy }));
      return false;
    }
    this.#show(!place && !this.#hasSession && NOT_YET.includes(code), place);
    if (place) await new Promise((resolve) => setTimeout(resolve, ASK_AGAIN_MS));
    else if (this.standingBy) await this.#untilWanted();
    else return false;
    return true;
  }

  whenStandingBy(): Promise<void> {
    return new Promise((resolve) => (this.standingBy ? resolve() : this.#standby.push(resolve)));
  }

  /** Something other than a prompt needs the agent. */
  wake(): void {
    this.#woken = true;
    this.recheck?.();
  }

  /** The gateway has let the client in. */
  admitted(): void {
    this.#standby = [];
    this.place = undefined;
  }

  opened(): void {
    this.#hasSession = true;
  }

  close(): void {
    this.#closed = true;
    this.recheck?.();
  }

  async #untilWanted(): Promise<void> {
    const before = this.#owner.options.token;
    // A framework may pass a new token function on each render.
    const hasSignedIn = (): boolean => !before && Boolean(this.#owner.options.token);
    let stop: (() => void) | undefined;
    for (const resolve of this.#standby.splice(0)) resolve();
    await new Promise<void>((resolve) => {
      this.recheck = () => (this.#wanted || this.#closed || hasSignedIn()) && resolve();
      stop = this.#owner.store.subscribe(this.recheck);
    });
    stop?.();
    this.recheck = undefined;
    this.#show(false, undefined);
  }

  #show(standingBy: boolean, place: number | undefined): void {
    if (this.#closed || (standingBy === this.standingBy && place === this.place)) return;
    this.standingBy = standingBy;
    this.expectsNewConversation ||= standingBy;
    this.place = place;
    this.#owner.changed();
  }
}
