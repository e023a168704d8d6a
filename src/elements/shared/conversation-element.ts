import { ContextConsumer, ContextRoot } from '@lit/context';
import { css, html, LitElement, nothing, type CSSResult, type PropertyDeclarations } from 'lit';
import { connected } from '../load-connected.js';
import { adopt } from './adopt.js';
import { ignoreRepeatedClicks } from './clicks.js';
import { ColorScheme } from './color-scheme.js';
import { controls } from './controls.js';
import { CONTEXT, conversationContext, type ConversationContext } from './conversation.js';
import { containKeys } from './keys.js';
import { ConversationFinder } from './conversation-finder.js';
import { problemStyles, renderProblem } from './problem.js';
import { theme } from './theme.js';
import { RenderContext } from './view.js';

/** A framework may take an element out and put it back a few frames later. */
export const DISPOSAL_MS = 1000;

const hostStyles = css`
  :host {
    display: block;
    min-width: 0;
  }
  /* Inherited properties are the only way in for a page's global rules. */
  .s-root {
    all: initial;
    position: relative;
    display: flex;
    flex-direction: column;
    height: 100%;
    max-height: inherit;
    color-scheme: inherit;
    visibility: inherit;
    pointer-events: inherit;
    color: var(--_text);
    font: var(--_size) / 1.5 var(--_font);
    accent-color: var(--_accent);
    scrollbar-color: var(--_border) transparent;
  }
`;

/** Repeats the request of an element whose `<acp-session>` is defined after it. */
let contextRoot: ContextRoot | undefined;

/**
 * An element that shows a part of a conversation, which it finds by nesting or by `for`.
 * In the default arrangement it renders into the shadow root of `<acp-session>`, so that parts and
 * slots need no forwarding; anywhere else it has a shadow root of its own.
 */
export abstract class ConversationElement extends LitElement {
  /** @internal */
  static override properties: PropertyDeclarations = { for: {} };
  /** @internal Its styles in either place. */
  static contentStyles: CSSResult[] = [];
  /** @internal What it adds in a shadow root of its own. */
  static ownStyles: CSSResult[] = [];

  /** @internal Each subclass documents it. */
  declare for: string | undefined;
  /** @internal */
  protected view?: RenderContext;
  readonly #nested = new ContextConsumer(this, { context: conversationContext, subscribe: true });
  #finder?: ConversationFinder;
  #following?: AbortController;
  #disposal?: ReturnType<typeof setTimeout>;
  #isMissing = false;

  /** @internal */
  override connectedCallback(): void {
    clearTimeout(this.#disposal);
    if (!contextRoot) (contextRoot = new ContextRoot()).attach(document.documentElement);
    super.connectedCallback();
    this.requestUpdate();
  }

  /** @internal */
  override disconnectedCallback(): void {
    super.disconnectedCallback();
    this.#finder?.stop();
    this.#disposal = setTimeout(() => this.#follow(undefined), DISPOSAL_MS);
  }

  /** @internal With this defined, `moveBefore` keeps the Apps running. */
  connectedMoveCallback(): void {}

  /** @internal */
  protected override createRenderRoot(): HTMLElement | DocumentFragment {
    const { contentStyles, ownStyles } = this.constructor as typeof ConversationElement;
    const around = this.getRootNode() as ShadowRoot;
    if (around.host && CONTEXT in around.host) {
      adopt(around, ...contentStyles);
      return this;
    }
    const root = super.createRenderRoot() as ShadowRoot;
    adopt(root, theme, controls, problemStyles, hostStyles, ...contentStyles, ...ownStyles);
    containKeys(root);
    ignoreRepeatedClicks(root);
    new ColorScheme(this, () => this.view?.context.element.theme);
    return root;
  }

  /** @internal */
  protected override performUpdate(): void {
    if (this.isUpdatePending && this.isConnected) {
      this.#finder?.stop();
      const found = this.for
        ? (this.#finder ??= new ConversationFinder(this)).find(this.for)
        : (this.#nested.value ?? (this.closest(':not(:defined)') ? 'pending' : 'missing'));
      this.#isMissing = found === 'missing';
      this.#follow(typeof found === 'object' ? found : undefined);
    }
    super.performUpdate();
  }

  /** @internal */
  protected override render(): unknown {
    const content = this.view ? this.renderView(this.view) : this.#renderMissing();
    return this.shadowRoot ? html`<div class="s-root">${content}</div>` : content;
  }

  /** @internal */
  protected abstract renderView(view: RenderContext): unknown;

  /** @internal It has found a conversation, and shows it until `signal` aborts. */
  protected attached?(view: RenderContext, signal: AbortSignal): void;

  #follow(context: ConversationContext | undefined): void {
    if (context === this.view?.context) return;
    this.#following?.abort();
    this.view = context && new RenderContext(this, context);
    if (!context) return this.requestUpdate();
    const { signal } = (this.#following = new AbortController());
    for (const store of [context, context.conversation]) {
      signal.addEventListener(
        'abort',
        store.subscribe(() => this.requestUpdate()),
      );
    }
    const view = this.view!;
    const open = (event: Event): void => connected(view)?.openClickedPath(view, event);
    this.renderRoot?.addEventListener('click', open, { signal });
    if (this.shadowRoot) context.watch(this, signal);
    this.attached?.(view, signal);
  }

  #renderMissing(): unknown {
    if (!this.#isMissing) return nothing;
    return renderProblem({
      code: 'no-conversation',
      message: this.for
        ? `There is no <acp-session> with the id “${this.for}”.`
        : `This <${this.localName}> is not inside an <acp-session>.`,
      remedy: 'Put it inside one, or set its for attribute to the id of one.',
    });
  }
}
