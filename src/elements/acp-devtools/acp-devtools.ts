import {
  css,
  html,
  LitElement,
  nothing,
  type CSSResultGroup,
  type PropertyDeclarations,
} from 'lit';
import { Backoff } from '../../transport/backoff.js';
import type { Strings } from '../strings.js';
import type { DevtoolsPanel } from './panel.js';

const NOT_LOADED = 'The devtools did not load. Check the network. It is being tried again.';

/**
 * Shows a conversation's ACP, MCP and App traffic and its permission audit, and saves it as a
 * recording. It sees the traffic from the moment that it joins the page.
 *
 * @element acp-devtools
 *
 * @csspart panel - The box around everything.
 * @csspart tab - The button of one log, with `data-channel`.
 * @csspart filter - The field that filters the log.
 * @csspart clear - The button that empties the logs.
 * @csspart record - The button that downloads a recording.
 * @csspart log - The scrolling list.
 * @csspart row - One message or permission outcome.
 */
export class AcpDevtools extends LitElement {
  /** @internal */
  static override properties: PropertyDeclarations = {
    for: {},
    theme: {},
    strings: { attribute: false },
  };

  /** @internal */
  static override styles: CSSResultGroup = css`
    :host {
      display: block;
      contain: size layout;
      contain-intrinsic-size: 280px 320px;
    }
    :host([hidden]) {
      display: none;
    }
  `;

  /**
   * The id of the conversation element to watch.
   * @attr for
   */
  declare for: string | undefined;
  /**
   * `light` or `dark`. Without it the element follows the page.
   * @attr theme
   */
  declare theme: string | undefined;
  /** Replacements for the element's words, by key. Without them it takes the conversation's. */
  declare strings: Strings | undefined;

  #panel?: DevtoolsPanel;
  #loadFailed = false;
  readonly #backoff = new Backoff(500, 30_000);

  /** @internal */
  override connectedCallback(): void {
    super.connectedCallback();
    void this.#load();
  }

  /** @internal */
  protected override render(): unknown {
    if (this.#panel) return this.#panel.render();
    return this.#loadFailed ? html`<p role="alert">${NOT_LOADED}</p>` : nothing;
  }

  async #load(): Promise<void> {
    try {
      const { DevtoolsPanel } = await import('./panel.js');
      this.#panel ??= new DevtoolsPanel(this);
    } catch {
      this.#loadFailed = true;
      setTimeout(() => this.isConnected && this.#load(), this.#backoff.next());
    }
    this.requestUpdate();
  }
}
