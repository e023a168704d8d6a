import { Directive, directive } from 'lit/directive.js';
import { lazy } from '../drawing/lazy.js';
import { patch } from '../drawing/patch.js';
import type { Words } from '../strings.js';
import { addStyles } from '../styles/extend.js';
import type { Context, DrawCode } from './inline.js';
import { MarkdownStream } from './stream.js';

const entities = lazy(() => import('./entities.js'));
const formulas = lazy(async () => {
  const loaded = await import('../drawing/formula.js');
  addStyles(loaded.styles);
  return loaded;
});

/** A block that cannot settle, such as one huge quote, is read again only once it has grown by a part. */
const PATIENCE = { fromCharacters: 16_000, growth: 1 / 16, ms: 400 };
/** How much of the old text's end is compared to tell that the new text only adds to it. */
const OVERLAP = 32;
/** More than this at once is a backlog, such as that of a hidden tab. */
const MOST_LIVE = 4000;

class Markdown extends Directive {
  readonly #element = Object.assign(document.createElement('div'), { className: 't-markdown' });
  readonly #allowed = new Set<string>();
  #t!: Words;
  #drawCode?: DrawCode;
  #text = '';
  #isStreaming = false;
  #stream?: MarkdownStream;
  #written = 0;
  #timer?: ReturnType<typeof setTimeout>;

  render(text: string, t: Words, isStreaming = false, drawCode?: DrawCode): Element {
    const before = this.#text;
    const isAlike =
      t === this.#t && isStreaming === this.#isStreaming && drawCode === this.#drawCode;
    if (isAlike && text === before) return this.#element;
    this.#t = t;
    this.#drawCode = drawCode;
    this.#text = text;
    this.#isStreaming = isStreaming;

    const end = before.slice(-OVERLAP);
    const stream = isAlike && text.startsWith(end, before.length - end.length) && this.#stream;
    if (!stream) this.#restart();
    else if (
      stream.unsettled > PATIENCE.fromCharacters &&
      text.length - this.#written < stream.unsettled * PATIENCE.growth
    ) {
      this.#timer ??= setTimeout(() => this.#write(stream), PATIENCE.ms);
    } else this.#write(stream);
    return this.#element;
  }

  readonly #restart = (): void => {
    const context: Omit<Context, 'footnotes'> = {
      t: this.#t,
      isStreaming: this.#isStreaming,
      drawCode: this.#drawCode,
      decode: (text) =>
        /&#?\w+;/.test(text) ? (entities(this.#restart)?.decodeHTMLStrict(text) ?? text) : text,
      typeset: (tex, isDisplay) => formulas(this.#restart)?.typeset(tex, isDisplay),
      isLive: () => this.#isStreaming && this.#text.length - this.#written < MOST_LIVE,
      allowed: this.#allowed,
      allow: (url) => {
        this.#allowed.add(url);
        this.#restart();
      },
    };
    const stream = new MarkdownStream(context);
    this.#stream = this.#isStreaming ? stream : undefined;
    this.#written = 0;
    this.#write(stream);
  };

  #write(stream: MarkdownStream): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    patch(this.#element, stream.write(this.#text.slice(this.#written)));
    this.#written = this.#text.length;
  }
}

/** GitHub Flavored Markdown. While `isStreaming`, added text costs the same however much came before. */
export const markdown = directive(Markdown);
