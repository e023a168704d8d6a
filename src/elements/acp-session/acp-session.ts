import { html, LitElement } from 'lit';
import type { CSSResultGroup, PropertyDeclarations, PropertyValues } from 'lit';
import type { PageTool, Servers } from '../../apps/types.js';
import type { ConversationStore } from '../../conversation/types.js';
import type { Recording } from '../../replay/format.js';
import type { ContentBlock, StopReason } from '../../session/state.js';
import type { Client, Policy, Session, Token } from '../../session/types.js';
import type { AppMessages, AppSandbox, SamplingHandler } from '../mcp-app-view/types.js';
import { ignoreRepeatedClicks } from '../shared/clicks.js';
import { controls } from '../shared/controls.js';
import { CONTEXT, type ConversationContext, type MentionSource } from '../shared/conversation.js';
import { emit } from '../shared/emit.js';
import { containKeys } from '../shared/keys.js';
import { MorphGuard } from '../shared/morph-guard.js';
import { problemStyles } from '../shared/problem.js';
import { theme } from '../shared/theme.js';
import { RenderContext } from '../shared/view.js';
import type { Strings } from '../strings.js';
import type { MessageAction, Renderers } from '../transcript/extensions.js';
import { SessionController } from './controller.js';
import { Layout } from './layout.js';
import { PanelPlacement } from './panel-placement.js';
import { sessionStyles } from './styles.js';
import type { SessionStatus } from './types.js';

/**
 * A conversation with an ACP agent, with its MCP Apps.
 *
 * @element acp-session
 *
 * @slot - With `layout="custom"`, your arrangement of the conversation's elements.
 * @slot starters - Buttons shown while the conversation is empty. A click sends the button's `data-prompt`, or else its text.
 * @slot empty - Replaces the greeting of an empty conversation.
 * @slot header - Your own controls in the header.
 * @slot toolbar - Your own controls in the composer's toolbar.
 * @slot footer - A line under the composer.
 * @slot launcher - Replaces the icon of the floating launcher.
 *
 * @fires {CustomEvent<StatusDetail>} acp-status - `status` has changed. It also fires whenever `session` is replaced.
 * @fires {CustomEvent<UpdateDetail>} acp-update - The agent has sent an update, and `session` holds it.
 * @fires {CustomEvent<TurnEndDetail>} acp-turn-end - A turn has ended or failed.
 * @fires {CustomEvent<Problem>} acp-error - Something has gone wrong. The detail names the cause and the remedy.
 * @fires {CustomEvent<PromptDetail>} acp-prompt - The user or the page is about to send a prompt. Cancel the event to hold it back.
 * @fires {CustomEvent<PermissionDetail>} acp-permission - A request waits for the user. Cancel the event to hide its card, and call `respond` yourself.
 * @fires {CustomEvent<ToggleDetail>} acp-toggle - The floating panel has opened or closed.
 * @fires {CustomEvent<OpenFileDetail>} acp-open-file - The user has chosen a file's path. Cancel the event to show the file yourself.
 * @fires {CustomEvent<AppMessageDetail>} mcp-app-message - An App wants to send a prompt. Cancel the event to refuse.
 * @fires {CustomEvent<AppOpenLinkDetail>} mcp-app-open-link - An App wants to open a link. Cancel the event to refuse, or to open it yourself.
 * @fires {CustomEvent<AppLogDetail>} mcp-app-log - An App has logged something.
 * @fires {CustomEvent<Problem>} mcp-app-error - An App cannot be shown.
 *
 * @csspart panel - The box around everything.
 * @csspart header - The bar at the top.
 * @csspart connection - The status dot, with `data-status`.
 * @csspart title - The conversation's title, or the status in words.
 * @csspart agent-picker - The choice among a gateway's agents.
 * @csspart new - The button that starts a new conversation.
 * @csspart history-button - The button that opens the history.
 * @csspart history - The list of conversations.
 * @csspart history-item - The button that opens one of them.
 * @csspart history-delete - The button that deletes one of them.
 * @csspart history-search - The search field.
 * @csspart history-notify - The button that turns the browser's notifications on or off.
 * @csspart history-day - The heading of a day.
 * @csspart history-status - The mark of a conversation, with `data-status`: `running`, `needs-user` or `unread`.
 * @csspart history-stop - The button that stops its turn.
 * @csspart history-rename - The button that renames it.
 * @csspart history-title-input - The field for its new title.
 * @csspart history-export - The button that saves it as Markdown.
 * @csspart badge - The count on the history's button and on the launcher, with `data-status`.
 * @csspart sign-out - The sign-out button.
 * @csspart sign-ins-button - The button that opens the list of sign-ins to MCP servers.
 * @csspart sign-ins - That list.
 * @csspart sign-ins-item - One server in it, with `data-server`.
 * @csspart server-sign-out - The button that ends the sign-in to that server.
 * @csspart transcript - The scrolling conversation.
 * @csspart message - A message. It is also a `user-message` or an `agent-message`.
 * @csspart user-message - A prompt.
 * @csspart agent-message - A reply.
 * @csspart bubble - The box around a prompt.
 * @csspart origin - The App that sent a prompt, and the context that went with it.
 * @csspart thought - A folded thought.
 * @csspart tool-call - A tool card, with `data-status`.
 * @csspart tool-title - Its title.
 * @csspart status - The mark of a tool call's or a subagent's status.
 * @csspart location - A file that a tool call names. It is a button.
 * @csspart path - The file's name over a diff. It is a button.
 * @csspart file-viewer - The dialog that shows a file.
 * @csspart file-line - The mark on its line.
 * @csspart file-close - The button that closes it.
 * @csspart edit - The button that edits a prompt.
 * @csspart retry-turn - The button that sends the prompt of a failed or stopped turn again.
 * @csspart code - A code block.
 * @csspart table - A table.
 * @csspart formula - A typeset formula.
 * @csspart alert - A quote such as `> [!NOTE]`, with `data-kind`.
 * @csspart footnotes - The list of a message's footnotes.
 * @csspart footnote-link - The number that leads to one.
 * @csspart footnote-back - The button that leads back.
 * @csspart diff - A change to a file.
 * @csspart terminal - A command's output.
 * @csspart actions - The row of buttons under a reply.
 * @csspart action - One of your `actions`.
 * @csspart copy - A copy button.
 * @csspart image - An image.
 * @csspart load-image - The button that fetches a remote image.
 * @csspart audio - An audio player.
 * @csspart resource - A file or a link to one.
 * @csspart notice - A notice from the agent, with `data-severity`.
 * @csspart compaction - The note that the conversation was compacted.
 * @csspart subagent - A subagent's card.
 * @csspart subagent-stop - The button that stops it.
 * @csspart subagent-error - Why it failed.
 * @csspart turn-end - Why a turn stopped.
 * @csspart app - The box around an App.
 * @csspart working - The sign that the agent is at work.
 * @csspart to-end - The button that goes to the latest message.
 * @csspart empty - What an empty conversation shows.
 * @csspart starters - The row of starter prompts.
 * @csspart dock - Everything under the transcript.
 * @csspart problem - A failure with its remedy, with `data-code`.
 * @csspart retry - A button that tries again.
 * @csspart default-agent - The button that leaves an agent that does not start.
 * @csspart dismiss - The button that hides a problem.
 * @csspart reconnecting - The note that the connection is on its way back.
 * @csspart waiting - A guest's place in line.
 * @csspart sign-in - The card that asks for a sign-in.
 * @csspart sign-in-method - One of its buttons.
 * @csspart sign-in-key - Its field for an API key.
 * @csspart sign-in-command - A command that signs in from a terminal.
 * @csspart server-sign-in - The card that asks for a sign-in to an MCP server, with `data-server`.
 * @csspart server-sign-in-button - The button that opens the server's sign-in window.
 * @csspart permission - A permission card.
 * @csspart permission-option - One of its buttons, named as the option, with `data-kind`.
 * @csspart permission-scope - What its "always" buttons cover.
 * @csspart elicitation - A form or a link that the agent or a server asks about.
 * @csspart plan - The agent's plan.
 * @csspart changes - The review of the changed files.
 * @csspart changes-summary - “3 files changed”, which opens and closes the review.
 * @csspart changed-file - One file, with its path in `data-path`.
 * @csspart revert - The button that reverts a file.
 * @csspart since - The picker of the prompt to go back to.
 * @csspart revert-since - The button that reverts everything since a prompt.
 * @csspart revert-confirm - The question before a revert of files that someone else has changed.
 * @csspart revert-anyway - Its button that reverts.
 * @csspart revert-cancel - Its button that does not.
 * @csspart undo-revert - The button that undoes the last revert.
 * @csspart queued - A prompt that waits for its turn.
 * @csspart send-queued - The button that sends prompts that wait for the user.
 * @csspart composer - The box around the input.
 * @csspart input - The text area. Enter sends.
 * @csspart commands - The list of slash commands.
 * @csspart mentions - The list of what `@` offers.
 * @csspart editing - The note over an earlier prompt that is being edited, with `data-forks` if sending will fork.
 * @csspart cancel-edit - The button that ends the editing.
 * @csspart attachment - A file in the draft.
 * @csspart context - What an App adds to the next prompt.
 * @csspart remove - The button that removes a queued prompt, a file or a context.
 * @csspart toolbar - The row under the input.
 * @csspart attach - The button that picks files.
 * @csspart apps-button - The button that opens the list of Apps.
 * @csspart apps - The Apps that the user can open.
 * @csspart picker - The mode, the model or another option, with `data-option`.
 * @csspart options-button - The button that opens all the pickers, where the toolbar has no room for them.
 * @csspart options - The list that it opens.
 * @csspart answers-button - The button that opens the list of "always" answers, once there is one.
 * @csspart answers - That list.
 * @csspart answer - One of them, with `data-decision`.
 * @csspart forget-answer - The button that takes it back.
 * @csspart stopping - The note that a turn is being stopped.
 * @csspart end-agent - The button that ends an agent that does not stop.
 * @csspart usage - Context use and cost.
 * @csspart send - The Send button.
 * @csspart stop - The Stop button.
 * @csspart replay - The controls of a recording.
 * @csspart replay-control - One of them.
 * @csspart live - The button that leaves a recording for the live agent.
 * @csspart launcher - The button of the floating layout.
 * @csspart close - The button that closes the floating panel.
 *
 * @cssprop --acp-background - The background. Borders and surfaces are mixed from it and the text colour.
 * @cssprop --acp-text - The text colour.
 * @cssprop --acp-accent - The colour of primary buttons, links and focus rings.
 * @cssprop --acp-on-accent - The colour of text on the accent.
 * @cssprop --acp-font - The font family.
 * @cssprop --acp-font-mono - The font family of code.
 * @cssprop [--acp-font-size=14px] - The size of text.
 * @cssprop [--acp-radius=10px] - How round corners are.
 * @cssprop [--acp-content-width=800px] - The widest that the conversation gets.
 * @cssprop [--acp-panel-width=420px] - The width of the floating panel.
 * @cssprop [--acp-panel-height=680px] - The height of the floating panel.
 */
export class AcpSession extends LitElement {
  /** @internal */
  static override properties: PropertyDeclarations = {
    src: {},
    token: {},
    agent: {},
    cwd: {},
    instructions: {},
    mode: {},
    sessionId: { attribute: 'session-id' },
    replay: {},
    sandboxUrl: { attribute: 'sandbox-url' },
    workerUrl: { attribute: 'worker-url' },
    theme: {},
    placeholder: {},
    connectOn: { attribute: 'connect' },
    persist: {},
    appMessages: { attribute: 'app-messages' },
    layout: { reflect: true },
    open: { type: Boolean, reflect: true },
    client: { attribute: false },
    servers: { attribute: false },
    tools: { attribute: false },
    policy: { attribute: false },
    strings: { attribute: false },
    appSandbox: { attribute: false },
    sampling: { attribute: false },
    renderers: { attribute: false },
    actions: { attribute: false },
    mentions: { attribute: false },
    draft: { attribute: false, noAccessor: true },
  };

  /** @internal */
  static override styles: CSSResultGroup = [theme, controls, problemStyles, sessionStyles];

  /**
   * The ACP endpoint: a `ws:`, `http:` or relative URL.
   * @attr src
   */
  declare src: string | undefined;
  /**
   * The gateway's token. As a property it can be a function, which is asked for each connection attempt.
   * @attr token
   */
  declare token: Token | undefined;
  /**
   * The name of one of the gateway's agents. Without it the user can pick one.
   * @attr agent
   */
  declare agent: string | undefined;
  /**
   * The working folder of new conversations. Without it the gateway's is used.
   * @attr cwd
   */
  declare cwd: string | undefined;
  /**
   * What the agent is told in each new conversation, beside the gateway's instructions. It is not shown.
   * @attr instructions
   */
  declare instructions: string | undefined;
  /**
   * The id of the mode in which new conversations start, such as `plan`.
   * @attr mode
   */
  declare mode: string | undefined;
  /**
   * The id of a conversation to open.
   * @attr session-id
   */
  declare sessionId: string | undefined;
  /**
   * The URL of a recording to play. With `src` too, the user can switch to the live agent.
   * @attr replay
   */
  declare replay: string | undefined;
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
  /**
   * `light` or `dark`. Without it the element follows the page.
   * @attr theme
   */
  declare theme: string | undefined;
  /**
   * The hint in the empty composer.
   * @attr placeholder
   */
  declare placeholder: string | undefined;
  /**
   * When to connect: once `visible` (the default), at the first `interaction`, or at a `manual` call or prompt.
   * @attr connect
   */
  declare connectOn: 'visible' | 'interaction' | 'manual' | undefined;
  /**
   * Where the way back to the conversation and the draft are kept: `tab` (the default), `local` or `off`.
   * @attr persist
   */
  declare persist: 'tab' | 'local' | 'off' | undefined;
  /**
   * What becomes of an App's messages: `gesture` (the default), `send`, `confirm` or `off`.
   * @attr app-messages
   */
  declare appMessages: AppMessages | undefined;
  /**
   * `inline` (the default), `floating` for a launcher in the corner of the window, or `custom` to draw only its children.
   * @attr layout
   */
  declare layout: 'inline' | 'floating' | 'custom' | undefined;
  /**
   * Whether the floating panel is open.
   * @attr open
   */
  declare open: boolean | undefined;
  /** Your own headless client, used in place of `src`. The element never closes it. */
  declare client: Client | undefined;
  /** MCP servers that the browser reaches itself. They are added to the gateway's. */
  declare servers: Servers | undefined;
  /** Functions of the page that the agent may call. */
  declare tools: readonly PageTool[] | undefined;
  /** Decides permission requests before the user is asked. */
  declare policy: Policy | undefined;
  /** Replacements for the element's words, by key. */
  declare strings: Strings | undefined;
  /** Narrows the Apps' domains, allows them permissions and sets their limits. */
  declare appSandbox: AppSandbox | undefined;
  /** Answers the Apps' sampling requests. Without it, sampling is not offered. */
  declare sampling: SamplingHandler | undefined;
  /** Your own nodes for tool calls and code blocks. */
  declare renderers: Renderers | undefined;
  /** Your own buttons under each reply. */
  declare actions: readonly MessageAction[] | undefined;
  /** What `@` offers in the composer, beside the workspace's files. It gets the text after the `@`. */
  declare mentions: MentionSource | undefined;

  /** @internal */
  readonly [CONTEXT]: ConversationContext = new SessionController(this).context;
  #layout?: Layout;

  /** @internal */
  constructor() {
    super();
    new MorphGuard(this, ['open', 'layout']);
    new PanelPlacement(this);
    // React and Vue set `connect="manual"` as a property, because the element has one of that name.
    const early: unknown = Object.getOwnPropertyDescriptor(this, 'connect')?.value;
    const connect = AcpSession.prototype.connect.bind(this);
    Object.defineProperty(this, 'connect', {
      configurable: true,
      get: () => connect,
      set: (when: AcpSession['connectOn']) => (this.connectOn = when),
    });
    if (early) this.connectOn = early as AcpSession['connectOn'];
  }

  /** The store behind the element. Its state and methods are all that the conversation's elements use. */
  get conversation(): ConversationStore {
    return this[CONTEXT].conversation;
  }

  /** `idle`, `connecting`, `ready`, `running`, `reconnecting`, `auth-required` or `error`. Reflected to the `status` attribute. */
  get status(): SessionStatus {
    return this.conversation.getSnapshot().status;
  }

  /** The conversation on show, once one is open. Its `client` is the client in use. */
  get session(): Session | undefined {
    return this.conversation.getSnapshot().session;
  }

  /** The composer's text. */
  get draft(): string {
    return this.conversation.getSnapshot().draft;
  }

  set draft(text: string) {
    this.conversation.setDraft(String(text ?? ''));
  }

  /** Connects, or after a failure tries again. Resolves once a conversation is open. */
  connect(): Promise<void> {
    return this.conversation.connect();
  }

  /**
   * Sends a prompt behind the running turn, connecting first if need be. Resolves with the stop
   * reason when its turn ends, and rejects with a `ProblemError` if it fails.
   */
  prompt(content: string | readonly ContentBlock[]): Promise<StopReason> {
    return this.conversation.prompt(content);
  }

  /** Stops the running turn, and drops the prompts that wait. */
  cancel(): void {
    this.conversation.cancel();
  }

  /** Leaves the conversation, and resolves once a new one is open. Its turn stops, unless `keepRunning` is set. */
  newSession(options?: { keepRunning?: boolean }): Promise<void> {
    return this.conversation.open(undefined, { keepRunning: options?.keepRunning });
  }

  /** Makes a recording of the conversation so far. Save it as JSON, and play it with `replay`. */
  record(): Promise<Recording> {
    return this.conversation.record();
  }

  /** Moves the focus to the composer. */
  override focus(options?: FocusOptions): void {
    [...this[CONTEXT].composers].find(({ isConnected }) => isConnected)?.focus(options);
  }

  /** @internal With this defined, `moveBefore` keeps the Apps running. */
  connectedMoveCallback(): void {}

  /** @internal */
  protected override async getUpdateComplete(): Promise<boolean> {
    const isComplete = await super.getUpdateComplete();
    await this.#layout?.updateComplete;
    return isComplete;
  }

  /** @internal */
  protected override firstUpdated(): void {
    containKeys(this.renderRoot);
    ignoreRepeatedClicks(this.renderRoot);
  }

  /** @internal */
  protected override update(changes: PropertyValues): void {
    const open = Boolean(this.open);
    const toggled = this.hasUpdated && changes.has('open') && open !== Boolean(changes.get('open'));
    super.update(changes);
    if (toggled) emit(this, 'acp-toggle', { open });
  }

  /** @internal */
  protected override render(): unknown {
    const content =
      this.layout === 'custom'
        ? html`<slot></slot>`
        : (this.#layout ??= new Layout(new RenderContext(this, this[CONTEXT]), this)).render();
    return html`${content}
      <div class="s-unseen" id="s-announcer" aria-live="polite"></div>`;
  }
}
