import { css, html, nothing, type CSSResult, type TemplateResult } from 'lit';
import type { Problem } from '../../transport/problem.js';
import { icon } from './icon.js';
import { wordProblem } from './strings.js';
import type { RenderContext } from './view.js';

export const CROSS = 'm4 4 8 8m0-8-8 8';
const ALERT = 'M8 1.8a6.2 6.2 0 1 0 0 12.4A6.2 6.2 0 0 0 8 1.8M8 5v3.5M8 11v0';

export function button(label: string, part: string, action: () => unknown): TemplateResult {
  return html`<button class="s-button" part=${part} @click=${action}>${label}</button>`;
}

export function iconButton(
  label: string,
  part: string,
  path: string,
  action: () => unknown,
  { repeat = false } = {},
): TemplateResult {
  return html`<button
    class="s-quiet"
    part=${part}
    aria-label=${label}
    title=${label}
    ?data-repeat=${repeat}
    @click=${action}
  >
    ${icon(path)}
  </button>`;
}

export interface ProblemOptions {
  actions?: unknown;
  dismiss?(): void;
  /** The conversation goes on in spite of it. */
  mild?: boolean;
}

export function renderProblem(
  problem: Problem,
  view?: RenderContext,
  { actions, dismiss, mild }: ProblemOptions = {},
): TemplateResult {
  const { message, remedy, detail, code } = wordProblem(problem, view?.context.element.strings);
  return html`<div class="s-problem" part="problem" data-code=${code} ?data-mild=${mild}>
    ${icon(ALERT)}
    <div class="s-grow">
      <div role="alert">
        <div class="s-title" dir="auto">${message}</div>
        <div class="s-muted" dir="auto">${remedy}</div>
      </div>
      ${detail ? html`<pre class="s-code" dir="ltr" tabindex="0">${detail}</pre>` : nothing}
      ${actions ? html`<div class="s-actions">${actions}</div>` : nothing}
    </div>
    ${dismiss && view ? iconButton(view.t('action.dismiss'), 'dismiss', CROSS, dismiss) : nothing}
  </div>`;
}

export const problemStyles: CSSResult = css`
  .s-problem {
    display: flex;
    gap: 10px;
    margin-bottom: 8px;
    padding: 10px 12px;
    border: 1px solid color-mix(in srgb, var(--_tone) 28%, var(--_bg));
    border-radius: var(--_radius);
    background: color-mix(in srgb, var(--_tone) 5%, var(--_bg));
    overflow-wrap: anywhere;
    --_tone: var(--_danger);
  }
  .s-problem[data-mild] {
    --_tone: var(--_warning);
  }
  .s-problem > .s-icon {
    margin-top: 3px;
    color: var(--_tone);
  }
  .s-problem > .s-quiet {
    align-self: start;
    margin: -4px -6px;
  }
  .s-problem :is(.s-code, .s-actions) {
    margin-top: 8px;
  }
  .s-problem .s-code {
    max-height: 8em;
    background: var(--_bg);
  }
  .s-title {
    font-weight: 550;
  }
`;
