import { html, nothing } from 'lit';
import { live } from 'lit/directives/live.js';
import { repeat } from 'lit/directives/repeat.js';
import type { ConversationState } from '../../conversation/types.js';
import type { Client } from '../../session/types.js';
import { chatStyles } from '../shared/chat-styles.js';
import { icon } from '../shared/icon.js';
import { localeOf } from '../shared/locale.js';
import { menuStyles } from '../shared/menu-styles.js';
import { setNotifying, wantsNotifications } from '../shared/notifications.js';
import type { RenderContext } from '../shared/view.js';
import { byDay, type Day } from './days.js';
import { focusList, historyWordsOf, renderRow, type HistoryRow } from './row.js';
import { MAX_SEARCH_LENGTH, HistorySearch } from './search.js';
import { historyStyles } from './styles.js';

export const styles = [chatStyles, menuStyles, historyStyles];

const BELL = 'M4 11V7a4 4 0 0 1 8 0v4l1 1H3zm2.7 3h2.6';

const searches = new WeakMap<RenderContext, HistorySearch>();

/** The listed conversations with their live status, after the active ones that the list lacks. */
function rowsOf({
  history,
  activity,
  agent: current = '',
  client,
}: ConversationState): HistoryRow[] {
  const inUse = client?.getSnapshot().gateway?.agent ?? current;
  const now = new Date().toISOString();
  const active = new Map(activity.flatMap((one) => (one.agent === inUse ? [[one.id, one]] : [])));
  const listed = (history?.sessions ?? []).map((summary): HistoryRow => {
    const { status, title } = active.get(summary.id) ?? {};
    const updatedAt = status && status !== 'unread' ? now : summary.updatedAt;
    active.delete(summary.id);
    return { id: summary.id, title: summary.title ?? title, updatedAt, status };
  });
  const unlisted = activity
    .filter(({ id, agent }) => !history?.search && (agent !== inUse || active.has(id)))
    .map((one) => ({ ...one, agent: one.agent === inUse ? undefined : one.agent, updatedAt: now }));
  return [...unlisted, ...listed];
}

function nameOf(view: RenderContext, { daysAgo, date }: Day<HistoryRow>): string {
  const t = historyWordsOf(view);
  if (!date) return t('history.undated');
  if (daysAgo! < 2) return t(daysAgo ? 'history.yesterday' : 'history.today');
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : 'numeric';
  const format = { weekday: 'short', month: 'short', day: 'numeric', year } as const;
  return date.toLocaleDateString(localeOf(view.context.element), format);
}

function renderDay(view: RenderContext, day: Day<HistoryRow>): unknown {
  const name = nameOf(view, day);
  return html`<div class="s-day s-muted" part="history-day">${name}</div>
    <div role="list" aria-label=${name}>
      ${repeat(
        day.items,
        ({ id, agent }) => `${agent} ${id}`,
        (row) => renderRow(view, row),
      )}
    </div>`;
}

function renderBell(view: RenderContext): unknown {
  if (typeof Notification === 'undefined' || !isSecureContext) return nothing;
  const isOn = wantsNotifications(view.context);
  const label = historyWordsOf(view)('history.notify');
  const toggle = async (): Promise<void> => {
    await view.conversation.attempt(() => setNotifying(view.context, !isOn));
    view.host.requestUpdate();
  };
  return html`<button
    class="s-quiet"
    part="history-notify"
    aria-label=${label}
    aria-pressed=${isOn}
    title=${label}
    @click=${toggle}
  >
    ${icon(BELL)}
  </button>`;
}

function renderBar(view: RenderContext, search: HistorySearch): unknown {
  const label = historyWordsOf(view)('history.search');
  const clear = (event: KeyboardEvent): void => {
    if (event.key !== 'Escape' || event.isComposing || !search.text) return;
    event.preventDefault();
    event.stopPropagation();
    search.set('');
  };
  return html`<div class="s-history-bar">
    <input
      class="s-text s-grow"
      part="history-search"
      type="search"
      maxlength=${MAX_SEARCH_LENGTH}
      aria-label=${label}
      placeholder=${label}
      .value=${live(search.text)}
      @input=${({ target }: Event) => search.set((target as HTMLInputElement).value)}
      @keydown=${clear}
    />
    ${search.isBusy ? html`<span class="s-spinner"></span>` : nothing}${renderBell(view)}
  </div>`;
}

export function renderHistory(view: RenderContext, client: Client): unknown {
  const { history } = view.state;
  const t = historyWordsOf(view);
  if (searches.get(view)?.client !== client) searches.set(view, new HistorySearch(view, client));
  const search = searches.get(view)!;
  const days = history ? byDay(rowsOf(view.state)) : [];
  const more = (): void => {
    focusList(view);
    void view.conversation.attempt(() => client.listSessions({ more: true }));
  };
  const none = history?.search
    ? t('history.noMatch', { search: history.search })
    : t(history ? 'history.none' : 'history.loading');
  return html`${renderBar(view, search)}
    <div aria-busy=${search.isBusy}>
      ${repeat(
        days,
        ({ daysAgo }) => daysAgo,
        (day) => renderDay(view, day),
      )}
    </div>
    <div class=${days.length > 0 ? 's-unseen' : 's-note s-muted'} role="status">
      ${days.length > 0 ? nothing : none}
    </div>
    ${
      history?.more
        ? html`<button class="s-item s-muted" @click=${more}>${t('history.more')}</button>`
        : nothing
    }`;
}
