import { css, html, nothing, type CSSResult } from 'lit';
import type { Client } from '../../session/types.js';
import { ConversationElement } from '../shared/conversation-element.js';
import { Lazy } from '../shared/lazy.js';
import type { RenderContext } from '../shared/view.js';

const template = new Lazy(() => import('./list.js'));

/**
 * The user's conversations with the agent, to search, open, stop, rename, export or delete. It is empty if the agent lists none.
 *
 * @element acp-history
 *
 * @csspart history - The list of conversations.
 * @csspart history-item - The button that opens one of them.
 * @csspart history-delete - The button that deletes one of them.
 * @csspart history-search - The search field.
 * @csspart history-notify - The button that turns the browser's notifications on or off.
 * @csspart history-day - The heading of a day.
 * @csspart history-status - The mark of a conversation, with `data-status`: `running`, `needs-user` or `unread`.
 * @csspart history-stop - The button that stops its turn.
 * @csspart history-rename - The button that renames it.
 * @csspart history-title-input - The field for its new title.
 * @csspart history-export - The button that saves it as Markdown.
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
  protected override renderView(view: RenderContext): unknown {
    const { client, capabilities } = view.state;
    const list =
      client && capabilities?.list ? view.need(template)?.renderHistory(view, client) : nothing;
    // In the default arrangement, the drop-down around it is the part.
    return this.shadowRoot
      ? html`<div class="s-history" part="history" tabindex="-1">${list}</div>`
      : list;
  }
}
