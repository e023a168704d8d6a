import { html, nothing } from 'lit';
import { repeat } from 'lit/directives/repeat.js';
import { fileNames, textOf } from '../../conversation/draft.js';
import type { ContentBlock, QueuedPrompt } from '../../session/state.js';
import { button, CROSS, iconButton } from '../shared/problem.js';
import type { RenderContext } from '../shared/view.js';
import { wordsOf } from '../shared/words.js';
import { renderStopping } from './stopping.js';

const PREVIEW_LENGTH = 500;

export function renderRemove(view: RenderContext, name: string, remove: () => unknown): unknown {
  return iconButton(wordsOf(view)('action.remove', { name }), 'remove', CROSS, () => {
    remove();
    view.focusInput();
  });
}

export function preview(view: RenderContext, content: readonly ContentBlock[]): string {
  const unnamed = wordsOf(view)('composer.attachment');
  const text = textOf(content).slice(0, PREVIEW_LENGTH);
  return text || content.map((block) => fileNames.get(block) ?? unnamed).join(', ') || unnamed;
}

export function renderQueue(view: RenderContext): unknown {
  const { conversation } = view;
  const { queue, stopping } = view.state;
  const t = wordsOf(view);
  if (queue.length === 0 && !stopping) return nothing;
  const row = ({ id, content, origin }: QueuedPrompt): unknown => {
    const text = preview(view, content);
    return html`<div class="s-queued" part="queued">
      <span class="s-tag s-line" ?data-app=${origin}
        >${origin ? t('queue.app', { app: origin.app }) : t('queue.user')}</span
      >
      <bdi class="s-line s-grow" title=${text}>${text}</bdi>
      ${renderRemove(view, text, () => conversation.unqueue(id))}
    </div>`;
  };
  const send = (): void => {
    conversation.sendHeld();
    view.focusInput();
  };
  return html`<div class="s-tray">
    ${renderStopping(view)}
    ${
      queue.some(({ held }) => held)
        ? html`<div class="s-queued s-held">
            <span class="s-muted s-line s-grow">${t('queue.held')}</span>
            ${button(t('queue.send'), 'send-queued', send)}
          </div>`
        : nothing
    }
    ${repeat(queue, ({ id }) => id, row)}
  </div>`;
}
