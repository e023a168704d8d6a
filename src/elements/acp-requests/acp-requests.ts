import { css, html, nothing, type CSSResult } from 'lit';
import { connected } from '../load-connected.js';
import { ConversationElement } from '../shared/conversation-element.js';
import { button, renderProblem } from '../shared/problem.js';
import type { RenderContext } from '../shared/view.js';

/** The failure that kept the client from being created. */
function renderFailure(view: RenderContext): unknown {
  const { t, state, conversation } = view;
  const { src, client } = view.context.element;
  const goLive = (): void => void conversation.replayAgain(true).catch(() => undefined);
  const actions = [
    button(t('action.retry'), 'retry', () => conversation.retry()),
    state.replaying && (src || client) ? button(t('action.live'), 'live', goLive) : nothing,
  ];
  return state.problem && renderProblem(state.problem, view, { actions });
}

/**
 * What needs the user's attention: permission requests, forms, a sign-in and problems. It is empty
 * otherwise. A custom layout needs one, or the agent's questions go unseen.
 *
 * @element acp-requests
 *
 * @csspart problem - A failure with its remedy, with `data-code`.
 * @csspart retry - A button that tries again.
 * @csspart default-agent - The button that leaves an agent that does not start.
 * @csspart dismiss - The button that hides a problem.
 * @csspart reconnecting - The note that the connection is on its way back.
 * @csspart waiting - A guest's place in line.
 * @csspart sign-in - The card that asks for a sign-in.
 * @csspart sign-in-method - One of its buttons.
 * @csspart server-sign-in - The card that asks for a sign-in to an MCP server, with `data-server`.
 * @csspart server-sign-in-button - The button that opens the server's sign-in window.
 * @csspart permission - A permission card.
 * @csspart permission-option - One of its buttons, named as the option, with `data-kind`.
 * @csspart permission-scope - What its "always" buttons cover.
 * @csspart elicitation - A form or a link that the agent or a server asks about.
 * @csspart new - The button that starts a new conversation.
 * @csspart live - The button that leaves a recording for the live agent.
 */
export class AcpRequests extends ConversationElement {
  /** @internal */
  static override contentStyles: CSSResult[] = [
    css`
      .s-cards {
        display: flex;
        flex-direction: column;
        overflow-y: auto;
      }
    `,
  ];

  /**
   * The id of its `<acp-session>`. Without it, the one around it is used.
   * @attr for
   */
  declare for: string | undefined;

  /** @internal */
  protected override renderView(view: RenderContext): unknown {
    if (view.context.requestsHolder?.contains(this) === false) return nothing;
    const code = connected(view);
    return html`<div class="s-cards">
      ${code ? code.renderRequests(view) : renderFailure(view)}
    </div>`;
  }
}
