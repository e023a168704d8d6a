import { sameJson } from '../transport/checks.js';
import { CONTEXT_KEY, QUEUE_KEY } from '../transport/saved.js';
import type { PendingContext } from './pending-context.js';
import type { SavedChange, SavedValues } from './saved-values.js';
import type { PromptContext, QueuedPrompt } from './state.js';
import type { Turns } from './turns.js';

const listOf = <Item>(value: unknown): Item[] => (Array.isArray(value) ? value : []);

/** Keeps a session's queue and App context at the gateway, and merges other writers' changes. */
export class SavedPrompts {
  /** Set once the session closes, which empties the local queue but must leave the stored one. */
  stopped = false;
  readonly #saved: SavedValues;
  readonly #turns: Turns;
  readonly #context: PendingContext;
  readonly #last = new Map<string, readonly unknown[]>();
  #merging = false;

  constructor(saved: SavedValues, turns: Turns, context: PendingContext) {
    this.#saved = saved;
    this.#turns = turns;
    this.#context = context;
    saved.changes.add((change) => this.#merge(change));
  }

  /** Call it after any change of the session. */
  save(): void {
    if (this.stopped || this.#merging || !this.#saved.enabled) return;
    const { waiting, unsent, stopping } = this.#turns;
    // A prompt that was sent may yet be lost with the gateway, and those behind it must not overtake it.
    this.#saveList(QUEUE_KEY, waiting.length > 0 && !stopping ? unsent : waiting);
    this.#saveList(CONTEXT_KEY, this.#context.items);
  }

  #saveList(key: string, items: readonly unknown[]): void {
    const last = this.#last.get(key) ?? [];
    const isSame = (item: unknown, index: number): boolean => sameJson(item, last[index]);
    if (items.length !== last.length || !items.every(isSame)) this.#saved.set(key, items);
    this.#last.set(key, items);
  }

  /** Applies the difference that the other writer made, so that a change from here also stands. */
  #merge({ key, value, before }: SavedChange): void {
    if (key !== QUEUE_KEY && key !== CONTEXT_KEY) return;
    this.#merging = true;
    if (key === QUEUE_KEY) this.#mergeQueue(listOf(before), listOf(value));
    else this.#mergeContext(listOf(before), listOf(value));
    this.#merging = false;
    this.#last.set(key, listOf(value));
  }

  #mergeQueue(before: QueuedPrompt[], after: QueuedPrompt[]): void {
    const lacks = (list: QueuedPrompt[], { id }: QueuedPrompt): boolean =>
      !list.some((other) => other.id === id);
    const isWaiting = (prompt: QueuedPrompt): boolean => !lacks(this.#turns.waiting, prompt);
    for (const prompt of before) {
      if (lacks(after, prompt) && isWaiting(prompt)) this.#turns.remove(prompt.id);
    }
    for (const prompt of after) if (prompt.held) this.#turns.holdOne(prompt.id);
    this.#turns.restore(after.filter((prompt) => lacks(before, prompt) || isWaiting(prompt)));
  }

  #mergeContext(before: PromptContext[], after: PromptContext[]): void {
    for (const { key } of [...before, ...after]) {
      const [was, is] = [before, after].map((list) => list.find((item) => item.key === key));
      if (!sameJson(was, is)) this.#context.set(key, is);
    }
  }
}
