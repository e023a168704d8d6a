import type { IncomingMessage } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';
import type { ProblemError } from '../../transport/problem.js';
import type { GatewaySettings } from '../config/settings.js';
import type { User } from '../core.js';
import { signedOut } from './problems.js';

/** An `authenticate` that takes longer than this has refused. */
const ANSWER_MS = 10_000;
/** How long a relay socket waits, unread, for its page to come back with a new token. */
const RENEWAL_MS = 2000;
const RENEWAL_POLL_MS = 25;

/** An open socket or response, and the request that opened it. */
export interface Access {
  request: IncomingMessage;
  readonly user: User;
  /** For an ACP socket: the key of its connection. */
  readonly connection?: string;
  /** For a relay socket, whose calls would be lost if it closed. It adopts its page's newest token. */
  readonly relay?: { readonly connection: string; pause(): void; resume(): void };
  renewed?(user: User): void;
  /** Its credentials no longer pass. Its client may come back with others. */
  expired(): void;
  end(reason: ProblemError): void;
}

/** Re-authenticates open sockets and responses on a timer, and closes a user's on demand. */
export class AccessChecks {
  readonly #settings: GatewaySettings;
  readonly #admit: (request: IncomingMessage) => Promise<User>;
  readonly #byUser = new Map<string, Set<Access>>();

  constructor(settings: GatewaySettings, admit: (request: IncomingMessage) => Promise<User>) {
    this.#settings = settings;
    this.#admit = admit;
  }

  /** Returns the function to call when it has closed. */
  watch(access: Access): () => void {
    const { id } = access.user;
    const { reauthenticateMs } = this.#settings.limits;
    const open = this.#byUser.get(id) ?? new Set();
    this.#byUser.set(id, open.add(access));
    let timer: NodeJS.Timeout | undefined;
    const schedule = (): void => {
      if (reauthenticateMs && open.has(access)) timer = setTimeout(check, reauthenticateMs).unref();
    };
    const check = async (): Promise<void> => {
      const passed = (await this.#passes(access)) || (await this.#renewRelay(access, open));
      if (passed || !open.has(access)) return schedule();
      this.#settings.log.info({ user: id }, 'credentials no longer accepted');
      stop();
      access.expired();
    };
    const stop = (): void => {
      clearTimeout(timer);
      if (open.delete(access) && open.size === 0) this.#byUser.delete(id);
    };
    schedule();
    return stop;
  }

  end(userId: string, reason = signedOut()): void {
    for (const access of [...(this.#byUser.get(userId) ?? [])]) access.end(reason);
  }

  async #passes(access: Access, request = access.request): Promise<boolean> {
    const answered = new AbortController();
    const late = delay(ANSWER_MS, undefined, { ref: false, signal: answered.signal });
    try {
      const user = await Promise.race([this.#admit(request), late]);
      if (user?.id !== access.user.id) return false;
      access.renewed?.(user);
      return true;
    } catch {
      return false;
    } finally {
      answered.abort();
    }
  }

  async #renewRelay(access: Access, open: Set<Access>): Promise<boolean> {
    const { relay } = access;
    if (!relay) return false;
    const tried = new Set([access.request]);
    const deadline = Date.now() + RENEWAL_MS;
    relay.pause();
    while (Date.now() < deadline && open.has(access)) {
      const { request } =
        [...open].findLast((one) => one.connection === relay.connection) ?? access;
      if (!tried.has(request) && (await this.#passes(access, request))) {
        access.request = request;
        relay.resume();
        return true;
      }
      tried.add(request);
      await delay(RENEWAL_POLL_MS, undefined, { ref: false });
    }
    return false;
  }
}
