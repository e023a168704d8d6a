import type { SessionConfigOption } from '@agentclientprotocol/sdk';
import { html, nothing } from 'lit';
import type { Session } from '../../../session/types.js';
import { iconButton } from '../problem.js';
import type { Chat } from './chat.js';
import { localeOf } from './locale.js';
import { renderPicker } from './picker.js';

const CLIP =
  'm13 7.6-4.9 4.9a3.2 3.2 0 0 1-4.6-4.6l5-5a2.1 2.1 0 0 1 3 3l-4.9 4.9a1 1 0 0 1-1.5-1.5L9.6 4.8';
const SLIDERS =
  'M2.5 5H8m3.4 0h2.1M2.5 11h2.1M8 11h5.5M8 5a1.7 1.7 0 1 0 3.4 0A1.7 1.7 0 0 0 8 5m0 6a1.7 1.7 0 1 0-3.4 0A1.7 1.7 0 0 0 8 11';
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

interface Control {
  name: string;
  /** With `named`, its name is shown beside it. */
  render(named: boolean): unknown;
}

function optionControl(chat: Chat, session: Session, option: SessionConfigOption): Control[] {
  const { id, name } = option;
  const pick = (value: string | boolean): unknown =>
    chat.problems.attempt(() => session.setConfigOption(id, value));
  if (option.type === 'select') {
    const picker = { label: name, id, value: option.currentValue, choices: option.options, pick };
    return [{ name, render: () => renderPicker({ ...picker, part: 'picker' }) }];
  }
  const render = (named: boolean): unknown =>
    html`<button
      class="s-quiet s-switch"
      part="picker"
      role="switch"
      data-option=${id}
      aria-label=${name}
      aria-checked=${option.currentValue}
      title=${option.description ?? nothing}
      @click=${() => pick(!option.currentValue)}
    >
      ${named ? nothing : name}
    </button>`;
  return option.type === 'boolean' ? [{ name, render }] : [];
}

function controlsOf(chat: Chat, session: Session): Control[] {
  const { modes, modeId, configOptions } = session.getSnapshot();
  const options = configOptions.flatMap((option) => optionControl(chat, session, option));
  // An agent may list its modes both ways, and then the option is the one to use.
  const listed = configOptions.some(({ category, id }) => (category ?? id) === 'mode');
  if (listed || modes.length < 2) return options;
  const name = chat.t('composer.mode');
  const render = (): unknown =>
    renderPicker({
      label: name,
      part: 'picker',
      id: 'mode',
      value: modeId,
      choices: modes.map((mode) => ({ ...mode, value: mode.id })),
      pick: (id) => chat.problems.attempt(() => session.setMode(id)),
    });
  return [{ name, render }, ...options];
}

export function renderPickers(chat: Chat): unknown {
  const { session } = chat.connection;
  const controls = session ? controlsOf(chat, session) : [];
  const row = ({ name, render }: Control): unknown =>
    html`<div class="s-option"><span class="s-line">${name}</span>${render(true)}</div>`;
  const menu = { label: chat.t('composer.options'), path: SLIDERS };
  return html`<div class="s-pickers">${controls.map(({ render }) => render(false))}</div>
    ${chat.menus.render('options', menu, () => controls.map(row))}`;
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
