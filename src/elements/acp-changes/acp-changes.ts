import { nothing, type CSSResult } from 'lit';
import { connected } from '../load-connected.js';
import { ConversationElement } from '../shared/conversation-element.js';
import { trayOnItsOwn } from '../shared/tray.js';
import type { RenderContext } from '../shared/view.js';
import type { ChangesWatch } from './watch.js';

/**
 * Every file that the conversation changed, with its diff. With a gateway, the user can revert a
 * file or everything since a prompt. It is empty while nothing has changed.
 *
 * @element acp-changes
 *
 * @csspart changes - The review of the changed files.
 * @csspart changes-summary - “3 files changed”, which opens and closes the review.
 * @csspart changed-file - One file, with its path in `data-path`.
 * @csspart revert - The button that reverts a file.
 * @csspart since - The picker of the prompt to go back to.
 * @csspart revert-since - The button that reverts everything since a prompt.
 * @csspart revert-confirm - The question before a revert of files that someone else has changed.
 * @csspart revert-anyway - Its button that reverts.
 * @csspart revert-cancel - Its button that does not.
 * @csspart undo-revert - The button that undoes the last revert.
 */
export class AcpChanges extends ConversationElement {
  /** @internal */
  static override ownStyles: CSSResult[] = [trayOnItsOwn];

  /**
   * The id of its `<acp-session>`. Without it, the one around it is used.
   * @attr for
   */
  declare for: string | undefined;
  #watch?: ChangesWatch;

  /** @internal */
  protected override renderView(view: RenderContext): unknown {
    const code = connected(view);
    const { session } = view.state;
    if (!code || !session) return nothing;
    if (this.#watch?.session !== session || this.#watch.view !== view) {
      this.#watch = new code.ChangesWatch(view, session);
    }
    return this.#watch.render();
  }
}
