import { html, nothing, type CSSResult } from 'lit';
import { connected } from '../load-connected.js';
import { ConversationElement } from '../shared/conversation-element.js';
import { icon } from '../shared/icon.js';
import type { RenderContext } from '../shared/view.js';
import type { TranscriptFeed } from './transcript-feed.js';
import { contentStyles, ownStyles } from './styles.js';

export const BUBBLE =
  'M4.5 2.5h7a3 3 0 0 1 3 3V9a3 3 0 0 1-3 3H8l-3.5 2.5V12a3 3 0 0 1-3-3V5.5a3 3 0 0 1 3-3M5 6h6M5 8.5h3.5';

function renderEmpty(view: RenderContext): unknown {
  const start = (event: Event): void => {
    const starter = (event.target as Element).closest<HTMLElement>('[data-prompt], button');
    const text = (starter?.dataset.prompt ?? starter?.textContent)?.trim();
    if (!text || event.defaultPrevented) return;
    event.preventDefault();
    view.conversation.submitText(text);
    view.focusInput();
  };
  return html`<div class="s-empty" part="empty">
    <slot name="empty">
      <span class="s-mark">${icon(BUBBLE)}</span>
      <div class="s-greeting">${view.t('session.greeting')}</div>
    </slot>
    <slot name="starters" class="s-starters" part="starters" @click=${start}></slot>
  </div>`;
}

/**
 * The messages, tool calls and Apps of a conversation. Give it a height: it scrolls within that.
 *
 * @element acp-transcript
 *
 * @slot starters - Buttons shown while the conversation is empty. A click sends the button's `data-prompt`, or else its text.
 * @slot empty - Replaces the greeting of an empty conversation.
 *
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
 */
export class AcpTranscript extends ConversationElement {
  /** @internal */
  static override contentStyles: CSSResult[] = [contentStyles];
  /** @internal */
  static override ownStyles: CSSResult[] = [ownStyles];

  /**
   * The id of its `<acp-session>`. Without it, the one around it is used.
   * @attr for
   */
  declare for: string | undefined;

  #feed?: TranscriptFeed;

  /** @internal */
  protected override attached(_: RenderContext, signal: AbortSignal): void {
    signal.addEventListener('abort', () => {
      this.#feed?.close();
      this.#feed = undefined;
    });
  }

  /** @internal */
  protected override updated(): void {
    const { view } = this;
    const code = view && connected(view);
    if (code) this.#feed ??= new code.TranscriptFeed(view, view.find('.s-transcript')!);
  }

  /** @internal */
  protected override renderView(view: RenderContext): unknown {
    const { empty } = view.state;
    return html`<div class="s-body">
      <div
        class="s-transcript"
        part="transcript"
        role="group"
        aria-label=${view.t('session.transcript')}
        tabindex=${empty ? nothing : 0}
      ></div>
      ${empty ? renderEmpty(view) : nothing}
    </div>`;
  }
}
