import { html, nothing } from 'lit';
import { localeOf } from '../shared/locale.js';
import type { RenderContext } from '../shared/view.js';
import { wordsOf } from '../shared/words.js';

/** From this share on, the context window counts as nearly full. */
const FULL = 0.85;

function money(amount: number, currency: string, locale: string | undefined): string {
  if (!/^[a-z]{3}$/i.test(currency)) return `${amount.toLocaleString(locale)} ${currency}`;
  const maximumFractionDigits = amount < 0.01 ? 4 : 2;
  return amount.toLocaleString(locale, { style: 'currency', currency, maximumFractionDigits });
}

/** A pie, since a ring with no text beside it looks like a spinner. */
export function renderUsage(view: RenderContext): unknown {
  const { used, size, cost } = view.state.usage ?? {};
  if (used === undefined || !size) return nothing;
  const locale = localeOf(view.context.element);
  const share = Math.min(used / size, 1);
  const counts = { used: used.toLocaleString(locale), size: size.toLocaleString(locale) };
  const price = cost && money(cost.amount, cost.currency, locale);
  const label = [wordsOf(view)('usage.context', counts), price].filter(Boolean).join(' · ');
  return html`<span
    class="s-usage s-muted"
    part="usage"
    role="img"
    aria-label=${label}
    title=${label}
    ?data-full=${share >= FULL}
  >
    <svg class="s-icon" viewBox="0 0 16 16">
      <g stroke-width="7" stroke-linecap="butt">
        <circle cx="8" cy="8" r="3.5" />
        <circle cx="8" cy="8" r="3.5" pathLength="1" stroke-dasharray="${share} 1" />
      </g>
    </svg>
    <span class="s-wide">
      ${[share.toLocaleString(locale, { style: 'percent' }), price].filter(Boolean).join(' · ')}
    </span>
  </span>`;
}
