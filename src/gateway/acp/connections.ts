import type { Logger } from 'pino';
import type { ProblemError } from '../../transport/problem.js';
import type { GatewaySettings } from '../config/settings.js';
import type { User } from '../core.js';
import { madeRoom } from '../guests/problems.js';
import { WaitingLine } from '../guests/waiting-line.js';
import type { OperatorServices } from '../operator/events.js';
import { processLimit } from '../operator/problems.js';
import { ProcessCounts } from '../operator/process-counts.js';
import { abandoned, gatewayStopped, tooManyProcesses } from '../problems.js';
import { Connection } from './connection.js';
import type { Address } from './connection.js';

export const keyOf = ({ user, agent, id }: Address): string =>
  JSON.stringify([user.id, agent?.name, id]);

export const logFor = ({ user, agent, id }: Address, { log }: GatewaySettings): Logger =>
  log.child({ user: user.id, agent: agent?.name, connection: id });

/** The keys of idle connections, which can be evicted. */
const longestIdleFirst = (connections: [string, Connection][]): string[] =>
  connections
    .filter(([, connection]) => connection.spare)
    .sort(([, a], [, b]) => a.activeAt - b.activeAt)
    .map(([key]) => key);

/** Every connection of a gateway. Keeps their number within the limit, and ends those that expire. */
export class Connections {
  readonly #settings: GatewaySettings;
  readonly #services: OperatorServices;
  readonly #counts: ProcessCounts;
  readonly #all = new Map<string, Connection>();
  readonly #endings = new Set<Promise<void>>();
  readonly #line = new WaitingLine();
  readonly #sweeper: NodeJS.Timeout;
  #closed = false;

  constructor(services: OperatorServices) {
    const { settings } = services;
    this.#services = services;
    this.#counts = new ProcessCounts(services, (userId) => this.#of(userId).length);
    this.#settings = settings;
    const { graceMs, idleMs, unattendedMs } = settings.limits;
    const period = Math.max(10, Math.min(500, graceMs / 4, unattendedMs / 4, idleMs / 4));
    this.#sweeper = setInterval(() => this.#sweep(), period).unref();
  }

  get size(): number {
    return this.#all.size;
  }

  get busy(): boolean {
    return [...this.#all.values()].some(({ busy }) => busy);
  }

  /** The connection at this address, which is made if there is room. */
  claim(address: Address): Connection {
    if (this.#closed) throw gatewayStopped();
    const key = keyOf(address);
    let connection = this.#all.get(key);
    if (!connection) {
      this.#makeRoomFor(address.user);
      if (address.user.guest) this.#line.pass(address.user.id, this.room);
      this.#makeRoom(address.user);
      connection = new Connection(address, this.#services, logFor(address, this.#settings));
      this.#all.set(key, connection);
      if (address.user.limits.maxProcessesPerUser) void this.#countElsewhere(address);
    }
    connection.enforcer.user = address.user;
    return connection;
  }

  /** Starts an agent ahead of `initialize`, if that takes no one's place. It is spare until then. */
  startEarly(address: Address): void {
    const { user, anonymous, visitor } = address;
    const own = user.limits.maxProcessesPerUser || Infinity;
    const fits = this.size < this.#settings.limits.maxProcesses && this.#of(user.id).length < own;
    if (!fits || user.guest || anonymous || visitor || this.find(address)) return;
    try {
      this.claim(address).start();
    } catch (err) {
      // `initialize` tries again, and tells the client.
      logFor(address, this.#settings).debug({ err }, 'agent not started early');
    }
  }

  hasRoomFor(guest: User): boolean {
    return this.room > this.#line.aheadOf(guest.id);
  }

  /** How many more connections fit after evicting the idle ones. */
  get room(): number {
    const kept = [...this.#all.values()].filter(({ spare }) => !spare);
    return this.#settings.limits.maxProcesses - kept.length;
  }

  find(address: Address): Connection | undefined {
    return this.#all.get(keyOf(address));
  }

  async endAllOf(userId: string, reason: ProblemError): Promise<void> {
    await Promise.all(this.#of(userId).map(([key]) => this.#end(key, reason)));
  }

  endSpare(reason: ProblemError): void {
    for (const key of longestIdleFirst([...this.#all])) void this.#end(key, reason);
  }

  setSpare(address: Address, spare: boolean): void {
    const connection = this.#all.get(keyOf(address));
    if (connection) connection.yielding = spare;
  }

  end(address: Address, reason = abandoned()): Promise<void> {
    return this.#end(keyOf(address), reason);
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#sweeper);
    this.#counts.close();
    for (const key of this.#all.keys()) void this.#end(key, gatewayStopped());
    await Promise.all(this.#endings);
  }

  #of(userId: string): [string, Connection][] {
    return [...this.#all].filter(([, { enforcer }]) => enforcer.user.id === userId);
  }

  /** Ends the user's spare connections until one more fits their limit, or throws. */
  #makeRoomFor(user: User, elsewhere = 0, except?: string): void {
    const limit = user.limits.maxProcessesPerUser;
    const own = limit ? this.#of(user.id).filter(([key]) => key !== except) : [];
    const excess = limit ? own.length + elsewhere + 1 - limit : 0;
    if (excess <= 0) return;
    const spare = longestIdleFirst(own);
    if (spare.length >= excess) {
      return spare.slice(0, excess).forEach((key) => void this.#end(key, abandoned()));
    }
    const refusal = processLimit(limit);
    this.#services.events.emit('refused', user, refusal.problem);
    throw refusal;
  }

  /** The store answers before an agent has started, so one too many never gets a prompt. */
  async #countElsewhere(address: Address): Promise<void> {
    const elsewhere = await this.#counts.publish(address.user.id);
    try {
      if (elsewhere > 0) this.#makeRoomFor(address.user, elsewhere, keyOf(address));
    } catch (error) {
      await this.end(address, error as ProblemError);
    }
  }

  #makeRoom(user: User): void {
    const { maxProcesses } = this.#settings.limits;
    if (this.#all.size >= maxProcesses) this.#sweep();
    if (this.#all.size < maxProcesses) return;
    const longestIdle = longestIdleFirst([...this.#all])[0] ?? this.#hoarded(user);
    if (!longestIdle) {
      const refusal = tooManyProcesses(maxProcesses);
      this.#services.events.emit('refused', user, refusal.problem);
      throw refusal;
    }
    void this.#end(
      longestIdle,
      this.#all.get(longestIdle)?.enforcer.user.guest ? madeRoom() : abandoned(),
    );
  }

  /** A silent connection of another user who has several, and could renew them for ever. */
  #hoarded({ id }: User): string | undefined {
    const holders = new Set<string>();
    for (const [key, { silent, enforcer }] of this.#all) {
      if (!silent || enforcer.user.id === id) continue;
      if (holders.has(enforcer.user.id)) return key;
      holders.add(enforcer.user.id);
    }
    return undefined;
  }

  #sweep(): void {
    for (const [key, connection] of this.#all) {
      const reason = connection.expiry(Date.now());
      if (reason) void this.#end(key, reason);
    }
  }

  async #end(key: string, reason: ProblemError): Promise<void> {
    const connection = this.#all.get(key);
    if (!connection) return;
    const ending = connection.end(reason);
    this.#all.delete(key);
    this.#counts.changed(connection.enforcer.user.id);
    this.#endings.add(ending);
    await ending;
    this.#endings.delete(ending);
  }
}
