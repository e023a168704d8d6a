import { html, nothing } from 'lit';
import { button } from '../shared/problem.js';
import type { RenderContext } from '../shared/view.js';
import { wordsOf } from '../shared/words.js';

/** Shows “Stopping…”, and then offers to end an agent that ignores `session/cancel`. */
export function renderStopping(view: RenderContext): unknown {
  const { stopping, session } = view.state;
  if (!stopping || !session) return nothing;
  const t = wordsOf(view);
  const isOverdue = stopping === 'overdue';
  const end = (): void => {
    void view.conversation.attempt(() => session.endAgent());
    view.focusInput();
  };
  return html`<div class="s-queued s-held" part="stopping">
    <span class="s-spinner"></span>
    <span class="s-muted s-grow" role="status"
      >${t(isOverdue ? 'stopping.overdue' : 'stopping.waiting')}</span
    >
    ${isOverdue ? button(t('stopping.end'), 'end-agent', end) : nothing}
  </div>`;
}
