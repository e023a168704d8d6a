import type { Limits } from '../../gateway/config/types.js';
import type { Run } from './run.js';

const MAX_RUNS = 1000;

/** Runs that may be read again. They are kept apart from their threads, whose processes go sooner. */
export class KeptRuns {
  readonly #limits: Limits;
  /** The oldest first. */
  readonly #runs = new Map<string, Run>();
  readonly #expiries = new Map<string, NodeJS.Timeout>();

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  get(key: readonly string[]): Run | undefined {
    return this.#runs.get(JSON.stringify(key));
  }

  /** Whether any run of the thread is kept. A key names its user second, and its thread third. */
  hasAny(userId: string, threadId: string): boolean {
    const thread = `,${JSON.stringify([userId, threadId]).slice(1, -1)},`;
    return [...this.#runs.keys()].some((key) => key.startsWith(thread, key.indexOf(',')));
  }

  keep(key: readonly string[], run: Run): void {
    const id = JSON.stringify(key);
    this.#runs.set(id, run);
    void run.done.then(() => {
      this.#expiries.set(id, setTimeout(() => this.#drop(id), this.#limits.idleMs).unref());
      this.#trim(run);
    });
  }

  /** The largest go first for size, so that one long reply does not cost others their short ones. */
  #trim(newest: Run): void {
    const ended = [...this.#runs].filter(([, run]) => run.ended && run !== newest);
    for (const [id] of ended.splice(0, ended.length + 1 - MAX_RUNS)) this.#drop(id);
    let size = ended.reduce((sum, [, run]) => sum + run.events.size, 0);
    for (const [id, run] of ended.sort(([, a], [, b]) => b.events.size - a.events.size)) {
      if (size <= this.#limits.maxRunBytes) break;
      size -= run.events.size;
      this.#drop(id);
    }
  }

  #drop(id: string): void {
    clearTimeout(this.#expiries.get(id));
    this.#expiries.delete(id);
    this.#runs.delete(id);
  }
}
