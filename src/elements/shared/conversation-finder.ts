import type { ReactiveElement } from 'lit';
import { CONTEXT, type ConversationContext } from './conversation.js';

/** Finds the conversation that a `for` attribute names, and updates its host when that turns up later. */
export class ConversationFinder {
  readonly #host: ReactiveElement;
  readonly #observer = new MutationObserver(() => this.#host.requestUpdate());

  constructor(host: ReactiveElement) {
    this.#host = host;
  }

  /** `pending`: the element is there, but its tag is not defined yet. */
  find(id: string): ConversationContext | 'pending' | 'missing' {
    this.stop();
    const root = this.#host.getRootNode() as Document | ShadowRoot;
    const element = root.getElementById(id);
    const context = (element as { [CONTEXT]?: ConversationContext } | null)?.[CONTEXT];
    if (context) return context;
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
