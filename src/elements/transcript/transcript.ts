import { html, render } from 'lit';
import type { AppCall } from '../../apps/types.js';
import type { SessionState } from '../../session/state.js';
import { icon } from '../shared/icon.js';
import type { StringOverrides } from '../shared/strings.js';
import { cards, ConversationView } from './conversation-view.js';
import { Follower } from './follower.js';
import type { TranscriptHost } from './host.js';
import { icons } from './icons.js';
import { restoreIcons } from './idle-sections.js';
import { division } from './rows.js';
import { wordsFor, type Words } from './strings.js';

export type { TranscriptHost } from './host.js';
export { transcriptStyles } from './styles/index.js';

/** A turn is running, and nothing else on screen says so. */
function isQuiet({ status, timeline, permissions }: SessionState): boolean {
  const last = timeline.at(-1);
  if (status !== 'running' || permissions.length > 0) return false;
  if (last?.type === 'message') return last.role === 'user' || !last.streaming;
  return !(last && 'status' in last && /^(in_progress|running)$/.test(last.status ?? ''));
}

function canRetry({ status, timeline }: SessionState): boolean {
  const last = status === 'running' ? undefined : timeline.findLast((e) => e.type !== 'notice');
  return last?.type === 'turn-end' && (last.stopReason === 'cancelled' || Boolean(last.problem));
}

/** Shows a conversation in a scroller, and follows its end while the reader is there. */
export class Transcript {
  readonly #host: TranscriptHost;
  readonly #column = division('t-column');
  readonly #foot = this.#column.appendChild(division('t-foot'));
  readonly #jump = division('t-jump');
  readonly #follower: Follower;
  readonly #beforePrint = (): void => restoreIcons(this.#column, true);
  #view?: ConversationView;
  #words?: { strings: StringOverrides | undefined; t: Words };

  constructor(scroller: HTMLElement, host: TranscriptHost) {
    this.#host = host;
    this.#jump.hidden = true;
    scroller.append(this.#column, this.#jump);
    addEventListener('beforeprint', this.#beforePrint);
    this.#follower = new Follower(scroller, this.#column, (isFollowing) => {
      this.#jump.hidden = isFollowing;
      this.#column.classList.toggle('t-reading', !isFollowing);
    });
  }

  /** Draws at once, so call it at most once a frame. `calls` are those of this conversation. */
  update(state: SessionState | undefined, calls: readonly AppCall[]): void {
    const t = this.#translate();
    if (this.#view && !(state && this.#view.continues(state))) {
      void this.#view.dispose();
      this.#view = undefined;
      this.scrollToEnd();
    }
    const isWorking = Boolean(state && isQuiet(state));
    if (isWorking !== this.#foot.hasAttribute('data-working'))
      this.#foot.toggleAttribute('data-working');
    this.#foot.toggleAttribute('data-retry', Boolean(state && canRetry(state)));
    if (!state) return;
    if (!this.#view)
      this.#foot.before((this.#view = new ConversationView(this.#host, this.#column)).element);
    this.#view.update(state, calls, t);
  }

  /** Fetches the code for tool calls ahead of the first. */
  preload(): void {
    cards(() => undefined);
  }

  /** Goes to the end, and follows it from now on. */
  scrollToEnd(): void {
    this.#follower.follow();
  }

  /** Scrolls now, and not after the next frame's layout, if it follows the end. */
  keepUp(): void {
    this.#follower.keepUp();
  }

  dispose(): void {
    removeEventListener('beforeprint', this.#beforePrint);
    this.#follower.dispose();
    this.#jump.remove();
    this.#column.hidden = true;
    void Promise.resolve(this.#view?.dispose()).finally(() => this.#column.remove());
    this.#view = undefined;
  }

  #translate(): Words {
    const strings = this.#host.strings();
    if (this.#words && strings === this.#words.strings) return this.#words.t;
    const t = wordsFor(strings);
    this.#words = { strings, t };
    const { retryTurn } = this.#host;
    const working = t('transcript.working');
    const latest = t('transcript.latest');
    render(
      html`<span part="working" role="img" aria-label=${working}><i></i><i></i><i></i></span>
        ${retryTurn && html`<button class="s-button" part="retry-turn" @click=${retryTurn}>${icon(icons.again)}${t('transcript.retry')}</button>`}`,
      this.#foot,
    );
    render(
      html`<button
        type="button"
        part="to-end"
        title=${latest}
        aria-label=${latest}
        @click=${() => this.scrollToEnd()}
      >
        ${icon(icons.down)}
      </button>`,
      this.#jump,
    );
    return t;
  }
}
