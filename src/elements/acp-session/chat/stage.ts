import type { AppCall } from '../../../apps/types.js';
import { McpAppView } from '../../mcp-app-view/mcp-app-view.js';
import { tagOf } from '../../shared/tags.js';
import type { ContentOptions } from '../../transcript/content.js';
import { Transcript } from '../../transcript/transcript.js';
import type { Chat } from './chat.js';

/** Long enough for a screen reader to have taken the text. */
const ANNOUNCEMENT_MS = 10_000;

/** Feeds the transcript, at most once a frame, and makes and ends its App views. */
export class Stage {
  readonly #chat: Chat;
  readonly #views = new Set<McpAppView>();
  #transcript?: Transcript;
  #all?: readonly AppCall[];
  #calls: readonly AppCall[] = [];
  #frame = 0;
  #closed = false;

  constructor(chat: Chat) {
    this.#chat = chat;
  }

  /** The App calls of the conversation on show. It is the same list until one changes. */
  get calls(): readonly AppCall[] {
    const { apps, connection } = this.#chat;
    const { calls } = apps.getSnapshot();
    const id = connection.session?.id;
    if (calls !== this.#all) this.#calls = id ? calls.filter((call) => call.sessionId === id) : [];
    this.#all = calls;
    return this.#calls;
  }

  /** For content that is shown outside the transcript. */
  get contentOptions(): ContentOptions {
    const { element, state } = this.#chat;
    return { strings: () => element.strings, terminals: state?.terminals, cwd: state?.cwd };
  }

  schedule(): void {
    this.#frame ||= requestAnimationFrame(() => this.draw());
  }

  draw(): void {
    const chat = this.#chat;
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    const scroller = this.#transcript || this.#closed ? null : chat.shell.find('.s-transcript');
    if (scroller) {
      this.#transcript = new Transcript(scroller, {
        strings: () => chat.element.strings,
        createAppView: (call) => this.#createView(call),
        announce: (text) => this.announce(text),
        cancelSubagent: (id) => chat.connection.session?.cancel(id),
      });
    }
    this.#transcript?.update(chat.state, this.calls);
  }

  /** Another conversation is on show. */
  reset(): void {
    this.#all = undefined;
    this.draw();
    this.scrollToEnd();
  }

  scrollToEnd(): void {
    this.#transcript?.scrollToEnd();
  }

  announce(text: string): void {
    const line = Object.assign(document.createElement('div'), { textContent: text });
    this.#chat.shell.find('#s-announcer')?.append(line);
    setTimeout(() => line.remove(), ANNOUNCEMENT_MS);
  }

  /** Lets each App save its work. A frame is gone the moment that it leaves the page. */
  async teardown(): Promise<void> {
    await Promise.all([...this.#views].map((view) => view.teardown()));
    this.#views.clear();
  }

  close(): void {
    this.#closed = true;
    cancelAnimationFrame(this.#frame);
    this.#transcript?.dispose();
    this.#transcript = undefined;
  }

  #createView({ id }: AppCall): HTMLElement {
    const view = document.createElement(tagOf(McpAppView, 'acp-app-view')) as McpAppView;
    view.embedded = { link: this.#chat.shell.link, callId: id };
    this.#views.add(view);
    return view;
  }
}
