import { LINK, type ConversationLink } from '../shared/conversation.js';
import type { McpAppView } from './mcp-app-view.js';
import { noConversation } from './problems.js';
import { launchTarget, type Target } from './target.js';

/** Reads a view's target, and updates the view when the element that `for` names turns up. */
export class TargetFinder {
  readonly #view: McpAppView;
  readonly #observer = new MutationObserver(() => this.#view.requestUpdate());

  constructor(view: McpAppView) {
    this.#view = view;
  }

  find(): Target {
    const view = this.#view;
    this.stop();
    if (view.embedded) return view.embedded;
    if (!view.for) return launchTarget(view);

    const root = view.getRootNode() as Document | ShadowRoot;
    const element = root.getElementById(view.for);
    const link = (element as { [LINK]?: ConversationLink } | null)?.[LINK];
    if (link) return launchTarget(view, link);
    if (element?.matches(':not(:defined)') && !customElements.get(element.localName)) {
      void customElements.whenDefined(element.localName).then(() => view.requestUpdate());
      return {};
    }
    this.#observer.observe(root, { childList: true, subtree: true, attributeFilter: ['id'] });
    return { problem: noConversation(view.for) };
  }

  stop(): void {
    this.#observer.disconnect();
  }
}
