import type { ContentBlock } from '../../session/state.js';
import type { Shell } from './shell.js';

export const textOf = (content: readonly ContentBlock[]): string =>
  content.map((block) => (block.type === 'text' ? block.text : '')).join('');

/** What the user has written and attached, and not yet sent. */
export class Draft {
  /** The text is as the user last typed it, not put there by the element. */
  typed = false;
  readonly #shell: Shell;
  #text = '';
  #attachments: readonly ContentBlock[] = [];

  constructor(shell: Shell) {
    this.#shell = shell;
  }

  get text(): string {
    return this.#text;
  }

  set text(text: string) {
    const { input, memory, element } = this.#shell;
    // Writing an equal value would end an input method's composition.
    if (input && input.value !== text) input.value = text;
    if (text === this.#text) return;
    this.#text = text;
    this.typed = false;
    memory.save({ draft: text });
    element.requestUpdate();
  }

  get attachments(): readonly ContentBlock[] {
    return this.#attachments;
  }

  set attachments(attachments: readonly ContentBlock[]) {
    this.#attachments = attachments;
    this.#shell.element.requestUpdate();
  }

  get content(): ContentBlock[] {
    const text = this.#text.trim() ? [{ type: 'text', text: this.#text } as const] : [];
    return [...text, ...this.#attachments];
  }

  clear(): void {
    this.text = '';
    this.attachments = [];
  }

  /** Puts a prompt that did not go through back, beside whatever was written since. */
  restore(content: readonly ContentBlock[]): void {
    this.text = [this.#text, textOf(content)].filter(Boolean).join('\n\n');
    this.attachments = [...this.#attachments, ...content.filter(({ type }) => type !== 'text')];
  }
}
