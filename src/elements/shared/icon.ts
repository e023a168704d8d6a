import { html, type TemplateResult } from 'lit';

/** A decorative line drawing from a path on a 16 by 16 grid. */
export function icon(path: string): TemplateResult {
  return html`<svg class="s-icon" viewBox="0 0 16 16" aria-hidden="true"><path d=${path} /></svg>`;
}
