import { toProblem, type Problem } from '../../transport/problem.js';
import type { Notice } from '../types.js';
import type { Warning } from './warnings.js';

interface ProblemsHost {
  /** What stops the conversation. */
  blocking(): Problem | undefined;
  /** What is wrong with a part of it, for as long as that lasts. */
  warnings(): Warning[];
  /** The problem that the transcript ends with. */
  inTranscript(): Problem | undefined;
  arose(problem: Problem): void;
  changed(): void;
}

/** These need no notice: `auth-required` is a status, and the others follow from the caller's own act. */
const UNREPORTED = ['auth-required', 'closed', 'session-closed', 'user-changed'];

const keyOf = ({ code, message }: Problem): string => `${code} ${message}`;

/** Gathers what is wrong from every part, and reports each problem once. */
export class Problems {
  readonly #host: ProblemsHost;
  /** The last action that failed. */
  #failed?: Notice;
  #current = new Map<string, Notice>();
  #announced = new Set<string>();
  readonly #dismissed = new Set<string>();

  constructor(host: ProblemsHost) {
    this.#host = host;
  }

  get notices(): Notice[] {
    const all = this.#gather();
    if (this.#host.blocking()) return [];
    const told = this.#host.inTranscript();
    const isHidden = (key: string): boolean =>
      this.#dismissed.has(key) || key === (told && keyOf(told));
    return [...all].flatMap(([key, notice]) => (isHidden(key) ? [] : notice));
  }

  report(error: unknown, severity: Notice['severity'] = 'error'): void {
    const problem = toProblem(error, 'failed', 'Try again.');
    if (UNREPORTED.includes(problem.code)) return;
    this.#failed = { problem, severity };
    this.#dismissed.delete(keyOf(problem));
    this.#host.changed();
  }

  clear(): void {
    if (!this.#failed) return;
    this.#failed = undefined;
    this.#host.changed();
  }

  dismiss({ problem }: Notice): void {
    this.#dismissed.add(keyOf(problem));
    this.#host.changed();
  }

  /** Reports each problem that was not there the last time. */
  announce(): void {
    const before = this.#announced;
    const now = this.#gather();
    this.#announced = new Set(now.keys());
    for (const key of this.#dismissed) if (!now.has(key)) this.#dismissed.delete(key);
    for (const [key, { problem }] of now) if (!before.has(key)) this.#host.arose(problem);
  }

  /** A notice stays the same object for as long as its problem lasts. */
  #gather(): Map<string, Notice> {
    const blocking = this.#host.blocking();
    const found: Notice[] = [
      ...(blocking ? [{ problem: blocking, severity: 'error' } as const] : []),
      ...(this.#failed ? [this.#failed] : []),
      ...this.#host.warnings().map((warning) => ({ ...warning, severity: 'warning' as const })),
    ];
    const entries = found.map((notice) => {
      const key = keyOf(notice.problem);
      return [key, this.#current.get(key) ?? notice] as const;
    });
    return (this.#current = new Map(entries));
  }
}
