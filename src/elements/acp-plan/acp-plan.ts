import { nothing, type CSSResult } from 'lit';
import { ConversationElement } from '../shared/conversation-element.js';
import { Lazy } from '../shared/lazy.js';
import { trayOnItsOwn } from '../shared/tray.js';
import type { RenderContext } from '../shared/view.js';

const template = new Lazy(() => import('./plans.js'));

/**
 * The agent's plan, with the status of each step. It is empty while there is none.
 *
 * @element acp-plan
 *
 * @csspart plan - The agent's plan.
 */
export class AcpPlan extends ConversationElement {
  /** @internal */
  static override ownStyles: CSSResult[] = [trayOnItsOwn];

  /**
   * The id of its `<acp-session>`. Without it, the one around it is used.
   * @attr for
   */
  declare for: string | undefined;

  /** @internal */
  protected override renderView(view: RenderContext): unknown {
    const plans = view.state.plans?.filter(({ entries, markdown }) => entries.length || markdown);
    return plans?.length ? view.need(template)?.renderPlans(view, plans) : nothing;
  }
}
