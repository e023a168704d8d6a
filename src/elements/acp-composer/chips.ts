import { html } from 'lit';
import { guard } from 'lit/directives/guard.js';
import { icon } from '../shared/icon.js';
import type { RenderContext } from '../shared/view.js';
import { wordsOf } from '../shared/words.js';
import { preview, renderRemove } from './queue.js';

export { chipStyles as styles } from './chip-styles.js';

const FILE =
  'M9 2H5a1.5 1.5 0 0 0-1.5 1.5v9A1.5 1.5 0 0 0 5 14h6a1.5 1.5 0 0 0 1.5-1.5v-7zm0 0v3.5h3.5';
const WINDOW = 'M4 3h8a2 2 0 0 1 2 2v6a2 2 0 0 1-2 2H4a2 2 0 0 1-2-2V5a2 2 0 0 1 2-2M2 6.2h12';

/** What goes with the next prompt: the user's files, and what Apps want the model to know. */
export function renderChips(view: RenderContext): unknown {
  const { files, context = [] } = view.state;
  const t = wordsOf(view);
  return html`<div class="s-chips">
    ${context.map(({ key, label, content }) => {
      const name = t('composer.context', { app: label });
      return html`<span class="s-chip" part="context" title=${preview(view, content)}>
        ${icon(WINDOW)}<span class="s-line">${name}</span>
        ${renderRemove(view, name, () => view.state.session?.setContext(key))}
      </span>`;
    })}
    ${files.map((file) => {
      const { name = t('composer.attachment'), content: block } = file;
      const remove = (): void => view.conversation.removeFile(file);
      const reading = html`<span
        class="s-spinner"
        title=${t('composer.reading', { name })}
      ></span>`;
      return html`<span class="s-chip" part="attachment" aria-busy=${!block}>
        ${
          block?.type === 'image'
            ? html`<img
                alt=""
                src=${guard([block], () => `data:${block.mimeType};base64,${block.data}`)}
              />`
            : block
              ? icon(FILE)
              : reading
        }
        <bdi class="s-line">${name}</bdi>${renderRemove(view, name, remove)}
      </span>`;
    })}
  </div>`;
}
