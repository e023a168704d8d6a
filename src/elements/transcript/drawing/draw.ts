import { Directive, directive } from 'lit/directive.js';
import type { Child } from './nodes.js';
import { patch } from './patch.js';

class Draw extends Directive {
  readonly #element = Object.assign(document.createElement('div'), { className: 't-drawn' });
  #inputs?: readonly unknown[];
  #build!: (redraw: () => void) => readonly Child[];
  readonly #redraw = (): void => patch(this.#element, this.#build(this.#redraw));

  render(inputs: readonly unknown[], build: (redraw: () => void) => readonly Child[]): Element {
    const isSame = inputs.every((input, index) => input === this.#inputs?.[index]);
    const isFirst = !this.#inputs;
    this.#inputs = inputs;
    this.#build = build;
    if (isFirst || !isSame) this.#redraw();
    return this.#element;
  }
}

/** Puts tags into a Lit template. `build` runs when one of `inputs` changes, or when it asks to. */
export const draw = directive(Draw);
