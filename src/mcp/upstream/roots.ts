import type { Json } from '../protocol.js';

/** The folders that a server is told of in answer to `roots/list`. */
export class Roots {
  readonly #folders: () => readonly string[] | Promise<readonly string[]>;
  /** Undefined until the server has asked. */
  #told: string | undefined;

  constructor(folders: () => readonly string[] | Promise<readonly string[]>) {
    this.#folders = folders;
  }

  async list(): Promise<Json> {
    const roots = await this.#current();
    this.#told = JSON.stringify(roots);
    return { roots };
  }

  /** True once for each change, and only if the server has asked before. */
  async changed(): Promise<boolean> {
    if (this.#told === undefined) return false;
    const now = JSON.stringify(await this.#current());
    const changed = now !== this.#told;
    this.#told = now;
    return changed;
  }

  async #current(): Promise<Json[]> {
    return [...new Set(await this.#folders())].map((folder) => {
      const windows = /^([a-z]:|\\\\)/i.test(folder);
      const names = folder.split(windows ? /[\\/]/ : '/').filter(Boolean);
      const path = names
        .map(encodeURIComponent)
        .join('/')
        .replace(/^(\w)%3A/, '$1:');
      const uri = folder.startsWith('\\\\') ? `file://${path}` : `file:///${path}`;
      return { uri, name: names.at(-1) ?? folder };
    });
  }
}
