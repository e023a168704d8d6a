import { css, type CSSResult } from 'lit';
import { connected } from '../load-connected.js';
import { ConversationElement } from '../shared/conversation-element.js';
import type { RenderContext } from '../shared/view.js';

/**
 * A picker for the conversation's mode, and for each option that the agent has, such as its model.
 *
 * @element acp-options
 *
 * @csspart picker - The mode, the model or another option, with `data-option`.
 * @csspart options-button - In a composer's toolbar, the button that opens the pickers that have no room.
 * @csspart options - The list that it opens.
 */
export class AcpOptions extends ConversationElement {
  /** @internal */
  static override ownStyles: CSSResult[] = [
    css`
      .s-pickers {
        flex-wrap: wrap;
      }
      :host([slot='toolbar']) .s-pickers {
        flex-wrap: nowrap;
      }
      /* Its drop-down is placed against the composer. */
      :host([slot='toolbar']) .s-root {
        position: static;
        flex-direction: row;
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
    return connected(view)?.renderOptions(view);
  }
}
