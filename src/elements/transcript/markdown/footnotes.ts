import { tag, type Tag } from '../drawing/nodes.js';
import type { Words } from '../strings.js';

/** A fragment link cannot reach into a shadow root, and would change the page's address. */
function jump(event: Event): void {
  const from = event.currentTarget as HTMLElement;
  const other = from.part.contains('footnote-link') ? 'footnote-back' : 'footnote-link';
  const to = from
    .closest('.t-markdown')!
    .querySelector<HTMLElement>(`[part=${other}][data-note="${from.dataset.note}"]`);
  to?.scrollIntoView({ block: 'nearest' });
  to?.focus({ preventScroll: true });
}

const button = (part: string, number: number, text: string, label: string): Tag => ({
  ...tag('button', { type: 'button', part, 'data-note': String(number), 'aria-label': label }, [
    text,
  ]),
  click: jump,
});

/** The footnotes of one message, numbered in the order in which they are first cited. */
export class Footnotes {
  readonly #t: Words;
  readonly #numbers = new Map<string, number>();

  constructor(t: Words) {
    this.#t = t;
  }

  reference(label: string): Tag {
    if (!this.#numbers.has(label)) this.#numbers.set(label, this.#numbers.size + 1);
    const number = this.#numbers.get(label)!;
    const name = this.#t('transcript.footnote', { number });
    return tag('sup', {}, [button('footnote-link', number, String(number), name)]);
  }

  /** GitHub drops a note that nothing cites. Here it comes last. */
  list(notes: readonly (readonly [label: string, content: readonly Tag[]])[]): Tag {
    let uncited = this.#numbers.size;
    const items = notes
      .map(([label, content]) => ({ content, number: this.#numbers.get(label) ?? ++uncited }))
      .sort((a, b) => a.number - b.number)
      .map(({ content, number }) => {
        const name = this.#t('transcript.footnote-back', { number });
        const back =
          number > this.#numbers.size ? [] : [button('footnote-back', number, '↩\ufe0e', name)];
        return tag('li', { value: String(number) }, [...content, ...back]);
      });
    return tag('ol', { class: 't-footnotes', part: 'footnotes' }, items);
  }
}
