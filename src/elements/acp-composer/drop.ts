import type { RenderContext } from '../shared/view.js';

export function takeFiles(view: RenderContext, event: Event, data: DataTransfer | null): void {
  const files = [...(data?.files ?? [])];
  if (files.length === 0 || view.state.replaying || event.defaultPrevented) return;
  event.preventDefault();
  view.conversation.attach(files);
}

/** The listener for `dragover`, `dragleave` and `drop` of an area that takes files. */
export function handleDrag(view: RenderContext, event: DragEvent): void {
  const hasFiles = !view.state.replaying && event.dataTransfer?.types.includes('Files');
  const isOver = Boolean(hasFiles) && event.type === 'dragover';
  (event.currentTarget as Element).toggleAttribute('data-dropping', isOver);
  if (isOver) event.preventDefault();
  if (event.type === 'drop') takeFiles(view, event, event.dataTransfer);
}
