import {
  css,
  html,
  LitElement,
  nothing,
  type CSSResultGroup,
  type PropertyDeclarations,
} from 'lit';
import { Backoff } from '../../transport/backoff.js';
import type { ConversationContext } from '../shared/conversation.js';
import { emit } from '../shared/emit.js';
import { MorphGuard } from '../shared/morph-guard.js';
import type { Strings } from '../strings.js';
import type {
  AppDisplayMode,
  AppMessages,
  AppSandbox,
  AppServer,
  AppViewStatus,
  SamplingHandler,
} from './types.js';
import type { ViewController } from './view-controller.js';

/** How close to the viewport a view comes before it starts. */
const NEAR = '600px';

type ViewModule = typeof import('./view-controller.js');
let loaded: ViewModule | undefined;

const NOT_LOADED = {
  code: 'view-not-loaded',
  message: 'The code that shows Apps did not load.',
  remedy: 'Check the network. It is being tried again.',
};

/**
 * Shows one MCP App in a sandbox. A conversation makes one for each call to an App's tool; on its
 * own, it calls `tool` on `server` once it is near the viewport.
 *
 * @element mcp-app-view
 *
 * @fires {CustomEvent<AppMessageDetail>} mcp-app-message - The App wants to send a prompt. Cancel the event to refuse.
 * @fires {CustomEvent<AppOpenLinkDetail>} mcp-app-open-link - The App wants to open a link. Cancel the event to refuse, or to open it yourself.
 * @fires {CustomEvent<AppLogDetail>} mcp-app-log - The App has logged something.
 * @fires {CustomEvent<Problem>} mcp-app-error - The App cannot be shown, or its tool or server has failed. The view says why.
 *
 * @csspart stage - The box around the App. It fills the window in fullscreen, and floats in picture-in-picture.
 * @csspart frame - The App's frame.
 * @csspart toolbar - The App's name and the display mode buttons.
 * @csspart confirm - The question before a message, a link or a download.
 * @csspart notice - A short note, such as a limit that the App has reached.
 * @csspart problem - What has gone wrong, with the tool's text result.
 *
 * @cssprop [--acp-app-height=320px] - The App's height until it reports its own.
 * @cssprop [--acp-app-max-height=2000px] - The height beyond which an inline App scrolls.
 */
export class McpAppView extends LitElement {
  /** @internal */
  static override properties: PropertyDeclarations = {
    server: {},
    tool: {},
    arguments: {},
    for: {},
    theme: {},
    appMessages: { attribute: 'app-messages' },
    sandboxUrl: { attribute: 'sandbox-url' },
    workerUrl: { attribute: 'worker-url' },
    appSandbox: { attribute: false },
    sampling: { attribute: false },
    strings: { attribute: false },
    embedded: { attribute: false },
  };

  /** @internal */
  static override styles: CSSResultGroup = css`
    :host {
      display: flex;
      flex-direction: column;
      min-width: 0;
    }
    :host([hidden]) {
      display: none;
    }
    :host([status='idle'])::before {
      content: '';
      height: var(--acp-app-height, 320px);
    }
  `;

  /**
   * The MCP server: a Streamable HTTP URL, `{ url, headers }`, or a server object in the page.
   * With `for`, it can also be the name of one of that conversation's servers.
   * @attr server
   */
  declare server: AppServer | undefined;
  /**
   * The name of the tool whose App is shown.
   * @attr tool
   */
  declare tool: string | undefined;
  /**
   * The tool's input, as an object or its JSON. The tool runs again only for a different value.
   * @attr arguments
   */
  declare arguments: Record<string, unknown> | string | undefined;
  /**
   * The id of the conversation element that takes the App's messages and context. Settings that
   * the view lacks are taken from it.
   * @attr for
   */
  declare for: string | undefined;
  /**
   * `light` or `dark`. Without it the view follows the page.
   * @attr theme
   */
  declare theme: string | undefined;
  /**
   * What becomes of the App's messages: `gesture` (the default), `send`, `confirm` or `off`.
   * @attr app-messages
   */
  declare appMessages: AppMessages | undefined;
  /**
   * The URL of a copy of `sandbox.html`, for pages whose Content Security Policy forbids inline scripts.
   * @attr sandbox-url
   */
  declare sandboxUrl: string | undefined;
  /**
   * The URL of a copy of `sidecar-worker.js` on the page's origin.
   * @attr worker-url
   */
  declare workerUrl: string | undefined;
  /** Narrows the App's domains, allows it permissions and sets its limits. */
  declare appSandbox: AppSandbox | undefined;
  /** Answers the App's sampling requests. Without it, sampling is not offered. */
  declare sampling: SamplingHandler | undefined;
  /** Replacements for the view's words, by key. */
  declare strings: Strings | undefined;
  /** @internal Set on a view inside a transcript. */
  declare embedded: { context: ConversationContext; callId: string } | undefined;

  #controller?: ViewController;
  #observer?: IntersectionObserver;
  #loadFailed = false;
  #retry?: ReturnType<typeof setTimeout>;
  readonly #backoff = new Backoff(500, 30_000);

  /** @internal Fetches the code that runs Apps, ahead of the first call. */
  static async preload(): Promise<ViewModule> {
    return (loaded ??= await import('./view-controller.js'));
  }

  /** `idle`, `loading`, `ready`, `closed` or `error`. Reflected to the `status` attribute. */
  get status(): AppViewStatus {
    return this.#controller?.status ?? (this.#loadFailed ? 'error' : 'idle');
  }

  /** `inline`, `fullscreen` or `pip`. Reflected to the `display-mode` attribute. */
  get displayMode(): AppDisplayMode {
    return this.#controller?.displayMode ?? 'inline';
  }

  /**
   * Lets the App save its work, within a time limit, and then closes it. A browser ends a frame
   * the moment that it leaves the page, so await this before you remove the view.
   */
  async teardown(): Promise<void> {
    await this.#controller?.teardown();
  }

  /** @internal */
  constructor() {
    super();
    new MorphGuard(this);
  }

  /** @internal */
  override connectedCallback(): void {
    super.connectedCallback();
    if (this.#controller) return;
    const { context, callId } = this.embedded ?? {};
    const calls = context?.getSnapshot().apps?.getSnapshot().calls ?? [];
    const call = calls.findLast(({ id }) => id === callId);
    const isNewest = call && call === calls.at(-1) && !call.restored;
    this.#observer = new IntersectionObserver(
      (entries) => entries.some((entry) => entry.isIntersecting) && this.#start(),
      { rootMargin: NEAR, scrollMargin: NEAR } as IntersectionObserverInit,
    );
    this.#observer.observe(this);
    if (isNewest || call?.status === 'streaming' || call?.status === 'running') this.#start();
  }

  /** @internal */
  override disconnectedCallback(): void {
    super.disconnectedCallback();
    this.#observer?.disconnect();
  }

  /** @internal With this defined, `moveBefore` keeps the App running. */
  connectedMoveCallback(): void {}

  /** @internal */
  protected override render(): unknown {
    if (this.#controller) return this.#controller.render();
    if (!this.#loadFailed) return nothing;
    return html`<p part="problem" role="alert">${NOT_LOADED.message} ${NOT_LOADED.remedy}</p>`;
  }

  /** @internal */
  protected override updated(): void {
    for (const [name, value] of Object.entries({
      status: this.status,
      'display-mode': this.displayMode,
    })) {
      if (this.getAttribute(name) !== value) this.setAttribute(name, value);
    }
  }

  #start(): void {
    const run = ({ ViewController }: ViewModule): void => {
      if (!this.isConnected) return;
      this.#observer?.disconnect();
      this.#controller ??= new ViewController(this);
    };
    // Even a loaded module takes a task to import, and the App would start a frame later.
    if (loaded) return run(loaded);
    McpAppView.preload().then(run, () => {
      clearTimeout(this.#retry);
      if (this.isConnected) this.#retry = setTimeout(() => this.#start(), this.#backoff.next());
      if (this.#loadFailed) return;
      this.#loadFailed = true;
      this.requestUpdate();
      emit(this, 'mcp-app-error', NOT_LOADED);
    });
  }
}
