import { html, nothing } from 'lit';
import { guard } from 'lit/directives/guard.js';
import type { MessageEntry } from '../../session/state.js';
import { messageOf } from '../../transport/problem.js';
import type { MessageAction } from './extensions.js';
import type { TranscriptHost } from './host.js';

export const markdownOf = (content: MessageEntry['content']): string =>
  content.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n\n');

function looksSame({ label, icon }: MessageAction, other: MessageAction): boolean {
  const isSameIcon =
    icon instanceof Node && other.icon instanceof Node
      ? icon.isEqualNode(other.icon)
      : icon === other.icon;
  return isSameIcon && label === other.label;
}

/** The page's buttons under the replies of one conversation. */
export class ReplyActions {
  readonly #host: TranscriptHost;
  #actions: readonly MessageAction[] = [];
  #sessionId = '';

  constructor(host: TranscriptHost) {
    this.#host = host;
  }

  get isEmpty(): boolean {
    return this.#actions.length === 0;
  }

  /** Reads the page's current actions. Returns true if the buttons must be drawn again. */
  update(sessionId: string): boolean {
    const before = this.#actions;
    const now = (this.#actions = [...(this.#host.actions?.() ?? [])]);
    this.#sessionId = sessionId;
    return now.length !== before.length || now.some((one, n) => !looksSame(one, before[n]!));
  }

  render(entry: MessageEntry): unknown[] {
    return this.#actions.map(
      ({ label, icon }, index) =>
        html`<button
          type="button"
          class="t-action"
          part="action"
          title=${icon ? label : nothing}
          aria-label=${icon ? label : nothing}
          @click=${() => this.#run(index, entry)}
        >
          ${guard([icon, label], () => (icon instanceof Node ? icon.cloneNode(true) : icon || label))}
        </button>`,
    );
  }

  async #run(index: number, { id, content }: MessageEntry): Promise<void> {
    // Looked up now, because a framework replaces the functions on each of its renders.
    const action = this.#host.actions?.()?.[index];
    try {
      await action?.run({ id, sessionId: this.#sessionId, text: markdownOf(content), content });
    } catch (error) {
      this.#host.report?.({
        code: 'action-failed',
        message: `The action "${action?.label}" failed: ${messageOf(error)}`,
        remedy: 'Handle the error in its `run` function.',
        detail: (error as Error | undefined)?.stack,
      });
    }
  }
}
