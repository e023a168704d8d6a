import type { ReactiveController, ReactiveElement } from 'lit';

type Host = ReactiveElement & { readonly status: string };

/**
 * A library that morphs the DOM resets an element's attributes to the server's markup, which lacks
 * the reflected state. That markup never has `status`, so its removal identifies a morph. This puts
 * the state back, except for an attribute that the server has changed since its last markup.
 */
export class MorphGuard implements ReactiveController {
  readonly #host: Host;
  readonly #names: readonly string[];
  #markup?: (string | null)[];
  #state?: (string | null)[];

  /** `names` are the attributes that both the markup and the element set. */
  constructor(host: Host, names: readonly string[] = []) {
    this.#host = host;
    this.#names = names;
    host.addController(this);
  }

  hostConnected(): void {
    if (this.#markup) return;
    const host = this.#host;
    this.#markup = this.#read();
    const check = (): unknown =>
      host.getAttribute('status') !== host.status && host.requestUpdate();
    new MutationObserver(check).observe(host, { attributeFilter: ['status'] });
  }

  hostUpdate(): void {
    const host = this.#host;
    const state = this.#state;
    if (state && !host.hasAttribute('status')) {
      const markup = this.#read();
      this.#names.forEach((name, index) => {
        if (markup[index] !== this.#markup![index]) return;
        if (state[index] === null) host.removeAttribute(name);
        else host.setAttribute(name, state[index]!);
      });
      this.#markup = markup;
    }
    if (host.getAttribute('status') !== host.status) host.setAttribute('status', host.status);
  }

  hostUpdated(): void {
    this.#state = this.#read();
  }

  #read(): (string | null)[] {
    return this.#names.map((name) => this.#host.getAttribute(name));
  }
}
