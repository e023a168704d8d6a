import { ScrollAnchor } from './scroll-anchor.js';

/** How close to the end counts as being there: for a reader who moves up, and for one who moves down. */
const SLACK = { up: 2, down: 40 };
/** A wheel or a finger counts as still moving for this long after its last event. */
const GESTURE_MS = 150;

/** Keeps a scroller at its end for as long as the reader is there. */
export class Follower {
  readonly #scroller: HTMLElement;
  readonly #changed: (isFollowing: boolean) => void;
  readonly #listening = new AbortController();
  readonly #observer = new ResizeObserver(() => this.#resized());
  readonly #anchor?: ScrollAnchor;
  #isFollowing = true;
  /** The reader is selecting text, has begun to scroll, or has just unfolded something. */
  #hold?: 'pointer' | 'gesture' | 'fold';
  #gestureEnd?: ReturnType<typeof setTimeout>;
  #top = 0;
  #height = 0;
  #scrollHeight = 0;

  constructor(
    scroller: HTMLElement,
    content: HTMLElement,
    changed: (isFollowing: boolean) => void,
  ) {
    this.#scroller = scroller;
    this.#changed = changed;
    if (!CSS.supports('overflow-anchor', 'auto'))
      this.#anchor = new ScrollAnchor(scroller, content);
    this.#observer.observe(scroller);
    this.#observer.observe(content);
    const options = { signal: this.#listening.signal, passive: true, capture: true };
    scroller.addEventListener(
      'scroll',
      ({ target }) => target === scroller && this.#scrolled(),
      options,
    );
    scroller.addEventListener('wheel', ({ deltaY }) => deltaY < 0 && this.#gestured(), options);
    scroller.addEventListener('touchmove', () => this.#gestured(), options);
    content.addEventListener(
      'pointerdown',
      ({ button }) => button === 0 && (this.#hold = 'pointer'),
      options,
    );
    content.addEventListener(
      'click',
      ({ target }) =>
        (target as Element).closest('details:not([data-bare]) > summary') && (this.#hold = 'fold'),
      options,
    );
    // A button let go over an App's frame is never heard of, but the next move without it is.
    for (const name of ['pointerup', 'pointercancel', 'pointermove'] as const) {
      scroller.ownerDocument.addEventListener(
        name,
        ({ buttons }) => buttons === 0 && this.#release('pointer'),
        options,
      );
    }
  }

  follow(): void {
    this.#hold = undefined;
    this.#set(true);
    this.#measureSoon();
  }

  /** Forces the layout that the next frame would do. */
  keepUp(): void {
    if (!this.#isFollowing || this.#hold) return;
    // The reader may have scrolled since the last frame.
    this.#scrolled();
    this.#resized();
  }

  dispose(): void {
    this.#listening.abort();
    this.#observer.disconnect();
    clearTimeout(this.#gestureEnd);
  }

  #scrolled(): void {
    this.#anchor?.adjust();
    const { scrollTop: top, scrollHeight, clientHeight } = this.#scroller;
    const gap = scrollHeight - clientHeight - top;
    // The end as the reader saw it. The content may have grown since.
    const seenGap = Math.min(scrollHeight, this.#scrollHeight) - clientHeight - top;
    // A reader stops at that end, while growth above them carries the scroller near it or past it.
    const hasArrived = gap < SLACK.down || Math.abs(seenGap) <= SLACK.up;
    // A scroller that has grown taller has moved up by itself.
    if (top < this.#top && seenGap > SLACK.up && clientHeight === this.#height) this.#set(false);
    else if (top > this.#top && hasArrived) this.#set(true);
    this.#top = top;
    if (!this.#isFollowing) this.#anchor?.select();
    // Content that shrank has pulled the scroller up, and may grow back before the observer looks.
    if (scrollHeight < this.#scrollHeight) this.#measureSoon();
  }

  /** An observer reports once when it starts, after a layout that this task is then spared. */
  #measureSoon(): void {
    this.#observer.unobserve(this.#scroller);
    this.#observer.observe(this.#scroller);
  }

  /** A slow scroll moves less than the slack between two draws, and each draw would undo it. */
  #gestured(): void {
    this.#hold ??= 'gesture';
    clearTimeout(this.#gestureEnd);
    this.#gestureEnd = setTimeout(() => this.#release('gesture'), GESTURE_MS);
  }

  #release(hold: 'pointer' | 'gesture'): void {
    if (this.#hold !== hold) return;
    this.#hold = undefined;
    this.#scrolled();
    this.#resized();
  }

  #set(isFollowing: boolean): void {
    if (isFollowing) this.#anchor?.clear();
    if (isFollowing !== this.#isFollowing) this.#changed((this.#isFollowing = isFollowing));
  }

  /** Runs after layout and before paint, so it forces no layout and the reader sees no lag. */
  #resized(): void {
    const scroller = this.#scroller;
    this.#anchor?.adjust();
    const { scrollTop, scrollHeight, clientHeight } = scroller;
    const gap = scrollHeight - clientHeight - scrollTop;
    const isAtEnd = gap <= SLACK.up;
    if (isAtEnd || this.#hold === 'fold') this.#set(isAtEnd);
    if (this.#hold === 'fold') this.#hold = undefined;
    if (this.#isFollowing && !this.#hold && gap > 0) scroller.scrollTop = scrollHeight;
    this.#top = scroller.scrollTop;
    this.#height = clientHeight;
    this.#scrollHeight = scrollHeight;
    if (!this.#isFollowing) this.#anchor?.select();
  }
}
