import { asJson, type Json } from '../protocol.js';
import { headerMarks } from './param-headers.js';

/** Room for some ten thousand tools with such rules. */
const MAX_LENGTH = 2 ** 20;

export interface CallRule {
  /** The part of the tool's input schema that `paramHeaders` reads. */
  readonly marks?: Json;
  readonly needsTask?: boolean;
}

/** How the listed tools must be called. Most need nothing, and of those nothing is kept. */
export class CallRules {
  /** As JSON, by the tool's name, the least recently listed first. */
  readonly #rules = new Map<string, string>();
  #length = 0;

  of(name: unknown): CallRule {
    return JSON.parse(this.#rules.get(name as string) ?? '{}') as CallRule;
  }

  remember({ name, inputSchema, execution }: Json): void {
    if (typeof name !== 'string') return;
    this.#forget(name);
    const marks = headerMarks(inputSchema);
    const needsTask = asJson(execution).taskSupport === 'required';
    if (!marks && !needsTask) return;
    const rule = JSON.stringify({ marks, needsTask } satisfies CallRule);
    this.#rules.set(name, rule);
    this.#length += name.length + rule.length;
    for (const oldest of this.#rules.keys()) {
      if (this.#length <= MAX_LENGTH) break;
      this.#forget(oldest);
    }
  }

  #forget(name: string): void {
    const rule = this.#rules.get(name);
    if (rule !== undefined) this.#length -= name.length + rule.length;
    this.#rules.delete(name);
  }
}
