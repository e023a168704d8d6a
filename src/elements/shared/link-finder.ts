import type { ReactiveElement } from 'lit';
import { LINK, type ConversationLink } from './conversation.js';

/** Finds the conversation that a `for` attribute names, and updates its host when that turns up later. */
export class LinkFinder {
  readonly #host: ReactiveElement;
  readonly #observer = new MutationObserver(() => this.#host.requestUpdate());

  constructor(host: ReactiveElement) {
    this.#host = host;
  }

  /** `pending`: the element is there, but its tag is not defined yet. */
  find(id: string): ConversationLink | 'pending' | 'missing' {
    this.stop();
    const root = this.#host.getRootNode() as Document | ShadowRoot;
    const element = root.getElementById(id);
    const link = (element as { [LINK]?: ConversationLink } | null)?.[LINK];
    if (link) return link;
    if (element?.matches(':not(:defined)') && !customElements.get(element.localName)) {
      void customElements.whenDefined(element.localName).then(() => this.#host.requestUpdate());
      return 'pending';
    }
    this.#observer.observe(root, { childList: true, subtree: true, attributeFilter: ['id'] });
    return 'missing';
  }

  stop(): void {
    this.#observer.disconnect();
  }
}
