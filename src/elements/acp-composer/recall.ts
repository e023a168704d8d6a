import { textOf } from '../../conversation/draft.js';
import type { RenderContext } from '../shared/view.js';

/** The prompt that the arrow keys last put in each composer, counted back from the newest. */
const places = new WeakMap<RenderContext, number>();

/**
 * Arrow-up and arrow-down go through the conversation's prompts, while the input is empty or holds
 * one of them unchanged. Returns true if the key was used.
 */
export function recall(view: RenderContext, event: KeyboardEvent): boolean {
  const step = { ArrowUp: 1, ArrowDown: -1 }[event.key];
  if (!step || event.shiftKey || event.altKey || event.ctrlKey || event.metaKey) return false;
  const { value, selectionStart, selectionEnd } = event.target as HTMLTextAreaElement;
  const prompts = (view.state.session?.getSnapshot().timeline ?? [])
    .flatMap((entry) =>
      entry.type === 'message' && entry.role === 'user' && !entry.origin
        ? textOf(entry.content).replace(/\r\n?/g, '\n')
        : [],
    )
    .reverse();
  const texts = [...new Set(['', ...prompts])];
  const place = value ? (places.get(view) ?? 0) : 0;
  const next = texts[place + step];
  // Anywhere but at an end of the text, the keys move the caret.
  const isAtEdge = selectionStart === value.length || (step > 0 && selectionEnd === 0);
  if (texts[place] !== value || next === undefined || !isAtEdge) return false;
  places.set(view, place + step);
  view.conversation.setDraft(next);
  return true;
}
