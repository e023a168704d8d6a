import { css, type CSSResult } from 'lit';
import { connected } from '../load-connected.js';
import { ConversationElement } from '../shared/conversation-element.js';
import type { View } from '../shared/view.js';

/**
 * A picker for the conversation's mode, and for each option that the agent has, such as its model.
 *
 * @element acp-options
 *
 * @csspart picker - The mode, the model or another option, with `data-option`.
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
    `,
  ];

  /**
   * The id of its `<acp-session>`. Without it, the one around it is used.
   * @attr for
   */
  declare for: string | undefined;

  /** @internal */
  protected override renderView(view: View): unknown {
    return connected(view)?.renderOptions(view);
  }
}
