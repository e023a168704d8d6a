import type { Logger } from 'pino';
import type { ProblemError } from '../../transport/problem.js';
import type { Settings } from '../config/settings.js';
import { abandoned, gatewayStopped, tooManyProcesses } from '../problems.js';
import { Connection } from './connection.js';
import type { Address } from './connection.js';

const keyOf = ({ user, agent, id }: Address): string => JSON.stringify([user.id, agent?.name, id]);

export const logFor = ({ user, agent, id }: Address, { log }: Settings): Logger =>
  log.child({ user: user.id, agent: agent?.name, connection: id });

/** Every connection of a gateway. Keeps their number within the limit, and ends those that expire. */
export class Connections {
  readonly #settings: Settings;
  readonly #all = new Map<string, Connection>();
  readonly #endings = new Set<Promise<void>>();
  readonly #sweeper: NodeJS.Timeout;
  #closed = false;

  constructor(settings: Settings) {
    this.#settings = settings;
    const { graceMs, idleMs } = settings.limits;
    const period = Math.max(10, Math.min(500, graceMs / 4, idleMs / 4));
    this.#sweeper = setInterval(() => this.#sweep(), period).unref();
  }

  /** The connection at this address, which is made if there is room. */
  claim(address: Address): Connection {
    if (this.#closed) throw gatewayStopped();
    const key = keyOf(address);
    let connection = this.#all.get(key);
    if (!connection) {
      this.#makeRoom();
      connection = new Connection(address, this.#settings, logFor(address, this.#settings));
      this.#all.set(key, connection);
    }
    return connection;
  }

  setSpare(address: Address, spare: boolean): void {
    const connection = this.#all.get(keyOf(address));
    if (connection) connection.yielding = spare;
  }

  end(address: Address): Promise<void> {
    return this.#end(keyOf(address), abandoned());
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#sweeper);
    for (const key of this.#all.keys()) void this.#end(key, gatewayStopped());
    await Promise.all(this.#endings);
  }

  #makeRoom(): void {
    const { maxProcesses } = this.#settings.limits;
    if (this.#all.size >= maxProcesses) this.#sweep();
    if (this.#all.size < maxProcesses) return;
    const [longestIdle] = [...this.#all]
      .filter(([, connection]) => connection.spare)
      .sort(([, a], [, b]) => a.activeAt - b.activeAt);
    if (!longestIdle) throw tooManyProcesses(maxProcesses);
    void this.#end(longestIdle[0], abandoned());
  }

  #sweep(): void {
    for (const [key, connection] of this.#all) {
      const reason = connection.expiry(Date.now());
      if (reason) void this.#end(key, reason);
    }
  }

  async #end(key: string, reason: ProblemError): Promise<void> {
    const ending = this.#all.get(key)?.end(reason);
    if (!ending) return;
    this.#all.delete(key);
    this.#endings.add(ending);
    await ending;
    this.#endings.delete(ending);
  }
}
