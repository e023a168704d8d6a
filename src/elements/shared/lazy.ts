/** A module that is fetched on first need. After a failure, the next need fetches it again. */
export class Lazy<Module extends object> {
  module?: Module;
  readonly #fetch: () => Promise<Module>;
  #loading?: Promise<Module>;

  constructor(fetch: () => Promise<Module>) {
    this.#fetch = fetch;
  }

  load(): Promise<Module> {
    return (this.#loading ??= this.#fetch().then(
      (module) => (this.module = module),
      (error: unknown) => {
        this.#loading = undefined;
        throw error;
      },
    ));
  }
}
