import { html, nothing } from 'lit';
import { ref } from 'lit/directives/ref.js';
import type { ConversationStatus } from '../../transport/extensions.js';
import { saveFile } from '../mcp-app-view/outbound.js';
import { icon } from '../shared/icon.js';
import { localeOf } from '../shared/locale.js';
import { iconButton } from '../shared/problem.js';
import { translator, type Translate } from '../shared/strings.js';
import type { RenderContext } from '../shared/view.js';
import { wordsOf } from '../shared/words.js';
import { historyStrings, type HistoryStringKey } from './strings.js';

const BIN = 'M3 4.5h10M6.5 2.5h3M4.5 4.5l.5 9h6l.5-9M7 7v4m2-4v4';
const PENCIL = 'm3 13 .6-3 7-7 2.4 2.4-7 7zm6.2-8.6 2.4 2.4';
const DOWNLOAD = 'M8 2.5V10M5 7l3 3 3-3M3 13h10';
const SQUARE = 'M4.5 4.5h7v7h-7z';
const MAX_TITLE_LENGTH = 200;

export interface HistoryRow {
  readonly id: string;
  readonly title?: string;
  readonly updatedAt?: string;
  readonly status?: ConversationStatus;
  /** Set if it is not the agent in use. */
  readonly agent?: string;
}

/** The one row of a list that is being renamed, or whose Delete has been pressed once. */
const pending = new WeakMap<RenderContext, { id: string; act: 'rename' | 'delete' }>();

export const historyWordsOf = ({ context }: RenderContext): Translate<HistoryStringKey> =>
  translator(historyStrings, () => context.element.strings);

/** For when the control that has the focus is about to go. */
export function focusList(view: RenderContext): void {
  (view.find('[part=history]') ?? view.host.closest<HTMLElement>('[part=history]'))?.focus();
}

function setPending(view: RenderContext, id: string, act?: 'rename' | 'delete'): void {
  if (act) pending.set(view, { id, act });
  else if (pending.get(view)?.id === id) pending.delete(view);
  view.host.requestUpdate();
}

const isPending = (view: RenderContext, id: string, act: string): boolean =>
  pending.get(view)?.id === id && pending.get(view)?.act === act;

function selectOnShow(input?: Element): void {
  queueMicrotask(() => {
    (input as HTMLInputElement | undefined)?.focus();
    (input as HTMLInputElement | undefined)?.select();
  });
}

function renderRenaming(view: RenderContext, { id, title = '' }: HistoryRow): unknown {
  const { conversation } = view;
  const finish = ({ target }: Event, keeps: boolean): void => {
    if (!isPending(view, id, 'rename')) return;
    const value = (target as HTMLInputElement).value.trim();
    setPending(view, id);
    if (keeps && value && value !== title) {
      void conversation.attempt(() => conversation.rename(id, value));
    }
  };
  const keydown = (event: KeyboardEvent): void => {
    if (event.isComposing || (event.key !== 'Enter' && event.key !== 'Escape')) return;
    event.preventDefault();
    event.stopPropagation();
    finish(event, event.key === 'Enter');
    focusList(view);
  };
  return html`<input
    class="s-text s-grow"
    part="history-title-input"
    dir="auto"
    maxlength=${MAX_TITLE_LENGTH}
    aria-label=${historyWordsOf(view)('history.newTitle')}
    value=${title}
    ${ref(selectOnShow)}
    @keydown=${keydown}
    @blur=${(event: Event) => finish(event, true)}
  />`;
}

function renderDelete(view: RenderContext, id: string, title: string): unknown {
  const { conversation } = view;
  const t = historyWordsOf(view);
  const asked = isPending(view, id, 'delete');
  const remove = (): void => {
    if (!asked) return setPending(view, id, 'delete');
    focusList(view);
    void conversation.attempt(() => conversation.delete(id));
  };
  const withdraw = (): unknown => isPending(view, id, 'delete') && setPending(view, id);
  return html`<button
    class="s-quiet ${asked ? 's-danger' : ''}"
    part="history-delete"
    aria-label=${asked ? nothing : t('history.delete', { title })}
    title=${asked ? nothing : t('history.delete', { title })}
    @click=${remove}
    @blur=${() => queueMicrotask(withdraw)}
  >
    ${asked ? t('history.confirm') : icon(BIN)}
  </button>`;
}

function renderTools(view: RenderContext, { id, agent }: HistoryRow, title: string): unknown {
  if (agent) return nothing;
  const { conversation } = view;
  const { capabilities, client, session } = view.state;
  const t = historyWordsOf(view);
  const rename = (): void => setPending(view, id, 'rename');
  const save = (): unknown =>
    conversation.attempt(async () => {
      const name = encodeURIComponent([...title.replace(/[/\\]/g, ' ')].slice(0, 60).join(''));
      saveFile({ uri: `file:///${name}.md`, text: await conversation.toMarkdown(id) });
    });
  return html`<span class="s-row-tools">
    ${
      client?.getSnapshot().gateway?.history
        ? iconButton(t('history.rename', { title }), 'history-rename', PENCIL, rename)
        : nothing
    }
    ${
      capabilities?.load || id === session?.id
        ? iconButton(t('history.export', { title }), 'history-export', DOWNLOAD, save)
        : nothing
    }
    ${capabilities?.delete ? renderDelete(view, id, title) : nothing}
  </span>`;
}

function renderControls(view: RenderContext, row: HistoryRow): unknown {
  const { id, status, agent } = row;
  const { conversation, state } = view;
  const t = historyWordsOf(view);
  const title = row.title || wordsOf(view)('history.untitled');
  const date = new Date(row.updatedAt ?? NaN);
  const time = Number.isNaN(date.getTime())
    ? ''
    : date.toLocaleTimeString(localeOf(view.context.element), { timeStyle: 'short' });
  const agentTitle = state.agents.find(({ name }) => name === agent)?.title;
  const open = (): void => {
    void conversation.attempt(() => conversation.open(id, { keepRunning: true, agent }));
    view.focusInput();
  };
  const stop = (): void => {
    focusList(view);
    void conversation.attempt(() => conversation.stopConversation(id, agent));
  };
  return html`<button class="s-item s-grow" part="history-item" title=${title} @click=${open}>
      <bdi class="s-line s-grow">${title}</bdi>
      ${agentTitle ? html`<span class="s-tag s-line">${agentTitle}</span>` : nothing}
      ${
        status
          ? html`<span class="s-activity" part="history-status" data-status=${status}
              >${t(`history.${status}`)}</span
            >`
          : html`<span class="s-muted s-time">${time}</span>`
      }
    </button>
    ${renderTools(view, row, title)}
    ${
      status && status !== 'unread'
        ? iconButton(t('history.stop', { title }), 'history-stop', SQUARE, stop)
        : nothing
    }`;
}

export function renderRow(view: RenderContext, row: HistoryRow): unknown {
  const isCurrent = !row.agent && row.id === view.state.session?.id;
  return html`<div
    class="s-row"
    role="listitem"
    aria-current=${isCurrent}
    data-status=${row.status ?? nothing}
  >
    ${isPending(view, row.id, 'rename') ? renderRenaming(view, row) : renderControls(view, row)}
  </div>`;
}
