import type { McpUiHostContext, McpUiStyles } from '@modelcontextprotocol/ext-apps/app-bridge';
import { initialSizing, resize, type Sizing } from './height.js';
import { environment, styleVariables } from './host-context.js';
import type { AppDisplayMode } from './types.js';

export const DISPLAY_MODES: readonly AppDisplayMode[] = ['inline', 'fullscreen', 'pip'];

/** A window has room for one App in fullscreen and one in picture-in-picture. */
const raised = new Set<Surface>();

export interface SurfaceOwner {
  modeChanged(): void;
  /** {@link Surface.context} may have changed. */
  contextChanged(): void;
  /** The conversation's panel, while it is shown beside the App. */
  column(): HTMLElement | undefined;
}

/**
 * The space that an App is given: its display mode, its size and its theme. The stage leaves the
 * flow as a popover, because a frame that is moved reloads, and `position: fixed` can be trapped.
 */
export class Surface {
  mode: AppDisplayMode = 'inline';
  /** Where the frame goes. */
  readonly viewport: HTMLElement;
  /** Where the conversation's requests go while the App hides them. */
  readonly requests: HTMLElement;

  readonly #stage: HTMLElement;
  readonly #probe: HTMLElement;
  readonly #owner: SurfaceOwner;
  readonly #observer = new ResizeObserver(() => this.#owner.contextChanged());
  #sizing?: Sizing;
  #variables?: McpUiStyles;
  #focusTrap?: AbortController;

  constructor(stage: HTMLElement, owner: SurfaceOwner) {
    this.#owner = owner;
    this.#stage = stage;
    this.viewport = stage.querySelector('.viewport')!;
    this.#probe = stage.querySelector('.probe')!;
    this.requests = stage.querySelector('.requests')!;
    // The styles give the theme's values a transition, which is the only event for such a change.
    stage.addEventListener('transitionend', ({ pseudoElement }) => pseudoElement && this.restyle());
  }

  start(): void {
    this.#variables = undefined;
    this.#observer.observe(this.viewport);
  }

  stop(): void {
    this.#observer.disconnect();
    this.setMode('inline');
  }

  restyle(): void {
    this.#variables = undefined;
    this.#owner.contextChanged();
  }

  setMode(mode: AppDisplayMode): void {
    if (mode === this.mode) return;
    const stage = this.#stage;
    if (this.mode === 'inline') this.#setLength('--_held', stage.offsetHeight);
    for (const other of raised) if (other.mode === mode) other.setMode('inline');
    this.mode = stage.dataset.mode = mode;
    this.#focusTrap?.abort();
    raised.delete(this);
    stage.popover = null;
    if (mode !== 'inline') {
      raised.add(this);
      stage.popover = 'manual';
      stage.showPopover();
    }
    if (mode === 'fullscreen') this.#trapFocus();
    this.#owner.modeChanged();
    this.#owner.contextChanged();
  }

  /** Takes the height that the App has reported, unless the page or the display mode decides it. */
  resize(reported: number): void {
    const { height, isFixed } = this.#measure();
    if (isFixed) return;
    this.#sizing = resize(this.#sizing ?? initialSizing(height), reported);
    this.#setLength('--_height', this.#sizing.height);
  }

  context(): McpUiHostContext {
    const { width, height, maxHeight, isFixed } = this.#measure();
    return {
      ...environment(),
      styles: { variables: (this.#variables ??= styleVariables(this.#probe)) },
      displayMode: this.mode,
      containerDimensions: isFixed ? { width, height } : { width, maxHeight },
    };
  }

  #measure(): { width: number; height: number; maxHeight: number; isFixed: boolean } {
    const { clientWidth: width, clientHeight: height } = this.viewport;
    const style = getComputedStyle(this.#probe);
    const maxHeight = parseFloat(style.maxHeight);
    const wanted = Math.min(parseFloat(style.height), maxHeight);
    // A view that is hidden has no size at all.
    const isFixed = this.mode !== 'inline' || (width > 0 && Math.abs(height - wanted) > 1);
    return { width, height: height || wanted, maxHeight, isFixed };
  }

  #setLength(name: string, pixels: number): void {
    this.#stage.parentElement!.style.setProperty(name, `${pixels}px`);
  }

  /** What lies under a fullscreen App cannot be seen, so the keyboard must not end up there. */
  #trapFocus(): void {
    const stage = this.#stage;
    const { signal } = (this.#focusTrap = new AbortController());
    const keep = (): void => {
      const { activeElement } = stage.getRootNode() as ShadowRoot;
      if (stage.contains(activeElement) || this.#owner.column()?.matches(':focus-within')) return;
      stage.focus({ preventScroll: true });
    };
    // `focusin` does not leave a shadow root when the focus moves within it, so each root gets a listener.
    for (let node: Node | undefined = stage; node; node = (node.getRootNode() as ShadowRoot).host) {
      node.getRootNode().addEventListener('focusin', keep, { signal });
    }
    keep();
  }
}
