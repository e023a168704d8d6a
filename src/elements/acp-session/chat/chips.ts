import { html } from 'lit';
import { guard } from 'lit/directives/guard.js';
import { icon } from '../../shared/icon.js';
import type { Chat } from './chat.js';
import { nameOf, preview, renderRemove } from './queue.js';

export { chipStyles as styles } from './styles/chips.js';

const FILE =
  'M9 2H5a1.5 1.5 0 0 0-1.5 1.5v9A1.5 1.5 0 0 0 5 14h6a1.5 1.5 0 0 0 1.5-1.5v-7zm0 0v3.5h3.5';
const WINDOW = 'M4 3h8a2 2 0 0 1 2 2v6a2 2 0 0 1-2 2H4a2 2 0 0 1-2-2V5a2 2 0 0 1 2-2M2 6.2h12';

/** What goes with the next prompt: the user's files, and what Apps want the model to know. */
export function renderChips(chat: Chat): unknown {
  const { draft } = chat.shell;
  const context = chat.state?.context ?? [];
  return html`<div class="s-chips">
    ${context.map(({ key, label, content }) => {
      const name = chat.t('composer.context', { app: label });
      return html`<span class="s-chip" part="context" title=${preview(chat, content)}>
        ${icon(WINDOW)}<span class="s-line">${name}</span>
        ${renderRemove(chat, name, () => chat.connection.session?.setContext(key))}
      </span>`;
    })}
    ${draft.attachments.map((block) => {
      const name = nameOf(chat, block);
      const remove = (): unknown =>
        (draft.attachments = draft.attachments.filter((b) => b !== block));
      return html`<span class="s-chip" part="attachment">
        ${
          block.type === 'image'
            ? html`<img
                alt=""
                src=${guard([block], () => `data:${block.mimeType};base64,${block.data}`)}
              />`
            : icon(FILE)
        }
        <bdi class="s-line">${name}</bdi>${renderRemove(chat, name, remove)}
      </span>`;
    })}
  </div>`;
}
