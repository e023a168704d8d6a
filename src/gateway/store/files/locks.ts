import { randomUUID } from 'node:crypto';
import { existsSync, utimesSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { conversationInUse, leaseLost } from '../problems.js';
import { makeFolder, namesIn, parseJson, PRIVATE, readText, removeFile, statOf } from './disk.js';

const FOLDER = 'locks';
const RENEWALS = 3;
const RETRY_MS = 10;

const Holder = z.object({ host: z.string(), pid: z.int().min(1), startedAt: z.number() });
type Holder = z.infer<typeof Holder>;
const SELF: Holder = { host: hostname(), pid: process.pid, startedAt: performance.timeOrigin };

export interface Lock {
  readonly lost: AbortSignal;
  /** Throws `lease-lost` unless the lock is still held. */
  check(): void;
  release(): void;
}

function hasExited({ host, pid, startedAt }: Holder): boolean {
  if (host !== SELF.host) return false;
  // A restarted container gives the gateway the same process id again.
  if (pid === SELF.pid) return startedAt !== SELF.startedAt;
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}

/** The names in `folder` that someone has locked, or had locked when they were killed. */
export const lockedNames = (folder: string): string[] =>
  namesIn(join(folder, FOLDER)).map((file) => file.slice(0, file.indexOf('.')));

/**
 * Locks between processes. A contender writes a file of its own and then looks for rivals, so of
 * two at least one sees the other. No file name is used twice, so removing a stale lock cannot
 * remove a new one, and a holder whose file is gone knows that it has been replaced.
 */
export class Locks {
  readonly #expiryMs: number;
  readonly #held = new Map<string, AbortController>();
  readonly #timer: NodeJS.Timeout;

  /** A lock is stale once its process has exited, or has not renewed it for `expiryMs`. */
  constructor(expiryMs: number) {
    this.#expiryMs = expiryMs;
    this.#timer = setInterval(() => this.#renew(), expiryMs / RENEWALS).unref();
  }

  /** Locks `name` in `folder`. Rejects with `conversation-in-use` if it is held for all of `waitMs`. */
  async acquire(folder: string, name: string, waitMs: number): Promise<Lock> {
    const locks = join(folder, FOLDER);
    const deadline = Date.now() + waitMs;
    makeFolder(locks);
    for (let attempt = 0; ; attempt++) {
      const own = join(locks, `${name}.${randomUUID()}`);
      let rival: string | undefined;
      try {
        writeFileSync(own, JSON.stringify({ version: 1, ...SELF }), PRIVATE);
        rival = namesIn(locks)
          .filter((file) => file.startsWith(`${name}.`))
          .map((file) => join(locks, file))
          .map((path) => (path === own ? undefined : this.#liveHolder(path)))
          .find(Boolean);
        if (!rival) return this.#hold(own);
      } finally {
        if (!this.#held.has(own)) removeFile(own);
      }
      // Two that came at once have both stepped back, so there is always a second attempt.
      if (attempt > 0 && Date.now() >= deadline) throw conversationInUse(rival);
      await delay(Math.random() * RETRY_MS);
    }
  }

  /** Whether a live process holds `name` in `folder`. */
  isHeld(folder: string, name: string): boolean {
    const locks = join(folder, FOLDER);
    return namesIn(locks).some(
      (file) => file.startsWith(`${name}.`) && this.#liveHolder(join(locks, file)),
    );
  }

  close(): void {
    clearInterval(this.#timer);
    for (const path of this.#held.keys()) this.#release(path);
  }

  /** Describes who holds the lock file, or removes it if it is stale. */
  #liveHolder(path: string): string | undefined {
    const renewedAt = statOf(path)?.mtimeMs ?? 0;
    const holder = Holder.safeParse(parseJson(readText(path) ?? '')).data;
    if (Date.now() - renewedAt <= this.#expiryMs && !(holder && hasExited(holder))) {
      return holder ? `process ${holder.pid} on ${holder.host}` : 'an unknown process';
    }
    removeFile(path);
    return undefined;
  }

  #hold(path: string): Lock {
    const controller = new AbortController();
    this.#held.set(path, controller);
    return {
      lost: controller.signal,
      check() {
        if (!existsSync(path)) throw leaseLost();
      },
      release: () => this.#release(path),
    };
  }

  #release(path: string): void {
    if (this.#held.delete(path)) removeFile(path);
  }

  #renew(): void {
    const now = new Date();
    for (const [path, controller] of this.#held) {
      try {
        utimesSync(path, now, now);
      } catch {
        // After any other failure the lock expires, and its next check or renewal says so.
        if (!existsSync(path)) controller.abort(leaseLost());
      }
    }
  }
}
