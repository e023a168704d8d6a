import { randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { ProblemError } from '../../transport/problem.js';
import type { GuestSettings } from '../config/isolation-schema.js';
import { toUser } from '../config/settings.js';
import type { GatewaySettings } from '../config/settings.js';
import type { UserLimits } from '../config/types.js';
import type { Guest, User } from '../core.js';
import { setToken } from '../http/token.js';
import { removeFolder, userFolder } from '../isolation/folders.js';
import type { Documents, RecordStore } from '../store/types.js';
import { GuestAllowances } from './allowances.js';
import { clientAddress } from './client-address.js';
import { guestExpired } from './problems.js';
import { GuestTokens } from './tokens.js';
import { GuestWorkspaces } from './workspaces.js';

const DEFAULT_LIMITS: UserLimits = {
  maxProcessesPerUser: 2,
  promptsPerHour: 20,
  maxBytesPerUser: 20_000_000,
  maxTurnMs: 5 * 60_000,
};
const SWEEP_MS = 2000;
/** Deletion is repeated for this long, since another gateway may still be ending the guest's turns. */
const LATE_WRITES_MS = 15_000;

/** The id holds the expiry, so a visitor who returns after it is a new user with none of the old data. */
const userIdOf = ({ visitor, expiresAt }: Guest): string => `guest-${visitor}-${expiresAt}`;
const expiryOf = (userId: unknown): number =>
  Number(/^guest-[0-9a-f]+-(\d+)$/.exec(String(userId))?.[1] ?? Infinity);

interface Arrival {
  readonly request: IncomingMessage;
  readonly address: string;
  token?: Promise<string>;
  entered?: boolean;
}

/** Ends a user's sockets, turns and processes on this gateway. */
type Disconnect = (userId: string, reason: ProblemError) => Promise<void>;

/**
 * Admits visitors who have no account, and deletes their data when they expire. A newcomer is a
 * visitor without a valid token: nothing is stored or counted for them until {@link enter}.
 */
export class Guests {
  readonly allowances: GuestAllowances;
  readonly #settings: GatewaySettings;
  readonly #options: GuestSettings;
  readonly #store: RecordStore;
  readonly #disconnect: Disconnect;
  readonly #tokens: GuestTokens;
  readonly #workspaces: GuestWorkspaces;
  /** The guests who may have something in the store. */
  readonly #registry: Documents;
  /** An open socket's request is checked again, and must name the same user each time. */
  readonly #byRequest = new WeakMap<IncomingMessage, User>();
  readonly #arrivals = new WeakMap<User, Arrival>();
  readonly #sweeper: NodeJS.Timeout;
  #sweeping: Promise<void> | undefined;

  constructor(
    settings: GatewaySettings,
    options: GuestSettings,
    store: RecordStore,
    disconnect: Disconnect,
  ) {
    this.#settings = settings;
    this.#options = options;
    this.#store = store;
    this.#disconnect = disconnect;
    this.allowances = new GuestAllowances(options, store);
    this.#tokens = new GuestTokens(store);
    this.#workspaces = new GuestWorkspaces(settings.dataDir, options.template);
    this.#registry = store.documents('guest-register', '');
    const sweep = (): void => {
      this.#sweeping ??= this.#sweep()
        .catch((err: unknown) => settings.log.error({ err }, 'expired guests not listed'))
        .finally(() => (this.#sweeping = undefined));
    };
    this.#sweeper = setInterval(sweep, Math.min(SWEEP_MS, options.lifetimeMs / 4)).unref();
  }

  /** The guest whom the token names; else, for a page, a newcomer. A forged token gives no one. */
  async identify(
    request: IncomingMessage,
    token: string | undefined,
    fromPage: boolean,
  ): Promise<User | undefined> {
    const known = token === undefined ? undefined : await this.#tokens.verify(token);
    if (known && known.expiresAt > Date.now()) {
      const user = this.#toUser(known);
      // Another gateway may have issued the token.
      await this.#workspaces.ensure(user.id);
      return user;
    }
    if (!fromPage || (token !== undefined && !known)) return undefined;
    const before = this.#byRequest.get(request);
    if (before) return expiryOf(before.id) > Date.now() ? before : undefined;
    const user = this.#toUser({
      visitor: known?.visitor ?? randomBytes(16).toString('hex'),
      expiresAt: Date.now() + this.#options.lifetimeMs,
    });
    this.#byRequest.set(request, user);
    const address = clientAddress(request, this.#options.trustProxy);
    this.#arrivals.set(user, { request, address });
    return user;
  }

  /** Whether this user came without a valid token, and has not been issued one yet. */
  isNewcomer(user: User): boolean {
    const arrival = this.#arrivals.get(user);
    return arrival !== undefined && !arrival.entered;
  }

  /** Counts a newcomer, makes their workspace, and resolves with their token. Others get none. */
  async enter(user: User): Promise<string | undefined> {
    const arrival = this.#arrivals.get(user);
    if (expiryOf(user.id) <= Date.now() && user.guest) throw guestExpired();
    return arrival && (arrival.token ??= this.#create(user, arrival));
  }

  async close(): Promise<void> {
    clearInterval(this.#sweeper);
    await this.#sweeping;
  }

  async #create({ id, guest }: User, arrival: Arrival): Promise<string> {
    const { request, address } = arrival;
    await this.allowances.countGuest(await this.#tokens.digest(`address ${address}`));
    await this.#registry.update(id, () => ({ version: 1, id }));
    await this.#workspaces.ensure(id);
    arrival.entered = true;
    this.#settings.log.info({ user: id, address }, 'guest admitted');
    const token = await this.#tokens.issue(guest as Guest);
    // Another gateway that is forwarded this request would otherwise make a second guest of it.
    setToken(request, token);
    return token;
  }

  #toUser(guest: Guest): User {
    const { agents, mcpServers, limits } = this.#options;
    const id = userIdOf(guest);
    const cwd = this.#workspaces.pathOf(id);
    const user = toUser({ id, agents, mcpServers, limits }, this.#settings, DEFAULT_LIMITS);
    return { ...user, identity: { id }, cwd, roots: [cwd], guest };
  }

  async #sweep(): Promise<void> {
    const registered = (await this.#registry.list()).map((entry) => Object(entry).id as string);
    for (const id of new Set([...registered, ...(await this.#workspaces.owners())])) {
      if (expiryOf(id) > Date.now()) continue;
      await this.#delete(id).catch((err: unknown) =>
        this.#settings.log.error({ err, user: id }, 'guest not deleted'),
      );
    }
  }

  async #delete(id: string): Promise<void> {
    await this.#disconnect(id, guestExpired());
    await removeFolder(userFolder(this.#settings, id));
    await this.#workspaces.remove(id);
    await this.#store.removeUser(id);
    if (Date.now() - expiryOf(id) < LATE_WRITES_MS) return;
    await this.#registry.update(id, () => undefined);
    this.#settings.log.info({ user: id }, 'guest deleted');
  }
}
