import { html, nothing } from 'lit';
import type { ToolCall } from '../../session/state.js';
import { resolvePath } from '../../session/paths.js';
import { READ_CHANGE, type ChangedFile, type FileVersions } from '../../transport/changes.js';
import { toProblem, type Problem } from '../../transport/problem.js';
import { icon } from '../shared/icon.js';
import { openFile } from '../shared/open-file.js';
import { CHEVRON } from '../shared/picker.js';
import { iconButton, renderProblem } from '../shared/problem.js';
import type { Translate } from '../shared/strings.js';
import { extendStyles, shortPath } from '../transcript/content.js';
import { diffOf } from '../transcript/drawing/diff.js';
import { draw } from '../transcript/drawing/draw.js';
import { tag } from '../transcript/drawing/nodes.js';
import { wordsFor } from '../transcript/strings.js';
import { reportedEdits, type Edit } from './reported.js';
import type { ChangesStringKey } from './strings.js';
import type { ChangesSource } from './types.js';

const REVERT_ICON = 'M5.5 3.5 2.5 6.5l3 3m-3-3h7a3.5 3.5 0 0 1 0 7H7';
const OPEN_ICON = 'M7 3.5H3.5v9h9V9M9.5 3h3.5v3.5M13 3 8 8';

export interface FileRow extends ChangedFile {
  /** Present if the row comes from the agent's reports, and not from snapshots. */
  readonly edits?: readonly Edit[];
}

interface Loaded {
  /** The row for which it was fetched. Each new list fetches again. */
  row: FileRow;
  versions?: FileVersions;
  problem?: Problem;
}

export function renderCounts({ added, removed }: Pick<FileRow, 'added' | 'removed'>): unknown {
  return html`<span class="s-counts" dir="ltr">
    ${added ? html`<span class="t-good">+${added}</span>` : nothing}
    ${removed ? html`<span class="t-bad">−${removed}</span>` : nothing}
  </span>`;
}

/** The changed files, each of which unfolds to its diff. */
export class ChangedFileList {
  readonly #source: ChangesSource;
  readonly #t: Translate<ChangesStringKey>;
  readonly #unfolded = new Map<string, Loaded | undefined>();
  #reported?: { calls: readonly ToolCall[]; rows: FileRow[] };

  constructor(source: ChangesSource, t: Translate<ChangesStringKey>) {
    this.#source = source;
    this.#t = t;
  }

  rows(): readonly FileRow[] {
    const { changes, session } = this.#source;
    if (changes && !changes.problem) return changes.files;
    const { toolCalls, cwd } = session.getSnapshot();
    const calls = toolCalls.filter(({ content }) => content.some(({ type }) => type === 'diff'));
    const known = this.#reported;
    if (known?.calls.length === calls.length && calls.every((c, i) => c === known.calls[i])) {
      return known.rows;
    }
    const rows = [...reportedEdits(calls)].map(([path, edits]): FileRow => {
      const diffs = edits.map(({ before = '', after }) => diffOf(before, after));
      const sum = (key: 'added' | 'removed'): number => diffs.reduce((n, one) => n + one[key], 0);
      const status = edits[0]!.before === undefined ? 'added' : 'modified';
      return {
        path: shortPath(path, cwd),
        status,
        added: sum('added'),
        removed: sum('removed'),
        edits,
      };
    });
    return (this.#reported = { calls, rows }).rows;
  }

  renderRow(
    row: FileRow,
    revert: ((path: string) => unknown) | undefined,
    isBlocked: boolean,
  ): unknown {
    const { view, session } = this.#source;
    const { path, status, notKept } = row;
    const t = this.#t;
    const isOpen = this.#unfolded.has(path);
    const toggle = (): void => {
      if (!this.#unfolded.delete(path)) this.#unfolded.set(path, undefined);
      view.host.requestUpdate();
    };
    const open = async (): Promise<void> => {
      const place = { path: resolvePath(session.getSnapshot().cwd, path) };
      // The gateway shows only files that a tool call named, and a command may have made this one.
      openFile(view, place, row.edits ? undefined : (await this.#fetch(row)).versions?.after);
    };
    const cut = path.lastIndexOf('/') + 1;
    const label = t('changes.revert', { name: path });
    return html`<div class="s-changed" part="changed-file" data-path=${path} data-status=${status}>
      <div class="s-changed-bar">
        <button class="s-changed-name" aria-expanded=${isOpen} title=${path} @click=${toggle}>
          ${icon(CHEVRON)}
          <span class="s-changed-path" dir="ltr"
            ><span class="s-line">${path.slice(0, cut)}</span
            ><span class="s-line">${path.slice(cut)}</span></span
          >
          ${status === 'modified' ? nothing : html`<span class="s-muted">${t(`changes.${status}`)}</span>`}
          ${renderCounts(row)}
        </button>
        ${
          status === 'deleted'
            ? nothing
            : iconButton(t('changes.open', { name: path }), 'path', OPEN_ICON, open)
        }
        ${
          revert
            ? html`<button
                class="s-quiet"
                part="revert"
                aria-label=${label}
                title=${label}
                ?disabled=${isBlocked || notKept}
                @click=${() => revert(path)}
              >
                ${icon(REVERT_ICON)}
              </button>`
            : nothing
        }
      </div>
      ${isOpen ? this.#renderDiff(row) : nothing}
    </div>`;
  }

  #renderDiff(row: FileRow): unknown {
    const note = (key: ChangesStringKey): unknown => html`<p class="s-muted">${this.#t(key)}</p>`;
    if (row.edits)
      return row.edits.map((edit) => this.#renderEdit(edit, edit.before === undefined));
    if (row.notKept) return note('changes.notKept');
    const loaded = this.#unfolded.get(row.path);
    if (loaded?.row !== row) void this.#load(row, loaded);
    if (loaded?.problem) return renderProblem(loaded.problem, this.#source.view, { mild: true });
    if (!loaded?.versions) return note('changes.loading');
    const { before, after } = loaded.versions;
    return after === undefined
      ? note('changes.notText')
      : this.#renderEdit({ before, after }, true);
  }

  /** Only the lines of a whole file have numbers. */
  #renderEdit({ before = '', after }: Edit, isWhole: boolean): unknown {
    const t = wordsFor(this.#source.view.context.element.strings);
    extendStyles();
    return draw([before, after, t], () => {
      const options = { firstLine: isWhole ? 1 : null, unended: t('transcript.no-final-newline') };
      const { rows, lineEnds } = diffOf(before, after, options);
      const note = lineEnds ? t('transcript.line-ends', lineEnds) : t('transcript.no-changes');
      return [
        ...(lineEnds || rows.length === 0 ? [tag('p', { class: 's-muted' }, [note])] : []),
        tag('div', { class: 't-box t-diff', part: 'diff' }, [
          tag('pre', { dir: 'ltr', tabindex: '0' }, rows),
        ]),
      ];
    });
  }

  /** The diff that is on show stays until the new one has come. */
  async #load(row: FileRow, shown: Loaded | undefined): Promise<void> {
    const loaded: Loaded = { ...shown, row };
    this.#unfolded.set(row.path, loaded);
    Object.assign(loaded, { problem: undefined }, await this.#fetch(row));
    this.#source.view.host.requestUpdate();
  }

  #fetch({ path }: FileRow): Promise<Omit<Loaded, 'row'>> {
    const { client, id: sessionId } = this.#source.session;
    return client.request(READ_CHANGE, { sessionId, path }).then(
      (versions) => ({ versions: versions as FileVersions }),
      (error: unknown) => ({ problem: toProblem(error, 'file-not-shown', 'Try again.') }),
    );
  }
}
