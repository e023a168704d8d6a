import { noChange } from 'lit';
import { Directive, directive, type ElementPart } from 'lit/directive.js';

class MarkOverflow extends Directive {
  #observer?: ResizeObserver;

  render(): unknown {
    return noChange;
  }

  override update({ element }: ElementPart): unknown {
    if (!this.#observer) {
      const mark = (): void => {
        const { scrollHeight, scrollTop, clientHeight } = element;
        element.toggleAttribute('data-more', scrollHeight - scrollTop - clientHeight > 2);
      };
      element.addEventListener('scroll', mark);
      (this.#observer = new ResizeObserver(mark)).observe(element);
    }
    // The content can grow while the card keeps its size. Lit fills it in after this directive runs.
    queueMicrotask(() => {
      for (const child of element.children) this.#observer!.observe(child);
    });
    return noChange;
  }
}

/** Sets `data-more` on a scroller while some of its content lies below what it shows. */
export const markOverflow = directive(MarkOverflow);
