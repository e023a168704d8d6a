import type { AppCall } from '../../../apps/types.js';
import { McpAppView } from '../../mcp-app-view/mcp-app-view.js';
import { tagOf } from '../../shared/tags.js';
import type { ContentOptions } from '../../transcript/content.js';
import { Transcript } from '../../transcript/transcript.js';
import type { Chat } from './chat.js';

/** Long enough for a screen reader to have taken the text. */
const ANNOUNCEMENT_MS = 10_000;
/** A draw costs a layout and a paint however little it adds. With this rest a stream gets 30 a second. */
const REST_MS = 25;

/** Feeds the transcript, at most once a frame, and makes and ends its App views. */
export class Stage {
  readonly #chat: Chat;
  readonly #views = new Set<McpAppView>();
  #transcript?: Transcript;
  #all?: readonly AppCall[];
  #calls: readonly AppCall[] = [];
  #frame = 0;
  #drawnAt = 0;
  #rest?: ReturnType<typeof setTimeout>;
  /** For the turn in which an App may come. */
  #expecting?: AbortController;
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

  /** For the agent's updates, which can come in every frame. */
  scheduleAfterRest(): void {
    const wait = this.#drawnAt + REST_MS - performance.now();
    if (wait <= 0) this.schedule();
    else this.#rest ??= setTimeout(() => this.schedule(), wait);
  }

  /** A new App is drawn at once, so that its frame is at work while the page paints. */
  appsChanged(): void {
    const before = this.#calls.length;
    if (this.#chat.hasApps) McpAppView.preload().catch(() => undefined);
    if (this.#expecting && this.calls.length > before) this.draw();
    else this.schedule();
  }

  draw(): void {
    const chat = this.#chat;
    this.#unschedule();
    this.#drawnAt = performance.now();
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
    this.#expectApp(!this.#closed && chat.state?.status === 'running' && chat.hasApps);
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
    this.#unschedule();
    this.#expectApp(false);
    this.#transcript?.dispose();
    this.#transcript = undefined;
  }

  /** Gets ready while the model thinks. What fails here fails again, and is shown, when an App comes. */
  #expectApp(isExpected: boolean): void {
    if (isExpected === Boolean(this.#expecting)) return;
    this.#expecting?.abort();
    const expecting = (this.#expecting = isExpected ? new AbortController() : undefined);
    if (!expecting) return;
    const { element, shell } = this.#chat;
    this.#transcript?.preload();
    McpAppView.preload()
      .then(({ keepSpareFrame }) =>
        keepSpareFrame(shell.find('.s-transcript')!, element, expecting.signal),
      )
      .catch(() => undefined);
  }

  #unschedule(): void {
    cancelAnimationFrame(this.#frame);
    clearTimeout(this.#rest);
    this.#frame = 0;
    this.#rest = undefined;
  }

  #createView({ id }: AppCall): HTMLElement {
    const view = document.createElement(tagOf(McpAppView, 'acp-app-view')) as McpAppView;
    view.embedded = { link: this.#chat.shell.link, callId: id };
    this.#views.add(view);
    return view;
  }
}
