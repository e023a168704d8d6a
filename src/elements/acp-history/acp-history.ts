import { css, html, nothing, type CSSResult } from 'lit';
import type { Client } from '../../session/types.js';
import { ConversationElement } from '../shared/conversation-element.js';
import { Lazy } from '../shared/lazy.js';
import type { View } from '../shared/view.js';

const template = new Lazy(() => import('./list.js'));

/**
 * The user's conversations with the agent, to open or delete. It is empty if the agent lists none.
 *
 * @element acp-history
 *
 * @csspart history - The list of conversations.
 * @csspart history-item - The button that opens one of them.
 * @csspart history-delete - The button that deletes one of them.
 */
export class AcpHistory extends ConversationElement {
  /** @internal */
  static override ownStyles: CSSResult[] = [
    css`
      .s-history {
        overflow-y: auto;
      }
    `,
  ];

  /**
   * The id of its `<acp-session>`. Without it, the one around it is used.
   * @attr for
   */
  declare for: string | undefined;

  /** The client whose conversations have been asked for. */
  #listed?: Client;

  /** @internal */
  protected override updated(): void {
    const { client, session, capabilities } = this.view?.state ?? {};
    if (!client || !session || !capabilities?.list || client === this.#listed) return;
    this.#listed = client;
    client.listSessions({ refresh: true }).catch(this.view!.conversation.report);
  }

  /** @internal */
  protected override renderView(view: View): unknown {
    const list = view.state.capabilities?.list ? view.need(template)?.renderHistory(view) : nothing;
    // In the default arrangement, the drop-down around it is the part.
    return this.shadowRoot
      ? html`<div class="s-history" part="history" tabindex="-1">${list}</div>`
      : list;
  }
}
