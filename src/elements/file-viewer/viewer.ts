import { html, nothing, render } from 'lit';
import { styleMap } from 'lit/directives/style-map.js';
import { toProblem } from '../../transport/problem.js';
import type { OpenFileDetail } from '../acp-session/types.js';
import { adopt } from '../shared/adopt.js';
import { icon } from '../shared/icon.js';
import { CROSS, iconButton, renderProblem } from '../shared/problem.js';
import { translator, type Translate } from '../shared/strings.js';
import type { RenderContext } from '../shared/view.js';
import { icons } from '../transcript/cards/icons.js';
import { shortPath } from '../transcript/content.js';
import { codeRuns } from '../transcript/drawing/code.js';
import { draw } from '../transcript/drawing/draw.js';
import { transcriptStyles } from '../transcript/styles/index.js';
import { fileText, type FileText } from './file-text.js';
import { viewerStrings, type ViewerStringKey } from './strings.js';
import { viewerStyles } from './styles.js';

function renderText(
  { text: whole, reported }: FileText,
  { path, line }: OpenFileDetail,
  t: Translate<ViewerStringKey>,
): unknown {
  const text = whole.replace(/^\uFEFF|\r(?=\n)/g, '').replace(/\n$/, '');
  if (!text) return html`<div class="s-muted">${t('file.empty')}</div>`;
  const lines = text.split('\n');
  const numbers = lines.map((_, index) => index + 1).join('\n');
  const current = reported || !line || line > lines.length ? undefined : line;
  // Runs that are out of sight have no width, so the longest line gives it.
  const width = lines.reduce((most, { length }) => Math.max(most, length), 0);
  return html`${reported ? html`<div class="s-muted">${t('file.reported')}</div>` : nothing}
    <div class="s-source" dir="ltr" tabindex="0" role="group" aria-label=${path}>
      <div class="s-lines" style=${styleMap({ 'min-width': `max(100%, ${width}ch)` })}>
        ${
          reported
            ? nothing
            : html`<div
                class="s-numbers"
                aria-hidden="true"
                style=${styleMap({ width: `calc(${String(lines.length).length}ch + 20px)` })}
              >
                ${draw([numbers], () => codeRuns(numbers))}
              </div>`
        }
        ${draw([text], () => codeRuns(text, path.split('.').at(-1)))}
        ${
          current &&
          html`<div
            class="s-current"
            part="file-line"
            data-line=${current}
            style=${styleMap({ top: `${current - 1}lh` })}
          ></div>`
        }
      </div>
    </div>`;
}

/** Shows a file in a modal dialog, at a line. It closes when another conversation or user comes. */
export async function showFile(
  view: RenderContext,
  place: OpenFileDetail,
  text?: string,
): Promise<void> {
  const { session } = view.state;
  const root = view.host.renderRoot.getRootNode();
  if (!session || !(root instanceof ShadowRoot) || root.querySelector('.s-viewer')) return;
  const t = translator(viewerStrings, () => view.context.element.strings);
  const { path, line } = place;
  const name = shortPath(path, session.getSnapshot().cwd) + (line ? `:${line}` : '');
  const dialog = Object.assign(document.createElement('dialog'), { className: 's-viewer' });
  const unsubscribe = view.context.subscribe((parts) => parts.session !== session && close());
  function close(): void {
    dialog.close();
    dialog.remove();
    unsubscribe();
  }
  const show = (body: unknown): unknown =>
    render(
      html`<div class="s-viewer-bar">
          ${icon(icons.file)}<bdi class="s-line s-grow" title=${path}>${name}</bdi>
          ${iconButton(t('file.close'), 'file-close', CROSS, close)}
        </div>
        ${body}`,
      dialog,
    );
  dialog.setAttribute('part', 'file-viewer');
  dialog.setAttribute('aria-label', name);
  dialog.addEventListener('close', close);
  dialog.addEventListener('keydown', (event) => {
    if (event.key !== 'Escape') return;
    event.preventDefault();
    event.stopPropagation();
    close();
  });
  // The backdrop counts as the dialog. The second press of a double click on a path lands on it.
  dialog.addEventListener('mousedown', ({ clientX, clientY, detail }) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    const isBeside = clientX < left || clientX > right || clientY < top || clientY > bottom;
    if (isBeside && detail < 2) close();
  });
  adopt(root, transcriptStyles, viewerStyles);
  show(html`<div class="s-muted" role="status">${t('file.loading')}</div>`);
  root.appendChild(dialog).showModal();
  try {
    show(renderText(text === undefined ? await fileText(session, path) : { text }, place, t));
  } catch (error) {
    show(renderProblem(toProblem(error, 'file-not-shown', 'Try again.'), view, { mild: true }));
  }
  const source = dialog.querySelector<HTMLElement>('.s-source');
  const current = dialog.querySelector<HTMLElement>('.s-current');
  source?.focus();
  if (source && current) source.scrollTop = current.offsetTop - source.clientHeight / 3;
}
