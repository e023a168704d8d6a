import { html, nothing, type TemplateResult } from 'lit';
import type { AppCall } from '../../apps/types.js';
import type { Problem } from '../../transport/problem.js';
import { icon } from '../shared/icon.js';
import { describe } from './content.js';
import type { Dialogs } from './dialogs.js';
import type { FullscreenConversation } from './fullscreen-conversation.js';
import type { Words } from './strings.js';
import type { AppDisplayMode, AppViewStatus } from './types.js';

export interface ViewModel {
  readonly t: Words;
  readonly app: string;
  readonly status: AppViewStatus;
  readonly mode: AppDisplayMode;
  /** The modes that the user can switch to. */
  readonly modes: readonly AppDisplayMode[];
  readonly hasFrame: boolean;
  /** The App's document is in the frame, whether or not it has said so. */
  readonly loaded: boolean;
  readonly bordered: boolean;
  readonly embedded: boolean;
  readonly beside: FullscreenConversation;
  /** The App was restored or reloaded with no saved state. */
  readonly afresh: boolean;
  readonly problem?: Problem;
  readonly canRetry: boolean;
  /** `retry` opens the server's sign-in. */
  readonly signsIn: boolean;
  readonly result?: AppCall['result'];
  readonly dialogs: Dialogs;
  setMode(mode: AppDisplayMode): void;
  retry(): void;
}

const ICONS = {
  inline: 'M4 4l8 8M12 4l-8 8',
  fullscreen: 'M9.5 2.5h4v4M13.5 2.5L9 7M6.5 13.5h-4v-4M2.5 13.5L7 9',
  column: 'M2 3h12v10H2zM10 3v10',
  pip: 'M2 3.5h12v9H2zM8.5 8.5h3v1.5h-3z',
};

/** Ignores the second click of a double click, which would land on the button that replaces this one. */
const onClick =
  (act: () => void) =>
  ({ detail: clicks }: MouseEvent): void => {
    if (clicks < 2) act();
  };

function iconButton(path: string, label: string, act: () => void): TemplateResult {
  return html`<button class="s-quiet" aria-label=${label} title=${label} @click=${onClick(act)}>
    ${icon(path)}
  </button>`;
}

function note({ t, afresh, beside }: ViewModel): unknown {
  if (beside.waiting) return html`<span part="notice" class="note">${t('app.waiting')}</span>`;
  return afresh ? html`<span class="note" role="note">${t('app.afresh')}</span>` : nothing;
}

function columnButton({ t, beside }: ViewModel): unknown {
  if (!beside.offersColumn) return nothing;
  const label = t(beside.column ? 'app.hideConversation' : 'app.showConversation');
  return iconButton(ICONS.column, label, () => beside.toggleColumn());
}

function toolbar(view: ViewModel): unknown {
  const { t, app, mode, modes, afresh, setMode } = view;
  const others = modes.filter((other) => other !== mode && other !== 'inline');
  if (mode !== 'inline') others.push('inline');
  if (others.length === 0 && !afresh) return nothing;
  return html`<div part="toolbar">
    <bdi>${app}</bdi>
    ${note(view)} ${columnButton(view)}
    ${others.map((other) => iconButton(ICONS[other], t(`app.${other}`), () => setMode(other)))}
  </div>`;
}

function confirm({ t, dialogs }: ViewModel): unknown {
  const { question, armed } = dialogs;
  if (!question) return nothing;
  return html`<div part="confirm" role="group" aria-labelledby="question">
    <strong id="question">${question.title}</strong>
    <div class="text" dir="auto" tabindex="0" .textContent=${question.detail}></div>
    <div class="actions">
      <button class="s-button" @click=${onClick(() => dialogs.answer(false))}>
        ${t('app.decline')}
      </button>
      <button
        class="s-button s-primary"
        ?disabled=${!armed}
        @click=${onClick(() => dialogs.answer(true))}
      >
        ${question.action}
      </button>
    </div>
  </div>`;
}

function notice({ t, dialogs }: ViewModel): unknown {
  if (!dialogs.notice) return nothing;
  return html`<div part="notice" class="bar">
    <span dir="auto">${dialogs.notice}</span>
    ${iconButton(ICONS.inline, t('app.dismiss'), () => dialogs.notify())}
  </div>`;
}

function problemCard({ t, problem, result, canRetry, signsIn, retry }: ViewModel): unknown {
  if (!problem) return nothing;
  const said = describe(result?.content ?? []);
  const text = problem.message.includes(said.trim()) ? '' : said;
  const plain = (label: string | undefined, body: string | undefined): unknown =>
    body
      ? html`${label && html`<span class="label">${label}</span>`}
          <div class="text" dir="auto" tabindex="0" .textContent=${body}></div>`
      : nothing;
  return html`<div part="problem">
    <div class="row">
      <p role="alert"><strong>${problem.message}</strong> <span>${problem.remedy}</span></p>
      ${canRetry ? html`<button class="s-button" @click=${onClick(retry)}>${t(signsIn ? 'app.signIn' : 'app.retry')}</button>` : nothing}
    </div>
    ${plain(undefined, problem.detail)} ${plain(t('app.result'), text)}
  </div>`;
}

function row(text: string, label: string, act: () => void): TemplateResult {
  return html`<div class="placeholder">
    <span>${text}</span><button class="s-button" @click=${onClick(act)}>${label}</button>
  </div>`;
}

/** The frame is put in `.viewport`, whose place in this template never changes: moved, it would reload. */
export function renderView(view: ViewModel): TemplateResult {
  const { t, app, status, mode, hasFrame, loaded, problem, setMode } = view;
  const shown = hasFrame && (loaded || !problem);
  const hasColumn = view.beside.column !== undefined;
  // The column shows the transcript, where the App's place needs a placeholder.
  const isAway = hasColumn && view.embedded;
  const escape = (event: KeyboardEvent): void => {
    if (event.key !== 'Escape' || mode === 'inline' || event.defaultPrevented) return;
    event.preventDefault();
    event.stopPropagation();
    setMode('inline');
  };
  return html`<div class="view ${isAway ? '' : mode}">
    <div
      part="stage"
      class=${view.bordered || problem ? 'bordered' : ''}
      role=${mode === 'inline' ? nothing : 'dialog'}
      aria-label=${mode === 'inline' ? nothing : app}
      aria-modal=${mode === 'fullscreen' && !hasColumn ? 'true' : nothing}
      tabindex="-1"
      ?data-beside=${hasColumn}
      ?hidden=${!shown && !problem}
      @keydown=${escape}
    >
      <div class="viewport" ?hidden=${!shown}>
        ${loaded ? nothing : html`<p class="loading">${t('app.loading', { app })}</p>`}
      </div>
      <div class="probe"></div>
      ${toolbar(view)} ${problemCard(view)}
      <div class="dialogs" aria-live="polite">${notice(view)}${confirm(view)}</div>
      <div class="requests"></div>
    </div>
    ${status === 'closed' ? row(t('app.closed', { app }), t('app.reopen'), view.retry) : nothing}
    ${isAway ? html`<div class="placeholder">${t('app.away', { app })}</div>` : nothing}
    ${mode === 'pip' ? row(t('app.away', { app }), t('app.inline'), () => setMode('inline')) : nothing}
  </div>`;
}
