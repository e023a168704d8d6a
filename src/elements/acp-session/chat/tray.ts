import { html, nothing } from 'lit';
import { guard } from 'lit/directives/guard.js';
import type { ContentBlock } from '../../../session/state.js';
import { icon } from '../../shared/icon.js';
import { textOf } from '../draft.js';
import { CROSS, iconButton } from '../problem.js';
import type { Chat } from './chat.js';

const FILE =
  'M9 2H5a1.5 1.5 0 0 0-1.5 1.5v9A1.5 1.5 0 0 0 5 14h6a1.5 1.5 0 0 0 1.5-1.5v-7zm0 0v3.5h3.5';
const WINDOW = 'M4 3h8a2 2 0 0 1 2 2v6a2 2 0 0 1-2 2H4a2 2 0 0 1-2-2V5a2 2 0 0 1 2-2M2 6.2h12';
const PREVIEW_LENGTH = 500;

/** The names of attached files. An image or audio block has no place for one. */
export const fileNames = new WeakMap<ContentBlock, string>();

function renderRemove(chat: Chat, name: string, remove: () => unknown): unknown {
  return iconButton(chat.t('action.remove', { name }), 'remove', CROSS, () => {
    remove();
    chat.changed();
    chat.element.focus();
  });
}

const nameOf = (chat: Chat, block: ContentBlock): string =>
  fileNames.get(block) ?? chat.t('composer.attachment');

function preview(chat: Chat, content: readonly ContentBlock[]): string {
  const text = textOf(content).slice(0, PREVIEW_LENGTH);
  return text || content.map((block) => nameOf(chat, block)).join(', ');
}

export function renderQueue(chat: Chat): unknown {
  const { t, connection } = chat;
  const { waiting } = chat.shell.outbox;
  const row = (content: readonly ContentBlock[], remove: () => unknown, app?: string): unknown => {
    const text = preview(chat, content);
    return html`<div class="s-queued" part="queued">
      <span class="s-tag s-line" ?data-app=${app}
        >${app ? t('queue.app', { app }) : t('queue.user')}</span
      >
      <bdi class="s-line s-grow" title=${text}>${text}</bdi>
      ${renderRemove(chat, text, remove)}
    </div>`;
  };
  return html`${chat.state?.queue.map(({ id, content, origin }) =>
    row(content, () => connection.session?.unqueue(id), origin?.app),
  )}
  ${[...waiting].map((content) => row(content, () => waiting.delete(content)))}`;
}

/** What goes with the next prompt: the user's files, and what Apps want the model to know. */
export function renderChips(chat: Chat): unknown {
  const { draft } = chat.shell;
  const context = chat.state?.context ?? [];
  if (draft.attachments.length + context.length === 0) return nothing;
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
