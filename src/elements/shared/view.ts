import type { CSSResult, ReactiveElement } from 'lit';
import type { ConversationStore, ConversationState } from '../../conversation/types.js';
import { messageOf } from '../../transport/problem.js';
import { adopt } from './adopt.js';
import { baseStrings, type BaseStringKey } from './base-strings.js';
import type { ConversationContext } from './conversation.js';
import type { Lazy } from './lazy.js';
import { translator, type Translate } from './strings.js';

const RETRY_MS = { first: 500, longest: 30_000 };

/** What an element's templates work with: its conversation, its words and its own DOM. */
export class RenderContext {
  readonly host: ReactiveElement;
  readonly context: ConversationContext;
  readonly conversation: ConversationStore;
  readonly t: Translate<BaseStringKey>;
  readonly #awaited = new Set<Lazy<object>>();
  #retryMs = RETRY_MS.first;

  constructor(host: ReactiveElement, context: ConversationContext) {
    this.host = host;
    this.context = context;
    this.conversation = context.conversation;
    this.t = translator(baseStrings, () => context.element.strings);
  }

  get state(): ConversationState {
    return this.conversation.getSnapshot();
  }

  find<Found extends HTMLElement>(selector: string): Found | null {
    return this.host.renderRoot?.querySelector<Found>(selector) ?? null;
  }

  /** Moves the focus to the composer. */
  focusInput(): void {
    this.context.element.focus();
  }

  /** The module, with its `styles` in place, if it has loaded. Otherwise it renders again once it has. */
  need<Module extends object>(lazy: Lazy<Module>): Module | undefined {
    const { module } = lazy;
    const { styles } = (module ?? {}) as { styles?: CSSResult | CSSResult[] };
    const root = this.host.renderRoot.getRootNode();
    if (styles && root instanceof ShadowRoot) adopt(root, ...[styles].flat());
    if (!module && !this.#awaited.has(lazy)) void this.#load(lazy);
    return module;
  }

  async #load(lazy: Lazy<object>): Promise<void> {
    const { conversation } = this;
    this.#awaited.add(lazy);
    try {
      await lazy.load();
      const failure = this.state.notices.find(({ problem }) => problem.code === 'load-failed');
      if (failure) conversation.dismiss(failure);
    } catch (error) {
      const message = 'A part of the chat could not be loaded.';
      const remedy = 'Check the network. It is being tried again.';
      conversation.report({
        problem: { code: 'load-failed', message, remedy, detail: messageOf(error) },
      });
      await new Promise((resolve) => setTimeout(resolve, this.#retryMs));
      this.#retryMs = Math.min(this.#retryMs * 2, RETRY_MS.longest);
    }
    this.#awaited.delete(lazy);
    if (lazy.module || this.host.isConnected) this.host.requestUpdate();
  }
}
