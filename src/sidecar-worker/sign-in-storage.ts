/**
 * The sign-ins to the page's servers. They are in `sessionStorage`, and so last as long as the tab.
 * With no scope, or where the browser refuses, they last as long as the page.
 */
export class SignInStorage {
  readonly #scope: () => string | undefined;
  readonly #memory = new Map<string, string>();

  constructor(scope: () => string | undefined) {
    this.#scope = scope;
  }

  load(server: string): string | undefined {
    const key = this.#key(server);
    try {
      return this.#memory.get(key) ?? sessionStorage.getItem(key) ?? undefined;
    } catch {
      return undefined;
    }
  }

  save(server: string, text: string): void {
    const key = this.#key(server);
    this.#memory.set(key, text);
    if (this.#scope() === undefined) return;
    try {
      sessionStorage.removeItem(key);
      sessionStorage.setItem(key, text);
      // Another element of the page may share the entry, and refresh its tokens.
      this.#memory.delete(key);
    } catch {
      // The copy in memory stands.
    }
  }

  /** Forgets what is in memory, which has no scope to tell one user's from the next. */
  clear(): void {
    this.#memory.clear();
  }

  #key(server: string): string {
    return `acp-elements:sign-in:${JSON.stringify([this.#scope(), server])}`;
  }
}
