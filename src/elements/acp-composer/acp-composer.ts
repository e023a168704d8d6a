import { html, nothing, type CSSResult } from 'lit';
import { AcpOptions } from '../acp-options/acp-options.js';
import { connected } from '../load-connected.js';
import { ConversationElement } from '../shared/conversation-element.js';
import { icon } from '../shared/icon.js';
import { create } from '../shared/tags.js';
import type { RenderContext } from '../shared/view.js';
import { handleDrag, takeFiles } from './drop.js';
import { contentStyles, ownStyles } from './styles.js';

const ARROW = 'M8 13V3M3.5 7.5 8 3l4.5 4.5';
const SQUARE = 'M4.5 4.5h7v7h-7z';
/** Safari reports the Enter that ends a composition after it has ended, but with this code. */
const IME_KEY = 229;

/** An on-screen keyboard has no Shift+Enter, so there Enter makes a new line. */
const isTouchScreen = (): boolean => matchMedia('(pointer: coarse)').matches;

/**
 * Where the user writes: the input, its files and commands, and the prompts that wait.
 *
 * @element acp-composer
 *
 * @slot toolbar - Your own controls in the composer's toolbar.
 *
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
 */
export class AcpComposer extends ConversationElement {
  /** @internal */
  static override contentStyles: CSSResult[] = [contentStyles];
  /** @internal */
  static override ownStyles: CSSResult[] = [ownStyles];

  /**
   * The id of its `<acp-session>`. Without it, the one around it is used.
   * @attr for
   */
  declare for: string | undefined;

  /** The text as the user last typed it. Commands and mentions are completed only for that. */
  #typed?: string;
  #options?: AcpOptions;

  get #input(): HTMLTextAreaElement | null | undefined {
    return this.view?.find('.s-input');
  }

  /** Moves the focus to the input. */
  override focus(options?: FocusOptions): void {
    this.#input?.focus(options);
  }

  /** @internal */
  protected override attached({ context, conversation }: RenderContext, signal: AbortSignal): void {
    context.composers.add(this);
    const unsubscribe = conversation.subscribe(({ draft }) => {
      // Writing an equal value would end an input method's composition.
      if (this.#input && this.#input.value !== draft) this.#input.value = draft;
    });
    signal.addEventListener('abort', () => {
      context.composers.delete(this);
      unsubscribe();
    });
  }

  /** @internal */
  protected override async getUpdateComplete(): Promise<boolean> {
    const isComplete = await super.getUpdateComplete();
    if (this.#options?.isConnected) await this.#options.updateComplete;
    return isComplete;
  }

  /** @internal */
  protected override renderView(view: RenderContext): unknown {
    const { t, state, context } = view;
    const { draft } = state;
    const code = connected(view);
    const completion = code?.completionOf(view, draft === this.#typed);
    const option = completion?.activeId;
    const caretMoved = (): void => this.requestUpdate();
    const drag = (event: DragEvent): void => handleDrag(view, event);
    // Office programs put an image of copied text on the clipboard too, which is not an attachment.
    const paste = (event: ClipboardEvent): void => {
      const data = event.clipboardData;
      const isRich = data?.types.includes('text/html') && data.getData('text/plain');
      if (!isRich) takeFiles(view, event, data);
    };
    // Only the default layout gets pickers here. Elsewhere the page places `<acp-options>`.
    if (code && !this.shadowRoot) this.#options ??= create(AcpOptions, 'acp-options');
    return html`${code?.renderAbove(view)}
      <div
        class="s-composer"
        part="composer"
        ?hidden=${state.replaying}
        @dragover=${drag}
        @dragleave=${drag}
        @drop=${drag}
      >
        ${completion?.render()}${code?.renderInside(view)}
        <div class="s-field" data-text=${draft}>
          <textarea
            class="s-input"
            part="input"
            rows="1"
            dir=${draft ? 'auto' : nothing}
            enterkeyhint=${isTouchScreen() ? 'enter' : 'send'}
            aria-label=${t('composer.label')}
            aria-autocomplete=${option ? 'list' : nothing}
            aria-controls=${option ? 's-completions' : nothing}
            aria-activedescendant=${option ?? nothing}
            placeholder=${context.element.placeholder ?? t('composer.placeholder')}
            .defaultValue=${this.#input?.defaultValue ?? draft}
            @input=${this.#read}
            @keydown=${this.#keydown}
            @keyup=${caretMoved}
            @click=${caretMoved}
            @paste=${paste}
          ></textarea>
        </div>
        <div class="s-toolbar" part="toolbar">
          ${code?.renderTools(view, this.#options)}
          <slot name="toolbar"></slot>
          <span class="s-grow"></span>
          ${code?.renderUsage(view)}${this.#renderButtons(view)}
        </div>
      </div>`;
  }

  #renderButtons({ t, state, conversation }: RenderContext): unknown {
    const isRunning = state.session?.getSnapshot().status === 'running';
    const isEmpty = !state.draft.trim() && state.files.length === 0;
    const stop = (): void => {
      conversation.stop();
      this.focus();
    };
    return html`${
        isRunning
          ? html`<button
              class="s-button s-round s-stop"
              part="stop"
              aria-label=${t('composer.stop')}
              title=${t('composer.stop')}
              @click=${stop}
            >
              ${icon(SQUARE)}
            </button>`
          : nothing
      }
      <button
        class="s-button s-round s-primary"
        part="send"
        aria-label=${t('composer.send')}
        title=${t('composer.send')}
        ?disabled=${isEmpty}
        ?hidden=${isRunning && isEmpty}
        @click=${this.#submit}
      >
        ${icon(ARROW)}
      </button>`;
  }

  #read(): void {
    this.#typed = this.#input?.value ?? '';
    this.view?.conversation.setDraft(this.#typed);
    this.requestUpdate();
  }

  #submit(): void {
    this.#read();
    this.#typed = undefined;
    this.view?.conversation.submit();
    this.focus();
  }

  #keydown(event: KeyboardEvent): void {
    const view = this.view!;
    if (event.isComposing || event.keyCode === IME_KEY) return;
    const isTyped = view.state.draft === this.#typed;
    if (connected(view)?.handleKey(view, event, isTyped)) return event.preventDefault();
    if (event.key !== 'Enter' || event.shiftKey) return;
    if (isTouchScreen() && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.#submit();
  }
}
