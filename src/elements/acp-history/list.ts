import { html, nothing } from 'lit';
import { repeat } from 'lit/directives/repeat.js';
import type { SessionSummary } from '../../session/types.js';
import { chatStyles } from '../shared/chat-styles.js';
import { menuStyles } from '../shared/menu-styles.js';
import { icon } from '../shared/icon.js';
import type { View } from '../shared/view.js';
import { wordsOf } from '../shared/words.js';
import { localeOf } from '../shared/locale.js';

export const styles = [chatStyles, menuStyles];

const BIN = 'M3 4.5h10M6.5 2.5h3M4.5 4.5l.5 9h6l.5-9M7 7v4m2-4v4';

/** The conversation whose Delete has been pressed once. */
const confirming = new WeakMap<View, string>();

function when(updatedAt: string | undefined, locale: string | undefined): string {
  const date = new Date(updatedAt ?? NaN);
  if (Number.isNaN(date.getTime())) return '';
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(
    locale,
    today ? { timeStyle: 'short' } : { month: 'short', day: 'numeric' },
  );
}

/** For when the button that has the focus is about to go. */
function focusList(view: View): void {
  (view.find('[part=history]') ?? view.host.closest<HTMLElement>('[part=history]'))?.focus();
}

function renderRow(view: View, { id, title, updatedAt }: SessionSummary): unknown {
  const { conversation, state } = view;
  const t = wordsOf(view);
  const name = title || t('history.untitled');
  const asked = confirming.get(view) === id;
  const ask = (about: string): void => {
    confirming.set(view, about);
    view.host.requestUpdate();
  };
  const open = (): void => {
    void conversation.attempt(() => conversation.open(id));
    view.focusInput();
  };
  const remove = (): void => {
    if (!asked) return ask(id);
    focusList(view);
    void conversation.attempt(() => conversation.delete(id));
  };
  return html`<div class="s-row" role="listitem" aria-current=${id === state.session?.id}>
    <button class="s-item s-grow" part="history-item" @click=${open}>
      <bdi class="s-line s-grow">${name}</bdi>
      <span class="s-muted">${when(updatedAt, localeOf(view.link.element))}</span>
    </button>
    ${
      state.capabilities?.delete
        ? html`<button
            class="s-quiet ${asked ? 's-danger' : ''}"
            part="history-delete"
            aria-label=${asked ? nothing : t('history.delete', { title: name })}
            @click=${remove}
            @blur=${() => queueMicrotask(() => confirming.get(view) === id && ask(''))}
          >
            ${asked ? t('history.confirm') : icon(BIN)}
          </button>`
        : nothing
    }
  </div>`;
}

export function renderHistory(view: View): unknown {
  const { client, history } = view.state;
  const t = wordsOf(view);
  if (!history?.sessions.length) {
    return html`<div class="s-note s-muted">
      ${t(history ? 'history.none' : 'history.loading')}
    </div>`;
  }
  const more = (): void => {
    focusList(view);
    void view.conversation.attempt(() => client!.listSessions({ more: true }));
  };
  return html`<div role="list">
      ${repeat(
        history.sessions,
        ({ id }) => id,
        (summary) => renderRow(view, summary),
      )}
    </div>
    ${
      history.more
        ? html`<button class="s-item s-muted" @click=${more}>${t('history.more')}</button>`
        : nothing
    }`;
}
