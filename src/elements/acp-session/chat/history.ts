import { html, nothing } from 'lit';
import { repeat } from 'lit/directives/repeat.js';
import type { SessionSummary } from '../../../session/types.js';
import { icon } from '../../shared/icon.js';
import type { Chat } from './chat.js';
import { localeOf } from './locale.js';

const BIN = 'M3 4.5h10M6.5 2.5h3M4.5 4.5l.5 9h6l.5-9M7 7v4m2-4v4';

/** The conversation whose Delete has been pressed once. */
const confirming = new WeakMap<Chat, string>();

function when(updatedAt: string | undefined, locale: string | undefined): string {
  const date = new Date(updatedAt ?? NaN);
  if (Number.isNaN(date.getTime())) return '';
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(
    locale,
    today ? { timeStyle: 'short' } : { month: 'short', day: 'numeric' },
  );
}

function renderRow(chat: Chat, { id, title, updatedAt }: SessionSummary): unknown {
  const { t, element } = chat;
  const name = title || t('history.untitled');
  const asked = confirming.get(chat) === id;
  const ask = (about: string): void => {
    confirming.set(chat, about);
    chat.changed();
  };
  const open = (): void => {
    chat.menus.close();
    chat.choose(id);
    element.focus();
  };
  const remove = (): void => {
    if (!asked) return ask(id);
    chat.shell.find('.s-menu')?.focus();
    void chat.problems.attempt(() => chat.connection.delete(id));
  };
  return html`<div class="s-row" role="listitem" aria-current=${id === chat.state?.id}>
    <button class="s-item s-grow" part="history-item" @click=${open}>
      <bdi class="s-line s-grow">${name}</bdi>
      <span class="s-muted">${when(updatedAt, localeOf(element))}</span>
    </button>
    ${
      chat.client.getSnapshot().capabilities.delete
        ? html`<button
            class="s-quiet ${asked ? 's-danger' : ''}"
            part="history-delete"
            aria-label=${asked ? nothing : t('history.delete', { title: name })}
            @click=${remove}
            @blur=${() => queueMicrotask(() => confirming.get(chat) === id && ask(''))}
          >
            ${asked ? t('history.confirm') : icon(BIN)}
          </button>`
        : nothing
    }
  </div>`;
}

export function renderHistory(chat: Chat): unknown {
  const { client, t } = chat;
  const { history } = client.getSnapshot();
  if (!history?.sessions.length) {
    return html`<div class="s-note s-muted">
      ${t(history ? 'history.none' : 'history.loading')}
    </div>`;
  }
  const more = (): void => {
    chat.shell.find('.s-menu')?.focus();
    void chat.problems.attempt(() => client.listSessions({ more: true }));
  };
  return html`<div role="list">
      ${repeat(
        history.sessions,
        ({ id }) => id,
        (summary) => renderRow(chat, summary),
      )}
    </div>
    ${
      history.more
        ? html`<button class="s-item s-muted" @click=${more}>${t('history.more')}</button>`
        : nothing
    }`;
}
