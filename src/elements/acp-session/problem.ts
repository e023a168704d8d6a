import { html, nothing, type TemplateResult } from 'lit';
import type { Problem } from '../../transport/problem.js';
import { icon } from '../shared/icon.js';
import { wordProblem } from '../shared/strings.js';
import type { Shell } from './shell.js';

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
): TemplateResult {
  return html`<button
    class="s-quiet"
    part=${part}
    aria-label=${label}
    title=${label}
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
  shell: Shell,
  problem: Problem,
  { actions, dismiss, mild }: ProblemOptions,
): TemplateResult {
  const { message, remedy, detail, code } = wordProblem(problem, shell.element.strings);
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
    ${dismiss ? iconButton(shell.t('action.dismiss'), 'dismiss', CROSS, dismiss) : nothing}
  </div>`;
}
