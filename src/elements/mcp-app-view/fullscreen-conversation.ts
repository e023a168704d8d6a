import { css } from 'lit';
import { adopt } from '../shared/adopt.js';
import type { ConversationContext } from '../shared/conversation.js';
import { COLUMN_WIDTH } from './styles.js';

const WIDE = '(width >= 900px)';

/** `!important`, because the page's own rules for the panel describe its usual place. */
const columnStyles = css`
  [part~='panel'][data-column] {
    position: fixed !important;
    inset: 0 !important;
    width: ${COLUMN_WIDTH} !important;
    max-width: none !important;
    height: 100% !important;
    max-height: none !important;
    margin: 0 !important;
    margin-inline-start: auto !important;
    border: 0 !important;
    border-inline-start: 1px solid var(--_border) !important;
    border-radius: 0 !important;
    background: var(--_bg) !important;
    box-shadow: none !important;
  }
  [data-column] [part~='close'] {
    display: none !important;
  }
`;

/** Undoes the layout of the App that is in fullscreen. There is one at a time. */
let current: AbortController | undefined;

/**
 * Keeps the conversation usable while an App is in fullscreen. In a wide window its panel becomes a
 * column beside the App. Otherwise its requests are shown under the App. The panel enters the top
 * layer where it stands, so no frame in it moves.
 */
export class FullscreenConversation {
  /** The panel, while it is the column. */
  column?: HTMLElement;
  /** There is room for a column, and a panel to put in it. */
  offersColumn = false;
  /** A permission request or a form needs the user. */
  waiting = false;

  readonly #changed: () => void;
  readonly #leave: () => void;
  readonly #wide = matchMedia(WIDE);
  #context?: ConversationContext;
  #layout?: AbortController;
  #wantsColumn = true;

  /** `leave` ends fullscreen. */
  constructor(changed: () => void, leave: () => void) {
    this.#changed = changed;
    this.#leave = leave;
  }

  toggleColumn(): void {
    this.#wantsColumn = !this.#wantsColumn;
    this.#changed();
  }

  /** `context` is given while the App is in fullscreen. `requests` is the box under the App. */
  update(context?: ConversationContext, requests?: HTMLElement): void {
    // A custom layout has no panel, and a floating one may be closed.
    const found = context?.element.shadowRoot?.querySelector<HTMLElement>('[part~=panel]');
    const panel = this.#wide.matches && found?.offsetWidth ? found : undefined;
    const column = this.#wantsColumn ? panel : undefined;
    this.offersColumn = panel !== undefined;
    if (context === this.#context && column === this.column) return;

    this.#layout?.abort();
    this.#context = context;
    this.column = column;
    this.waiting = false;
    if (!context) return;
    current?.abort();
    const { signal } = (current = this.#layout = new AbortController());
    this.#wide.addEventListener('change', this.#changed, { signal });
    if (column) this.#raise(column, signal);
    else context.showRequestsIn(requests!, signal);

    const stop = context.conversation.subscribe(({ permissions, elicitations }) => {
      if (this.waiting === permissions.length + elicitations.length > 0) return;
      this.waiting = !this.waiting;
      this.#changed();
    });
    signal.addEventListener('abort', stop);
  }

  #raise(panel: HTMLElement, signal: AbortSignal): void {
    adopt(panel.getRootNode() as ShadowRoot, columnStyles);
    panel.toggleAttribute('data-column', true);
    panel.popover = 'manual';
    panel.showPopover();

    const escape = (event: KeyboardEvent): void => {
      if (event.key !== 'Escape' || event.defaultPrevented || event.isComposing) return;
      event.preventDefault();
      event.stopPropagation();
      this.#leave();
    };
    panel.addEventListener('keydown', escape, { signal });
    // The page can hide the panel, and with it an App in its transcript.
    const observer = new ResizeObserver(() => panel.offsetWidth || this.#leave());
    observer.observe(panel);
    signal.addEventListener('abort', () => {
      observer.disconnect();
      panel.popover = null;
      panel.toggleAttribute('data-column', false);
    });
  }
}
