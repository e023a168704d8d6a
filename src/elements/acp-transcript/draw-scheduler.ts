/** A draw costs a layout and a paint however little it adds. With this rest a stream gets 30 a second. */
const REST_MS = 33;

/** Decides when to draw. A stream's draw waits for the frame of the last, so a hidden tab gets only one. */
export class DrawScheduler {
  readonly #draw: (isBeforeFrame: boolean) => void;
  #drawnAt = 0;
  #frame = 0;
  #timer?: ReturnType<typeof setTimeout>;
  /** The last draw of a stream waits for its frame. */
  #isUnpainted = false;

  /** `draw` must call {@link drawn}. */
  constructor(draw: (isBeforeFrame: boolean) => void) {
    this.#draw = draw;
  }

  nextFrame(): void {
    this.#frame ||= requestAnimationFrame(() => this.#draw(false));
  }

  /**
   * For the agent's updates, which can come in every frame. They are drawn in a task ahead of a
   * frame, because a scroll within one makes the browser run another just to send its event.
   */
  afterRest(): void {
    this.#timer ??= setTimeout(
      () => {
        if (this.#isUnpainted) return this.nextFrame();
        this.#isUnpainted = true;
        requestAnimationFrame(() => (this.#isUnpainted = false));
        this.#draw(true);
      },
      this.#drawnAt + REST_MS - performance.now(),
    );
  }

  drawn(): void {
    this.cancel();
    this.#drawnAt = performance.now();
  }

  cancel(): void {
    cancelAnimationFrame(this.#frame);
    clearTimeout(this.#timer);
    this.#frame = 0;
    this.#timer = undefined;
  }
}
