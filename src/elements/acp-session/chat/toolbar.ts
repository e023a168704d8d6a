import type { SessionConfigOption } from '@agentclientprotocol/sdk';
import { html, nothing } from 'lit';
import type { Session } from '../../../session/types.js';
import { iconButton } from '../problem.js';
import type { Chat } from './chat.js';
import { localeOf } from './locale.js';
import { renderPicker } from './picker.js';

const CLIP =
  'm13 7.6-4.9 4.9a3.2 3.2 0 0 1-4.6-4.6l5-5a2.1 2.1 0 0 1 3 3l-4.9 4.9a1 1 0 0 1-1.5-1.5L9.6 4.8';
/** From this share on, the context window counts as nearly full. */
const FULL = 0.85;

export function renderAttachButton(chat: Chat): unknown {
  const { image, audio, embeddedContext } = chat.client.getSnapshot().capabilities;
  if (!image && !audio && !embeddedContext) return nothing;
  const media = [image && 'image/*', audio && 'audio/*'].filter(Boolean).join();
  const picked = (event: Event): void => {
    const input = event.target as HTMLInputElement;
    chat.attach([...(input.files ?? [])]);
    input.value = '';
    chat.element.focus();
  };
  const pick = (): void => chat.shell.find('.s-files')?.click();
  return html`${iconButton(chat.t('composer.attach'), 'attach', CLIP, pick)}
    <input
      class="s-files"
      type="file"
      multiple
      hidden
      accept=${embeddedContext ? nothing : media}
      @change=${picked}
    />`;
}

function renderOption(chat: Chat, session: Session, option: SessionConfigOption): unknown {
  const { id, name } = option;
  const pick = (value: string | boolean): unknown =>
    chat.problems.attempt(() => session.setConfigOption(id, value));
  if (option.type === 'select') {
    const { currentValue: value, options: choices } = option;
    return renderPicker({ label: name, part: 'picker', id, value, choices, pick });
  }
  if (option.type !== 'boolean') return nothing;
  return html`<button
    class="s-quiet s-switch"
    part="picker"
    role="switch"
    data-option=${id}
    aria-checked=${option.currentValue}
    title=${option.description ?? nothing}
    @click=${() => pick(!option.currentValue)}
  >
    ${name}
  </button>`;
}

export function renderPickers(chat: Chat): unknown {
  const { session } = chat.connection;
  if (!session) return nothing;
  const { modes, modeId, configOptions } = session.getSnapshot();
  // An agent may list its modes both ways, and then the option is the one to use.
  const listed = configOptions.some(({ category, id }) => (category ?? id) === 'mode');
  return html`${
    modes.length > 1 && !listed
      ? renderPicker({
          label: chat.t('composer.mode'),
          part: 'picker',
          id: 'mode',
          value: modeId,
          choices: modes.map((mode) => ({ ...mode, value: mode.id })),
          pick: (id) => chat.problems.attempt(() => session.setMode(id)),
        })
      : nothing
  }
  ${configOptions.map((option) => renderOption(chat, session, option))}`;
}

function money(amount: number, currency: string, locale: string | undefined): string {
  if (!/^[a-z]{3}$/i.test(currency)) return `${amount.toLocaleString(locale)} ${currency}`;
  const maximumFractionDigits = amount < 0.01 ? 4 : 2;
  return amount.toLocaleString(locale, { style: 'currency', currency, maximumFractionDigits });
}

export function renderUsage(chat: Chat): unknown {
  const { used, size, cost } = chat.state?.usage ?? {};
  if (used === undefined || !size) return nothing;
  const locale = localeOf(chat.element);
  const share = Math.min(used / size, 1);
  const counts = { used: used.toLocaleString(locale), size: size.toLocaleString(locale) };
  const price = cost && money(cost.amount, cost.currency, locale);
  const label = [chat.t('usage.context', counts), price].filter(Boolean).join(' · ');
  return html`<span
    class="s-usage s-muted"
    part="usage"
    role="img"
    aria-label=${label}
    title=${label}
    ?data-full=${share >= FULL}
  >
    <svg class="s-icon" viewBox="0 0 16 16">
      <circle cx="8" cy="8" r="6" />
      <circle cx="8" cy="8" r="6" pathLength="1" stroke-dasharray="${share} 1" />
    </svg>
    <span class="s-wide">
      ${[share.toLocaleString(locale, { style: 'percent' }), price].filter(Boolean).join(' · ')}
    </span>
  </span>`;
}
