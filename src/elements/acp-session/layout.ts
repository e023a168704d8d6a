import { html, nothing, type TemplateResult } from 'lit';
import { keyed } from 'lit/directives/keyed.js';
import { icon } from '../shared/icon.js';
import { renderComposer, takeFiles } from './composer.js';
import { button, CROSS, iconButton, renderProblem } from './problem.js';
import type { Shell } from './shell.js';

const BUBBLE =
  'M4.5 2.5h7a3 3 0 0 1 3 3V9a3 3 0 0 1-3 3H8l-3.5 2.5V12a3 3 0 0 1-3-3V5.5a3 3 0 0 1 3-3M5 6h6M5 8.5h3.5';

async function setOpen(shell: Shell, open: boolean): Promise<void> {
  shell.element.open = open;
  await shell.element.updateComplete;
  if (open) shell.input?.focus();
  else shell.find('.s-launcher')?.focus();
}

function renderHeader(shell: Shell, floating: boolean): TemplateResult {
  const { t, status, chat } = shell;
  const said = t(`status.${status}`);
  const calm = status === 'ready' || status === 'running';
  // Made anew when the name before it changes, since moving it would count as a layout shift.
  const title = html`<span class="s-muted s-line s-grow" part="title">
    <bdi>${calm ? chat?.state?.title : said}</bdi>
  </span>`;
  return html`<div class="s-header" part="header">
    <span class="s-dot" part="connection" data-status=${status} title=${said}></span>
    ${chat?.render('agent') ?? html`<span class="s-name s-line">${t('session.label')}</span>`}
    ${keyed(`${status} ${chat?.agentName}`, title)}
    <slot name="header"></slot>
    ${chat?.render('actions')}
    ${floating ? iconButton(t('session.close'), 'close', CROSS, () => setOpen(shell, false)) : nothing}
  </div>`;
}

function renderEmpty(shell: Shell): TemplateResult {
  const start = (event: Event): void => {
    const starter = (event.target as Element).closest<HTMLElement>('[data-prompt], button');
    const text = (starter?.dataset.prompt ?? starter?.textContent)?.trim();
    if (!text || event.defaultPrevented) return;
    event.preventDefault();
    shell.outbox.start(text);
    shell.input?.focus();
  };
  return html`<div class="s-empty" part="empty">
    <slot name="empty">
      <span class="s-mark">${icon(BUBBLE)}</span>
      <div class="s-greeting">${shell.t('session.greeting')}</div>
    </slot>
    <slot name="starters" class="s-starters" part="starters" @click=${start}></slot>
  </div>`;
}

function renderFailure(shell: Shell): unknown {
  const { t, problem, element } = shell;
  const live = shell.replaying && (element.src || element.client);
  const actions = [
    button(t('action.retry'), 'retry', shell.retry),
    live ? button(t('action.live'), 'live', () => void shell.restart({ live: true })) : nothing,
  ];
  return problem && renderProblem(shell, problem, { actions });
}

export function renderLayout(shell: Shell): TemplateResult {
  const { t, chat, element } = shell;
  const floating = element.layout === 'floating';
  const empty = !shell.replaying && (chat?.empty ?? true);
  const escape = (event: KeyboardEvent): void => {
    if (event.key !== 'Escape' || event.defaultPrevented || event.isComposing) return;
    if (chat?.menus.close()) event.preventDefault();
    else if (floating) void setOpen(shell, false);
  };
  const drag = (event: DragEvent): void => {
    const panel = event.currentTarget as Element;
    const files = !shell.replaying && event.dataTransfer?.types.includes('Files');
    const over = Boolean(files) && event.type === 'dragover';
    panel.toggleAttribute('data-dropping', over);
    if (over) event.preventDefault();
    if (event.type === 'drop') takeFiles(shell, event, event.dataTransfer);
  };
  const launcher = t(element.open ? 'session.close' : 'session.open');
  return html`<div
      class="s-panel"
      part="panel"
      role=${floating ? 'dialog' : 'group'}
      aria-label=${t('session.label')}
      ?hidden=${floating && !element.open}
      @focusin=${shell.touch}
      @pointerdown=${shell.touch}
      @keydown=${escape}
      @dragover=${drag}
      @dragleave=${drag}
      @drop=${drag}
    >
      ${renderHeader(shell, floating)}
      <div class="s-body">
        <div
          class="s-transcript"
          part="transcript"
          role="group"
          aria-label=${t('session.transcript')}
          tabindex=${empty ? nothing : 0}
        ></div>
        ${empty ? renderEmpty(shell) : nothing}
      </div>
      <div class="s-dock" part="dock">
        <div class="s-cards">${chat?.render('cards') ?? renderFailure(shell)}</div>
        ${chat?.render('tray')} ${renderComposer(shell)}
        <slot name="footer"></slot>
      </div>
      <div class="s-unseen" id="s-announcer" aria-live="polite"></div>
    </div>
    ${
      floating
        ? html`<button
            class="s-launcher"
            part="launcher"
            aria-label=${launcher}
            aria-expanded=${Boolean(element.open)}
            title=${launcher}
            ?data-asking=${chat?.asking}
            @click=${() => setOpen(shell, !element.open)}
          >
            <slot name="launcher">${icon(element.open ? 'm4 6 4 4 4-4' : BUBBLE)}</slot>
          </button>`
        : nothing
    }`;
}
