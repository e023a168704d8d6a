/** The first element in view: the deepest that crosses the top edge, or the first one under it. */
function firstVisible(parent: Element, edge: number): Element | undefined {
  for (const child of parent.children) {
    const { top, bottom } = child.getBoundingClientRect();
    if (bottom > edge && bottom > top)
      return top >= edge ? child : (firstVisible(child, edge) ?? child);
  }
  return undefined;
}

/** Does the work of `overflow-anchor` where the browser lacks it, as WebKit does. */
export class ScrollAnchor {
  readonly #scroller: HTMLElement;
  readonly #content: HTMLElement;
  #anchor?: { readonly element: Element; readonly offset: number; readonly scrollTop: number };

  constructor(scroller: HTMLElement, content: HTMLElement) {
    this.#scroller = scroller;
    this.#content = content;
  }

  /** Chooses the element that is to stay where it is on screen. */
  select(): void {
    const element = firstVisible(this.#content, this.#scroller.getBoundingClientRect().top);
    const { scrollTop } = this.#scroller;
    this.#anchor = element && { element, offset: this.#offsetOf(element), scrollTop };
  }

  clear(): void {
    this.#anchor = undefined;
  }

  /** Scrolls by as much as the content above the anchor has grown or shrunk. */
  adjust(): void {
    const anchor = this.#anchor;
    this.#anchor = undefined;
    if (!anchor?.element.getClientRects().length) return;
    const shift = Math.round(this.#offsetOf(anchor.element) - anchor.offset);
    // Setting `scrollTop` ends a touch scroll's momentum, so it is left alone where it can be.
    if (shift === 0) return;
    const { scrollTop, scrollHeight, clientHeight } = this.#scroller;
    const wasClamped = shift < 0 && scrollHeight - clientHeight - scrollTop < 1;
    this.#scroller.scrollTop = (wasClamped ? anchor.scrollTop : scrollTop) + shift;
  }

  #offsetOf(element: Element): number {
    return element.getBoundingClientRect().top - this.#content.getBoundingClientRect().top;
  }
}
