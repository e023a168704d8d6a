import type { McpUiResourceMeta } from '@modelcontextprotocol/ext-apps/app-bridge';
import type { LitElement, ReactiveController, TemplateResult } from 'lit';
import { hasSavedState } from '../../apps/calls.js';
import { RateLimit } from '../../sidecar-worker/bridge/rate-limit.js';
import { sameJson } from '../../transport/checks.js';
import { toProblem, type Problem } from '../../transport/problem.js';
import { adopt } from '../shared/adopt.js';
import { ColorScheme } from '../shared/color-scheme.js';
import { controls } from '../shared/controls.js';
import { emit } from '../shared/emit.js';
import { ConversationFinder } from '../shared/conversation-finder.js';
import { translator, wordProblem } from '../shared/strings.js';
import { theme } from '../shared/theme.js';
import { AppRun, type RunScope } from './app-run.js';
import { CallSource } from './call-source.js';
import { Dialogs } from './dialogs.js';
import { FullscreenConversation } from './fullscreen-conversation.js';
import { KEEPS_LEAVING } from './problems.js';
import { Reports } from './reports.js';
import { identify, AppRequestHandler } from './requests.js';
import { settingsOf, type Setting, type ViewSettings } from './settings.js';
import { strings, type Words } from './strings.js';
import { styles } from './styles.js';
import { DISPLAY_MODES, Surface } from './surface.js';
import { findTarget, sameTarget, type TargetProperties } from './target.js';
import { renderView } from './template.js';
import type { AppDisplayMode, AppViewStatus } from './types.js';

export { keepSpareFrame } from './frames.js';

/** A view that is back in the page within this time keeps its connection and its running call. */
const MOVE_MS = 1000;

/** The modes offered for an App that declares none. Any page can be shown in fullscreen. */
const DEFAULT_MODES: readonly AppDisplayMode[] = ['inline', 'fullscreen'];

type View = LitElement & ViewSettings & TargetProperties;

/** The implementation of `<mcp-app-view>`: keeps one App running for the view's call, or shows why it cannot. */
export class ViewController implements ReactiveController {
  readonly #view: View;
  readonly #setting: Setting;
  readonly #t: Words;
  readonly #finder: ConversationFinder;
  readonly #source: CallSource;
  readonly #dialogs: Dialogs;
  readonly #requests: AppRequestHandler;
  readonly #reports: Reports;
  readonly #scheme: ColorScheme;
  readonly #reloads = new RateLimit(3, 10_000);
  readonly #changed = (): void => this.#view.requestUpdate();
  readonly #beside = new FullscreenConversation(this.#changed, () => this.#chooseMode('inline'));
  #surface?: Surface;
  #run?: AppRun;
  #failure?: Problem;
  #reported?: Problem;
  /** The call whose App has already run in this view. */
  #shownCallId?: string;
  #wasUnsaved = false;
  #closed = false;
  #closing?: Promise<void>;
  #release?: ReturnType<typeof setTimeout>;
  #shownScheme?: string;
  /** Once set, the App's request for fullscreen or picture-in-picture needs a user gesture. */
  #userChoseMode = false;

  constructor(view: View) {
    this.#view = view;
    const setting = settingsOf(view, () => this.#source.target.context?.element);
    this.#setting = setting;
    this.#t = translator(strings, () => setting('strings'));
    this.#finder = new ConversationFinder(view);
    this.#source = new CallSource(view, setting, this.#changed);
    this.#dialogs = new Dialogs(this.#changed);
    this.#requests = new AppRequestHandler({
      element: view,
      source: this.#source,
      setting,
      dialogs: this.#dialogs,
      t: this.#t,
      justActed: async () => (await this.#run?.frame.justActed()) === true,
      isCovering: () => this.displayMode === 'fullscreen' && !this.#beside.column,
    });
    this.#reports = new Reports({
      source: this.#source,
      setting,
      dialogs: this.#dialogs,
      t: this.#t,
      requests: this.#requests,
    });
    adopt(view.shadowRoot, theme, controls, styles);
    view.addController(this);
    this.#scheme = new ColorScheme(view, () => setting('theme'));
  }

  get status(): AppViewStatus {
    if (this.#problem) return 'error';
    if (this.#closed) return 'closed';
    if (!this.#run) return 'idle';
    return this.#run.phase === 'ready' ? 'ready' : 'loading';
  }

  get displayMode(): AppDisplayMode {
    return this.#surface?.mode ?? 'inline';
  }

  async teardown(): Promise<void> {
    this.#closed = true;
    await this.#endRun();
  }

  hostConnected(): void {
    clearTimeout(this.#release);
    this.#surface?.start();
    this.#changed();
  }

  hostDisconnected(): void {
    this.#dropRun();
    this.#surface?.stop();
    this.#finder.stop();
    this.#beside.update();
    this.#dialogs.notify();
    this.#release = setTimeout(() => this.#source.close(), MOVE_MS);
  }

  hostUpdate(): void {
    if (!this.#view.isConnected) return;
    if (!this.#closing) this.#followTarget();
    const context = this.displayMode === 'fullscreen' ? this.#source.target.context : undefined;
    this.#beside.update(context, this.#surface?.requests);
  }

  #followTarget(): void {
    const source = this.#source;
    const target = findTarget(this.#view, this.#finder);
    if (!sameTarget(target, source.target)) {
      // The App that is leaving still needs its call, to save its work.
      if (this.#run?.phase === 'ready') return void this.#endRun();
      this.#dropRun();
      this.#closed = this.#userChoseMode = false;
      this.#failure = undefined;
      source.open(target);
    } else if (!source.isOpen) source.open();

    const wanted = (target.callId ?? target.launch) && !this.#closed;
    if (!wanted || this.#failure || source.problem || this.#run?.isStale(source)) this.#dropRun();
    if (wanted && !this.#failure && !source.problem) this.#run ??= this.#newRun();
  }

  hostUpdated(): void {
    if (!this.#view.isConnected) return;
    if (!this.#surface) {
      const stage = this.#view.shadowRoot!.querySelector<HTMLElement>('[part=stage]')!;
      this.#surface = new Surface(stage, {
        modeChanged: this.#changed,
        contextChanged: () => this.#run?.refreshContext(),
        column: () => this.#beside.column,
      });
      this.#surface.start();
    }
    this.#run?.frame.mount(this.#surface.viewport);
    if (this.#shownScheme !== this.#scheme.value) this.#surface.restyle();
    this.#shownScheme = this.#scheme.value;
    const { apps, call } = this.#source;
    if (apps && call) this.#run?.setCall(apps, call);
    this.#requests.shareContext();
    const { isUnsaved } = this.#source;
    if (isUnsaved && !this.#wasUnsaved) {
      const reason = this.#t('app.storageRefused');
      this.#dialogs.notify(this.#t('app.saveFailed', { app: this.#name, reason }));
    }
    this.#wasUnsaved = isUnsaved;

    const problem = this.#problem;
    if (problem && !sameJson(problem, this.#reported)) emit(this.#view, 'mcp-app-error', problem);
    this.#reported = problem;
  }

  render(): TemplateResult {
    const run = this.#run;
    return renderView({
      t: this.#t,
      app: this.#name,
      status: this.status,
      mode: this.displayMode,
      modes: run ? (run.modes ?? DEFAULT_MODES) : [],
      hasFrame: run !== undefined,
      loaded: run !== undefined && run.phase !== 'starting',
      bordered: run?.meta?.prefersBorder !== false,
      beside: this.#beside,
      embedded: this.#source.target.callId !== undefined,
      afresh: this.#startedAfresh,
      canRetry: Boolean(this.#startProblem ?? this.#source.callProblem?.retry),
      signsIn: !this.#startProblem && this.#source.callProblem?.retry === 'sign-in',
      problem: this.#problem && wordProblem(this.#problem, this.#setting('strings')),
      result: this.#source.call?.result,
      dialogs: this.#dialogs,
      setMode: (mode) => this.#chooseMode(mode),
      retry: () => this.#retry(),
    });
  }

  get #problem(): Problem | undefined {
    return this.#startProblem ?? (this.#closed ? undefined : this.#source.callProblem?.problem);
  }

  get #startProblem(): Problem | undefined {
    return this.#source.problem ?? this.#failure ?? this.#run?.delay;
  }

  get #startedAfresh(): boolean {
    const { call } = this.#source;
    if (!call || !this.#run || hasSavedState(call)) return false;
    return call.restored === true || call.id === this.#shownCallId;
  }

  get #name(): string {
    const { call, target } = this.#source;
    return call ? identify(call).app : (target.launch?.tool ?? this.#t('app.unnamed'));
  }

  #newRun(): AppRun | undefined {
    const scope: RunScope = {
      setting: this.#setting,
      requests: this.#requests,
      reports: this.#reports,
      changed: this.#changed,
      context: () => ({ ...this.#surface!.context(), theme: this.#scheme.value }),
      prepare: (meta) => this.#applyPreferredMode(meta),
      resize: (height) => this.#surface!.resize(height),
      setViewState: (state) => this.#source.setViewState(state),
      requestDisplayMode: (mode) => this.#requestMode(mode),
      requestTeardown: () => void this.teardown(),
      escape: () => this.#chooseMode('inline'),
      fail: (problem) => this.#fail(problem),
      left: () => (this.#reloads.take() ? this.#dropRun() : this.#fail(KEEPS_LEAVING)),
    };
    try {
      return new AppRun(scope, this.#name);
    } catch (error) {
      this.#failure = toProblem(error, 'app-failed', 'Check the appSandbox property.');
      return undefined;
    }
  }

  #endRun(): Promise<void> {
    this.#closing ??= (this.#run?.teardown() ?? Promise.resolve()).then(() => {
      this.#closing = undefined;
      this.#dropRun();
      this.#changed();
    });
    return this.#closing;
  }

  #dropRun(): void {
    if (!this.#run) return;
    if (this.#run.phase === 'ready') this.#shownCallId = this.#source.call?.id;
    this.#run.close();
    this.#run = undefined;
    this.#surface?.setMode('inline');
    this.#changed();
  }

  #fail(problem: Problem): void {
    this.#failure = problem;
    this.#dropRun();
  }

  #retry(): void {
    const source = this.#source;
    const way = this.#closed ? undefined : source.callProblem?.retry;
    if (way === 'sign-in' && !this.#startProblem) return source.signIn();
    // An App that has only lost its server keeps its frame, and with it the user's work.
    if (this.#startProblem || way !== 'reconnect') this.#dropRun();
    this.#failure = undefined;
    this.#closed = false;
    if (source.problem || way === 'call') source.open();
    else source.reconnect();
    this.#changed();
  }

  #chooseMode(mode: AppDisplayMode): void {
    if (mode === this.displayMode) return;
    this.#userChoseMode = true;
    this.#surface!.setMode(mode);
  }

  #offers(mode: AppDisplayMode): boolean {
    return (this.#run?.modes ?? DISPLAY_MODES).includes(mode);
  }

  /** An App from an earlier visit does not take over the window unasked. */
  #applyPreferredMode({ preferredDisplayMode: mode }: McpUiResourceMeta): void {
    if (mode && this.#offers(mode) && !this.#userChoseMode && !this.#source.call?.restored) {
      this.#surface!.setMode(mode);
    }
  }

  async #requestMode(mode: AppDisplayMode): Promise<AppDisplayMode> {
    const run = this.#run;
    const free = mode === 'inline' || !this.#userChoseMode || (await run?.frame.justActed());
    if (free && run === this.#run && this.#offers(mode)) this.#surface!.setMode(mode);
    return this.displayMode;
  }
}
