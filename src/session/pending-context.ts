import type { PromptContext } from './state.js';

/** The App context that goes with a session's next prompt. */
export class PendingContext {
  items: readonly PromptContext[] = [];
  /** What was last set under each key, also if a prompt has taken it since. */
  readonly #latest = new Map<string, PromptContext | undefined>();

  set(key: string, context?: Omit<PromptContext, 'key'>): void {
    const item = context && { ...context, key };
    const others = this.items.filter((other) => other.key !== key);
    this.#latest.set(key, item);
    this.items = item ? [...others, item] : others;
  }

  take(): readonly PromptContext[] | undefined {
    const { items } = this;
    if (items.length === 0) return undefined;
    this.items = [];
    return items;
  }

  /** Takes back the context of a prompt that did not go through, unless it is out of date. */
  giveBack(items: readonly PromptContext[] = []): void {
    for (const item of items) {
      const isOutdated = this.#latest.has(item.key) && this.#latest.get(item.key) !== item;
      if (!isOutdated) this.set(item.key, item);
    }
  }
}
