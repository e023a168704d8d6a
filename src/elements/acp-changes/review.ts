import { html, nothing } from 'lit';
import { repeat } from 'lit/directives/repeat.js';
import { REVERT, type RevertOutcome, type RevertTarget } from '../../transport/changes.js';
import { chatStyles } from '../shared/chat-styles.js';
import { icon } from '../shared/icon.js';
import { CHEVRON, renderPicker } from '../shared/picker.js';
import { button, renderProblem } from '../shared/problem.js';
import { translator, type Translate } from '../shared/strings.js';
import { transcriptStyles } from '../transcript/transcript.js';
import { ChangedFileList, renderCounts, type FileRow } from './file-list.js';
import { changesStrings, type ChangesStringKey } from './strings.js';
import { changesStyles } from './styles.js';
import type { ChangesSource } from './types.js';

export const styles = [transcriptStyles, chatStyles, changesStyles];

const NAMED_CONFLICTS = 20;

/** The summary, and under it the files with the ways to revert them. */
export class Review {
  readonly #source: ChangesSource;
  readonly #t: Translate<ChangesStringKey>;
  readonly #list: ChangedFileList;
  #isOpen: boolean;
  #isBusy = false;
  #since?: string;
  #question?: { target: RevertTarget; conflicts: readonly string[] };

  constructor(source: ChangesSource) {
    const { view } = source;
    this.#source = source;
    this.#t = translator(changesStrings, () => view.context.element.strings);
    this.#list = new ChangedFileList(source, this.#t);
    this.#isOpen = view.host.shadowRoot !== null;
  }

  render(): unknown {
    const { changes, view } = this.#source;
    const rows = this.#list.rows();
    const count = changes && !changes.problem ? changes.total : rows.length;
    if (count === 0 && !changes?.revert) return nothing;
    const sum = (key: 'added' | 'removed'): number =>
      rows.reduce((total, row) => total + (row[key] ?? 0), 0);
    // A question of the agent needs the room.
    const isAsked = view.state.permissions.length + view.state.elicitations.length > 0;
    const isOpen = this.#isOpen && (!isAsked || view.host.shadowRoot !== null);
    const key = count === 0 ? 'changes.none' : count === 1 ? 'changes.one' : 'changes.many';
    return html`<div class="s-tray s-changes" part="changes" @keydown=${this.#escape}>
      <button
        class="s-changes-summary"
        part="changes-summary"
        aria-expanded=${isOpen}
        @click=${() => this.#setOpen(!isOpen)}
      >
        ${icon(CHEVRON)}<span class="s-title s-line">${this.#t(key, { count })}</span>
        ${renderCounts({ added: sum('added'), removed: sum('removed') })}
      </button>
      ${isOpen ? this.#renderBody(rows, count) : nothing}
    </div>`;
  }

  #renderBody(rows: readonly FileRow[], count: number): unknown {
    const { changes, view } = this.#source;
    const t = this.#t;
    const canRevert = changes !== undefined && !changes.problem;
    const isBlocked = this.#isBusy || view.state.status !== 'ready';
    const revert = canRevert ? (path: string) => this.#revert({ path }) : undefined;
    const more = count - rows.length;
    return html`<div class="s-changed-files">
        ${changes?.problem ? renderProblem(changes.problem, view, { mild: true }) : nothing}
        ${repeat(
          rows,
          ({ path }) => path,
          (row) => this.#list.renderRow(row, revert, isBlocked),
        )}
        ${more > 0 ? html`<p class="s-muted">${t('changes.more', { count: more })}</p>` : nothing}
        ${canRevert ? nothing : html`<p class="s-muted">${t('changes.reported')}</p>`}
      </div>
      ${canRevert ? (this.#question ? this.#renderQuestion() : this.#renderActions()) : nothing}`;
  }

  #renderActions(): unknown {
    const { changes, view } = this.#source;
    const { turns, revert } = changes!;
    const t = this.#t;
    if (view.state.status === 'running') {
      return html`<div class="s-changes-row s-muted">${t('changes.running')}</div>`;
    }
    const choices = turns.map(({ step, prompt }, index) => ({
      value: String(step),
      name: prompt || t('changes.prompt', { number: index + 1 }),
    }));
    const value = (choices.find((one) => one.value === this.#since) ?? choices.at(-1))?.value;
    const pick = (step: string): void => {
      this.#since = step;
      view.host.requestUpdate();
    };
    const said = revert?.files === 1 ? 'changes.revertedOne' : 'changes.revertedMany';
    return html`${
      revert
        ? html`<div class="s-changes-row">
            <span class="s-muted s-grow">${t(said, { count: revert.files })}</span>
            ${button(t('changes.undo'), 'undo-revert', () => this.#revert({ undo: revert.step }))}
          </div>`
        : nothing
    }${
      value
        ? html`<div class="s-changes-row">
            <span class="s-muted s-since" aria-hidden="true">${t('changes.since')}</span>
            ${renderPicker({ label: t('changes.since'), part: 'since', value, choices, pick })}
            <span class="s-grow"></span>
            ${button(t('changes.revertSince'), 'revert-since', () =>
              this.#revert({ since: Number(value) }),
            )}
          </div>`
        : nothing
    }`;
  }

  #renderQuestion(): unknown {
    const { target, conflicts } = this.#question!;
    const t = this.#t;
    const names = conflicts.slice(0, NAMED_CONFLICTS).join('\n');
    return html`<div
      class="s-revert-question"
      part="revert-confirm"
      role="alertdialog"
      aria-label=${t('changes.conflict')}
    >
      <div class="s-title">${t('changes.conflict')}</div>
      <pre class="s-code" dir="ltr" tabindex="0">
${names}${conflicts.length > NAMED_CONFLICTS ? '\n…' : ''}</pre>
      <div class="s-actions">
        ${button(t('changes.cancel'), 'revert-cancel', () => this.#ask(undefined))}
        ${button(t('changes.confirm'), 'revert-anyway', () => this.#revert(target, conflicts))}
      </div>
    </div>`;
  }

  readonly #escape = (event: KeyboardEvent): void => {
    if (event.key !== 'Escape' || !this.#isOpen) return;
    event.preventDefault();
    event.stopPropagation();
    if (this.#question) void this.#ask(undefined);
    else this.#setOpen(false);
  };

  #setOpen(isOpen: boolean): void {
    const { view } = this.#source;
    this.#isOpen = isOpen;
    this.#question = undefined;
    view.host.requestUpdate();
    view.find('.s-changes-summary')?.focus();
    // The user may have edited files since the last turn.
    if (isOpen) void this.#source.refresh();
  }

  /** Shows or ends the question. The control that had the focus may be gone, so it moves. */
  async #ask(question?: { target: RevertTarget; conflicts: readonly string[] }): Promise<void> {
    const { view } = this.#source;
    this.#question = question;
    view.host.requestUpdate();
    await view.host.updateComplete;
    view.find(question ? '[part="revert-cancel"]' : '.s-changes-summary')?.focus();
  }

  async #revert(target: RevertTarget, confirmed?: readonly string[]): Promise<void> {
    const { view, session } = this.#source;
    if (this.#isBusy) return;
    this.#isBusy = true;
    view.host.requestUpdate();
    let conflicts: readonly string[] = [];
    await view.conversation.attempt(async () => {
      const params = { sessionId: session.id, target, confirmed };
      ({ conflicts } = (await session.client.request(REVERT, params)) as RevertOutcome);
      if (conflicts.length === 0) view.context.announce(this.#t('changes.done'));
    });
    await this.#source.refresh();
    this.#isBusy = false;
    await this.#ask(conflicts.length > 0 ? { target, conflicts } : undefined);
  }
}
