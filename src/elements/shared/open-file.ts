import type { OpenFileDetail } from '../acp-session/types.js';
import { emit } from './emit.js';
import type { RenderContext } from './view.js';

/** Offers a file to the page, and shows it unless the page does. `text` spares the request for it. */
export function openFile(view: RenderContext, place: OpenFileDetail, text?: string): void {
  if (!emit(view.context.element, 'acp-open-file', place, { cancelable: true })) return;
  import('../file-viewer/viewer.js')
    .then(({ showFile }) => showFile(view, place, text))
    .catch(view.conversation.report);
}

/** The click listener for an element's `<button class="t-path" data-path data-line>`s. */
export function openClickedPath(view: RenderContext, event: Event): void {
  const { path, line } = (event.target as Element).closest<HTMLElement>('.t-path')?.dataset ?? {};
  if (!path) return;
  // In a tool card's title, the click would also fold the card.
  event.preventDefault();
  if ((event as MouseEvent).detail < 2)
    openFile(view, Number(line) > 0 ? { path, line: Number(line) } : { path });
}
