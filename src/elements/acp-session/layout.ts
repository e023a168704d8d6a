import { html, nothing, type LitElement, type TemplateResult } from 'lit';
import { keyed } from 'lit/directives/keyed.js';
import { AcpChanges } from '../acp-changes/acp-changes.js';
import { AcpComposer } from '../acp-composer/acp-composer.js';
import { handleDrag } from '../acp-composer/drop.js';
import { AcpHistory } from '../acp-history/acp-history.js';
import { AcpPlan } from '../acp-plan/acp-plan.js';
import { AcpRequests } from '../acp-requests/acp-requests.js';
import { AcpTranscript, BUBBLE } from '../acp-transcript/acp-transcript.js';
import { connected } from '../load-connected.js';
import { countOf, elsewhere, renderBadge } from '../shared/badge.js';
import { icon } from '../shared/icon.js';
import { CROSS, iconButton } from '../shared/problem.js';
import { create } from '../shared/tags.js';
import type { RenderContext } from '../shared/view.js';

type Host = LitElement & { layout?: string; open?: boolean };

const createHistory = (): HTMLElement => create(AcpHistory, 'acp-history');

/** The default arrangement of the public elements, in a panel with a header. */
export class Layout {
  readonly #view: RenderContext;
  readonly #host: Host;
  /** Created by class, not in the template, because a page may have renamed or taken their tags. */
  readonly #pieces = {
    transcript: create(AcpTranscript, 'acp-transcript'),
    requests: create(AcpRequests, 'acp-requests'),
    plan: create(AcpPlan, 'acp-plan'),
    changes: create(AcpChanges, 'acp-changes'),
    composer: create(AcpComposer, 'acp-composer'),
  };

  #wasBusy = false;
  /** The turn on show has ended while the panel was closed. */
  #isUnread = false;

  constructor(view: RenderContext, host: Host) {
    this.#view = view;
    this.#host = host;
  }

  get updateComplete(): Promise<unknown> {
    const shown = Object.values(this.#pieces).filter(({ isConnected }) => isConnected);
    return Promise.all(shown.map(({ updateComplete }) => updateComplete));
  }

  render(): TemplateResult {
    const view = this.#view;
    const { transcript, requests, plan, changes, composer } = this.#pieces;
    const isFloating = this.#host.layout === 'floating';
    const escape = (event: KeyboardEvent): void => {
      if (event.key !== 'Escape' || event.defaultPrevented || event.isComposing) return;
      if (!isFloating) return;
      event.preventDefault();
      event.stopPropagation();
      void this.#setOpen(false);
    };
    const drag = (event: DragEvent): void => handleDrag(view, event);
    return html`<div
        class="s-panel"
        part="panel"
        role=${isFloating ? 'dialog' : 'group'}
        aria-label=${view.t('session.label')}
        ?hidden=${isFloating && !this.#host.open}
        @keydown=${escape}
        @dragover=${drag}
        @dragleave=${drag}
        @drop=${drag}
      >
        ${this.#renderHeader(isFloating)}${transcript}
        <div class="s-dock" part="dock">
          ${requests}${plan}${changes}${composer}
          <slot name="footer"></slot>
        </div>
      </div>
      ${isFloating ? this.#renderLauncher() : nothing}`;
  }

  async #setOpen(open: boolean): Promise<void> {
    this.#host.open = open;
    await this.#host.updateComplete;
    if (open) this.#view.focusInput();
    else this.#view.find('.s-launcher')?.focus();
  }

  #renderHeader(isFloating: boolean): TemplateResult {
    const view = this.#view;
    const { t } = view;
    const { status, title, agentTitle } = view.state;
    const code = connected(view);
    const said = t(`status.${status}`);
    const isConnected = status === 'ready' || status === 'running';
    const close = (): unknown => this.#setOpen(false);
    // Keyed, so that a change of the agent's name replaces the title. Moving it is a layout shift.
    const heading = html`<span class="s-muted s-line s-grow" part="title">
      <bdi>${isConnected ? title : said}</bdi>
    </span>`;
    return html`<div class="s-header" part="header">
      <span class="s-dot" part="connection" data-status=${status} title=${said}></span>
      ${code?.renderAgent(view) ?? html`<span class="s-name s-line">${t('session.label')}</span>`}
      ${keyed(`${status} ${agentTitle}`, heading)}
      <slot name="header"></slot>
      ${code?.renderActions(view, createHistory)}
      ${isFloating ? iconButton(t('session.close'), 'close', CROSS, close) : nothing}
    </div>`;
  }

  #renderLauncher(): TemplateResult {
    const { t, state } = this.#view;
    const open = Boolean(this.#host.open);
    const isAsking = state.permissions.length + state.elicitations.length > 0;
    const isReady = state.status === 'ready';
    this.#isUnread = !open && isReady && (this.#isUnread || this.#wasBusy);
    const others = elsewhere(state);
    const isRunning = state.status === 'running';
    this.#wasBusy = isRunning || (!isReady && (this.#wasBusy || state.wasBusy === 'shown'));
    const own = isAsking ? 'needs-user' : this.#isUnread ? 'unread' : isRunning && 'running';
    const marks = open ? [] : [...others, ...(own ? [{ status: own } as const] : [])];
    const count = countOf(marks);
    const label = t(open ? 'session.close' : 'session.open');
    return html`<button
      class="s-launcher"
      part="launcher"
      aria-label=${count > 0 ? `${label}. ${t('session.attention', { count })}` : label}
      aria-expanded=${open}
      title=${label}
      ?data-asking=${isAsking}
      @click=${() => this.#setOpen(!open)}
    >
      <slot name="launcher">${icon(open ? 'm4 6 4 4 4-4' : BUBBLE)}</slot>
      ${renderBadge(marks)}
    </button>`;
  }
}
