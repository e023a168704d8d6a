import { html } from 'lit';
import type { ContentBlock } from '../../../session/state.js';
import { textOf } from '../draft.js';
import { CROSS, iconButton } from '../problem.js';
import type { Chat } from './chat.js';

const PREVIEW_LENGTH = 500;

/** The names of attached files. An image or audio block has no place for one. */
export const fileNames = new WeakMap<ContentBlock, string>();

export function renderRemove(chat: Chat, name: string, remove: () => unknown): unknown {
  return iconButton(chat.t('action.remove', { name }), 'remove', CROSS, () => {
    remove();
    chat.changed();
    chat.element.focus();
  });
}

export const nameOf = (chat: Chat, block: ContentBlock): string =>
  fileNames.get(block) ?? chat.t('composer.attachment');

export function preview(chat: Chat, content: readonly ContentBlock[]): string {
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
