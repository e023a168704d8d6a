/** In characters, for all the scopes of a store. Conversations past it are read for each search. */
const MAX_LENGTH = 24 * 2 ** 20;
const KEEP_MS = 5 * 60_000;

/**
 * The distinct words of conversations that were searched lately, so that each further letter that
 * a user types does not read every file again. A key stands for one version of a conversation.
 */
export class SearchCache {
  #words = new WeakMap<object, string>();
  #length = 0;

  /** Whether its text holds all of `words`, which are in lower case and have no white space. */
  async has(key: object, words: readonly string[], read: () => Promise<string>): Promise<boolean> {
    const text = this.#words.get(key) ?? this.#keep(key, await read());
    return words.every((word) => text.includes(word));
  }

  #keep(key: object, text: string): string {
    if (this.#length + text.length > MAX_LENGTH) return text;
    if (this.#length === 0) setTimeout(() => this.#clear(), KEEP_MS).unref();
    // The key counts as one, so that only the first entry starts the timer.
    this.#length += text.length + 1;
    this.#words.set(key, text);
    return text;
  }

  #clear(): void {
    this.#words = new WeakMap();
    this.#length = 0;
  }
}
