import { html, nothing } from 'lit';
import type { Plan } from '../../session/state.js';
import { icon } from '../shared/icon.js';
import { renderMarkdown } from '../transcript/content.js';
import { transcriptStyles } from '../transcript/transcript.js';
import { chatStyles } from '../shared/chat-styles.js';
import { planStyles } from './styles.js';
import { contentOptionsOf } from '../shared/content-options.js';
import type { RenderContext } from '../shared/view.js';
import { wordsOf } from '../shared/words.js';
import { CHEVRON } from '../shared/picker.js';

export const styles = [transcriptStyles, chatStyles, planStyles];

const RING = 'M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11';
const MARKS = {
  pending: RING,
  in_progress: `${RING}m0 4a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3`,
  completed: `${RING}M5.8 8.2l1.6 1.6 2.9-3.3`,
};

/** It is open while there is work left, until the user says otherwise. */
function renderPlan(view: RenderContext, { entries, markdown }: Plan): unknown {
  const t = wordsOf(view);
  const { permissions, elicitations } = view.state;
  const done = entries.filter(({ status }) => status === 'completed').length;
  const current = entries.find(({ status }) => status === 'in_progress');
  const open =
    (Boolean(markdown) || done < entries.length) && permissions.length + elicitations.length === 0;
  return html`<details class="s-plan" part="plan" ?open=${open}>
    <summary>
      ${icon(CHEVRON)}<span class="s-title">${t('plan.title')}</span>
      <span class="s-muted s-line s-grow"><bdi class="s-current">${current?.content}</bdi></span>
      <span class="s-muted">
        ${entries.length > 0 ? t('plan.progress', { done, total: entries.length }) : nothing}
      </span>
    </summary>
    <div class="s-steps" tabindex="0">
      ${markdown ? renderMarkdown(markdown, contentOptionsOf(view)) : nothing}
      ${entries.map(({ content, status }) => {
        const known = status in MARKS ? status : 'pending';
        return html`<div class="s-step" data-status=${known}>
          <span role="img" aria-label=${t(`plan.${known}`)}>${icon(MARKS[known])}</span>
          <bdi>${content}</bdi>
        </div>`;
      })}
    </div>
  </details>`;
}

export function renderPlans(view: RenderContext, plans: readonly Plan[]): unknown {
  return html`<div class="s-tray">${plans.map((plan) => renderPlan(view, plan))}</div>`;
}
