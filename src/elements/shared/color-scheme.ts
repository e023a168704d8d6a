import type { ReactiveController, ReactiveElement } from 'lit';

export type Scheme = 'light' | 'dark';

const PREFERS_DARK = '(prefers-color-scheme: dark)';

/** How light a computed colour is, from 0 to 1. */
export function lightness(color: string): number {
  const [a = 0, b = 0, c = 0] = color.match(/(?<=[( ])-?[\d.]+/g)?.map(Number) ?? [];
  if (color.startsWith('ok')) return a;
  if (color.startsWith('l')) return a / 100;
  return (0.3 * a + 0.59 * b + 0.11 * c) / (color.startsWith('rgb') ? 255 : 1);
}

function parentOf(element: Element): Element | undefined {
  return element.parentElement ?? (element.parentNode as ShadowRoot | null)?.host;
}

/** Many sites turn dark by a class and declare no `color-scheme`; their text then gives it away. */
function schemeOf(element: Element): Scheme {
  const { colorScheme, color } = getComputedStyle(element);
  const [light, dark] = [colorScheme.includes('light'), colorScheme.includes('dark')];
  if (light && dark) return matchMedia(PREFERS_DARK).matches ? 'dark' : 'light';
  return dark || (!light && lightness(color) > 0.6) ? 'dark' : 'light';
}

/** Gives its host the `color-scheme` of the page around it, live, unless there is a `theme`. */
export class ColorScheme implements ReactiveController {
  readonly #host: ReactiveElement;
  readonly #theme: () => string | undefined;
  #page: Scheme = 'light';
  #applied?: Scheme;
  #sheet?: CSSStyleSheet;
  #watching?: AbortController;

  constructor(
    host: ReactiveElement & { theme?: string },
    theme: () => string | undefined = () => host.theme,
  ) {
    this.#host = host;
    this.#theme = theme;
    host.addController(this);
  }

  /** The host updates when this changes. */
  get value(): Scheme {
    const theme = this.#theme();
    return theme === 'light' || theme === 'dark' ? theme : this.#page;
  }

  hostConnected(): void {
    const parent = parentOf(this.#host);
    if (!parent) return;
    const { signal } = (this.#watching = new AbortController());
    let frame = 0;
    const read = (): void => {
      const scheme = signal.aborted ? this.#page : schemeOf(parent);
      if (scheme !== this.#page) this.#host.requestUpdate();
      this.#page = scheme;
    };
    const schedule = (): void => {
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(read);
    };
    const observer = new MutationObserver(schedule);
    for (let node: Element | undefined = parent; node; node = parentOf(node)) {
      observer.observe(node, { attributes: true });
    }
    observer.observe(document.head, { attributes: true, childList: true, subtree: true });
    signal.addEventListener('abort', () => observer.disconnect());
    matchMedia(PREFERS_DARK).addEventListener('change', schedule, { signal });
    // A style sheet that arrives late, and a theme that fades in.
    document.head.addEventListener('load', schedule, { signal, capture: true });
    document.addEventListener('transitionend', schedule, { signal });
    read();
  }

  hostDisconnected(): void {
    this.#watching?.abort();
  }

  /** A sheet of its own, because the host's `style` attribute belongs to the page's framework. */
  hostUpdate(): void {
    const root = this.#host.shadowRoot;
    if (!root || this.#applied === this.value) return;
    if (!this.#sheet) root.adoptedStyleSheets.push((this.#sheet = new CSSStyleSheet()));
    this.#applied = this.value;
    this.#sheet.replaceSync(`:host{color-scheme:${this.value}!important}`);
  }
}
