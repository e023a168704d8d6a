import type { ContentBlock } from '../session/state.js';
import type { Attachment } from './types.js';

export const textOf = (content: readonly ContentBlock[]): string =>
  content.map((block) => (block.type === 'text' ? block.text : '')).join('');

export const joinTexts = (...texts: (string | undefined)[]): string =>
  texts.filter(Boolean).join('\n\n');

/** The names of attached files. An image or audio block has no field for one. */
export const fileNames = new WeakMap<ContentBlock, string>();

/** Resolves with undefined for a file that was refused. */
const reads = new WeakMap<Attachment, Promise<ContentBlock | undefined>>();

/** What the user has written and attached, and not yet sent. */
export class Draft {
  text = '';
  files: readonly Attachment[] = [];
  readonly #changed: () => void;

  constructor(changed: () => void) {
    this.#changed = changed;
  }

  /** Without the files that are still being read. */
  get content(): ContentBlock[] {
    const text = this.text.trim() ? [{ type: 'text', text: this.text } as const] : [];
    return [...text, ...this.files.flatMap(({ content }) => content ?? [])];
  }

  /** While some are being read: all files, once they are. */
  get reading(): Promise<(ContentBlock | undefined)[]> | undefined {
    if (this.files.every(({ content }) => content)) return undefined;
    return Promise.all(this.files.map((file) => file.content ?? reads.get(file)));
  }

  set(text: string, files = this.files): void {
    if (text === this.text && files === this.files) return;
    this.text = text;
    this.files = files;
    this.#changed();
  }

  clear(): void {
    this.set('', []);
  }

  addFile(name: string, read: Promise<ContentBlock>): void {
    const file = { name };
    const finish = (content?: ContentBlock): ContentBlock | undefined => {
      if (content) fileNames.set(content, name);
      const read = content ? [{ name, content }] : [];
      this.set(
        this.text,
        this.files.flatMap((other) => (other === file ? read : other)),
      );
      return content;
    };
    reads.set(
      file,
      read.then(finish, () => finish()),
    );
    this.set(this.text, [...this.files, file]);
  }

  /** Adds a stored draft. A page that sets the same text on each load does not get it twice. */
  merge(stored = '', files: readonly Attachment[] = []): void {
    for (const { name, content } of files) if (name && content) fileNames.set(content, name);
    const text = stored.includes(this.text) ? stored : joinTexts(stored, this.text);
    this.set(text, files.length > 0 ? [...files, ...this.files] : this.files);
  }

  /** Puts back a prompt that did not go through, beside whatever was written since. */
  restore(content: readonly ContentBlock[]): void {
    const files = content
      .filter(({ type }) => type !== 'text')
      .map((block) => ({ name: fileNames.get(block) ?? Object(block).name, content: block }));
    this.set(joinTexts(this.text, textOf(content)), [...this.files, ...files]);
  }
}
