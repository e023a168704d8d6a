/** The confirm button is disabled this long, so that an App cannot time a question to catch a click. */
const ARMING_MS = 400;
const NOTICE_MS = 8000;
const MAX_QUESTIONS = 10;

export interface Question {
  readonly title: string;
  readonly detail: string;
  /** The label of the button that agrees. */
  readonly action: string;
}

/** What a view is asking or telling the user. Questions are shown one at a time. */
export class Dialogs {
  /** Whether the current question has been up long enough to be agreed to. */
  armed = false;
  notice?: string;

  readonly #changed: () => void;
  readonly #queue: (Question & { settle(agreed: boolean): void })[] = [];
  #arming?: ReturnType<typeof setTimeout>;
  #fading?: ReturnType<typeof setTimeout>;

  constructor(changed: () => void) {
    this.#changed = changed;
  }

  get question(): Question | undefined {
    return this.#queue[0];
  }

  /** Resolves with false if the user declines, the App gives up, or too many questions wait. */
  confirm(question: Question, signal: AbortSignal): Promise<boolean> {
    return new Promise((resolve) => {
      if (signal.aborted || this.#queue.length >= MAX_QUESTIONS) return resolve(false);
      const withdraw = (): void => entry.settle(false);
      const entry = {
        ...question,
        settle: (agreed: boolean) => {
          signal.removeEventListener('abort', withdraw);
          const index = this.#queue.indexOf(entry);
          this.#queue.splice(index, 1);
          if (index === 0) this.#present();
          resolve(agreed);
        },
      };
      signal.addEventListener('abort', withdraw);
      if (this.#queue.push(entry) === 1) this.#present();
    });
  }

  answer(agreed: boolean): void {
    this.#queue[0]?.settle(agreed);
  }

  /** Shows a note for a while. Without one, takes the current note away. */
  notify(notice?: string): void {
    clearTimeout(this.#fading);
    this.notice = notice;
    if (notice) this.#fading = setTimeout(() => this.notify(), NOTICE_MS);
    this.#changed();
  }

  #present(): void {
    clearTimeout(this.#arming);
    this.armed = false;
    this.#changed();
    if (!this.question) return;
    this.#arming = setTimeout(() => {
      this.armed = true;
      this.#changed();
    }, ARMING_MS);
  }
}
