import type { AppCall, AppHost } from '../../apps/types.js';
import { resourceUriOf } from '../../mcp/app-metadata.js';
import type { Session } from '../../session/types.js';
import { McpAppView } from '../mcp-app-view/mcp-app-view.js';
import { emit } from '../shared/emit.js';
import { create } from '../shared/tags.js';
import type { RenderContext } from '../shared/view.js';
import { Transcript } from '../transcript/transcript.js';
import { DrawScheduler } from './draw-scheduler.js';

/** Feeds the transcript, at most once a frame, and makes and ends its App views. */
export class TranscriptFeed {
  readonly #view: RenderContext;
  readonly #scroller: HTMLElement;
  readonly #appViews = new Set<McpAppView>();
  readonly #stops: (() => void)[];
  readonly #scheduler = new DrawScheduler((isBeforeFrame) => {
    this.#draw();
    if (isBeforeFrame) this.#transcript?.keepUp();
  });
  #sessionStops: (() => void)[] = [];
  #session?: Session;
  #apps?: AppHost;
  #transcript?: Transcript;
  #allCalls?: readonly AppCall[];
  #allMissing?: readonly AppCall[];
  #ownCalls: readonly AppCall[] = [];
  /** For the turn in which an App may come. */
  #expecting?: AbortController;

  constructor(view: RenderContext, scroller: HTMLElement) {
    const { context, conversation } = view;
    this.#view = view;
    this.#scroller = scroller;
    this.#stops = [
      context.subscribe(({ session, apps }) => this.#show(session, apps)),
      conversation.on('sent', () => this.#transcript?.scrollToEnd()),
      // Before the page hears of it, so that its listener finds the whole reply drawn.
      conversation.on('turn-end', () => this.#draw()),
      conversation.beforeLeave(() => this.#teardown()),
    ];
  }

  close(): void {
    for (const stop of this.#stops) stop();
    this.#show(undefined, undefined);
    this.#scheduler.cancel();
  }

  /** The App calls of the conversation on show. It is the same list until one changes. */
  get #calls(): readonly AppCall[] {
    const { calls = [], missing = [] } = this.#apps?.getSnapshot() ?? {};
    const id = this.#session?.id;
    if (calls !== this.#allCalls || missing !== this.#allMissing) {
      this.#ownCalls = [...missing, ...calls].filter((call) => call.sessionId === id);
    }
    this.#allCalls = calls;
    this.#allMissing = missing;
    return this.#ownCalls;
  }

  get #hasApps(): boolean {
    return Boolean(
      this.#apps?.getSnapshot().servers.some(({ tools }) => tools.some(resourceUriOf)),
    );
  }

  #show(session: Session | undefined, apps: AppHost | undefined): void {
    if (session === this.#session && apps === this.#apps) return this.#scheduler.nextFrame();
    for (const stop of this.#sessionStops.splice(0)) stop();
    if (!session || apps !== this.#apps) {
      this.#transcript?.dispose();
      this.#transcript = undefined;
      this.#appViews.clear();
    }
    this.#session = session;
    this.#apps = apps;
    this.#allCalls = undefined;
    if (apps) this.#sessionStops.push(apps.subscribe(() => this.#appsChanged()));
    if (session) this.#sessionStops.push(session.subscribe(() => this.#scheduler.afterRest()));
    this.#draw();
    this.#transcript?.scrollToEnd();
  }

  /** A new App is drawn at once, so that its frame is at work while the page paints. */
  #appsChanged(): void {
    const before = this.#ownCalls.length;
    if (this.#hasApps) McpAppView.preload().catch(() => undefined);
    if (this.#expecting && this.#calls.length > before) this.#draw();
    else this.#scheduler.nextFrame();
  }

  #draw(): void {
    const state = this.#session?.getSnapshot();
    this.#scheduler.drawn();
    if (state) (this.#transcript ??= this.#createTranscript()).update(state, this.#calls);
    this.#expectApp(state?.status === 'running' && this.#hasApps);
  }

  #createTranscript(): Transcript {
    const view = this.#view;
    const { context, conversation } = view;
    const { element } = context;
    const again = {
      editPrompt(id: string) {
        conversation.edit(id);
        view.focusInput();
      },
      retryTurn() {
        conversation.retryTurn();
        view.focusInput();
      },
    };
    return new Transcript(this.#scroller, {
      ...(view.state.replaying ? {} : again),
      strings: () => element.strings,
      renderers: () => element.renderers,
      actions: () => element.actions,
      report: (problem) => emit(element, 'acp-error', problem),
      announce: (text) => context.announce(text),
      cancelSubagent: (id) => this.#session?.cancel(id),
      createAppView: ({ id }) => {
        const view = create(McpAppView, 'acp-app-view');
        view.embedded = { context, callId: id };
        this.#appViews.add(view);
        return view;
      },
    });
  }

  /** Lets each App save its work. A frame is gone the moment that it leaves the page. */
  async #teardown(): Promise<void> {
    await Promise.all([...this.#appViews].map((view) => view.teardown()));
    this.#appViews.clear();
  }

  /** Gets ready while the model thinks. What fails here fails again, and is shown, when an App comes. */
  #expectApp(isExpected: boolean): void {
    if (isExpected === Boolean(this.#expecting)) return;
    this.#expecting?.abort();
    const expecting = (this.#expecting = isExpected ? new AbortController() : undefined);
    if (!expecting) return;
    this.#transcript?.preload();
    McpAppView.preload()
      .then(({ keepSpareFrame }) =>
        keepSpareFrame(this.#scroller, this.#view.context.element, expecting.signal),
      )
      .catch(() => undefined);
  }
}
