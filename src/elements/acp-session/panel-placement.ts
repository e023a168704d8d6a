import type { LitElement, ReactiveController } from 'lit';

/** In pixels: from the launcher, from the window's edge, and from that edge in a short window. */
const GAP = { launcher: 12, edge: 20, tight: 8 };
/** With less room than this above and below the launcher, the panel covers it. */
const MIN_HEIGHT = 320;

type Host = LitElement & { layout?: string; open?: boolean };

/** Keeps the open floating panel inside the window, wherever the page's CSS has put the launcher. */
export class PanelPlacement implements ReactiveController {
  readonly #host: Host;
  #watching?: AbortController;

  constructor(host: Host) {
    this.#host = host;
    host.addController(this);
  }

  hostUpdated(): void {
    const { layout, open, isConnected, renderRoot } = this.#host;
    if (layout !== 'floating' || !open || !isConnected) return this.hostDisconnected();
    if (this.#watching) return;
    const { signal } = (this.#watching = new AbortController());
    const panel = renderRoot.querySelector<HTMLElement>('.s-panel')!;
    const place = (): void => this.#place(panel);
    // The page can move the launcher while the panel is open, and no event says so.
    const observer = new IntersectionObserver(place, { threshold: [0, 0.5, 0.9, 1] });
    observer.observe(panel);
    signal.addEventListener('abort', () => observer.disconnect());
    for (const type of ['resize', 'transitionend']) addEventListener(type, place, { signal });
    place();
  }

  hostDisconnected(): void {
    this.#watching?.abort();
    this.#watching = undefined;
  }

  #place(panel: HTMLElement): void {
    const { top, bottom, left, right, height } = this.#host.getBoundingClientRect();
    const above = top - GAP.launcher - GAP.edge;
    const below = innerHeight - bottom - GAP.launcher - GAP.edge;
    const across = panel.matches(':dir(rtl)') ? innerWidth - left : right;
    const offset = height + GAP.launcher;
    const covers = Math.max(above, below) < MIN_HEIGHT;
    const opensDown = !covers && below > above;
    const lengths = {
      top: opensDown ? offset : undefined,
      bottom: covers ? bottom - innerHeight + GAP.tight : offset,
      room: covers ? innerHeight - 2 * GAP.tight : Math.max(above, below),
      end: Math.min(0, across - GAP.edge - panel.offsetWidth),
    };
    for (const [name, pixels] of Object.entries(lengths)) {
      panel.style.setProperty(`--_panel-${name}`, pixels === undefined ? null : `${pixels}px`);
    }
  }
}
