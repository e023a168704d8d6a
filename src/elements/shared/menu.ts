import { html, nothing, type TemplateResult } from 'lit';
import { icon } from './icon.js';
import { Lazy } from './lazy.js';
import type { RenderContext } from './view.js';

const styles = new Lazy(async () => ({ styles: (await import('./menu-styles.js')).menuStyles }));

/** The name of each view's open drop-down. A view has at most one. */
const openIn = new WeakMap<RenderContext, string>();

interface Menu {
  /** Its part name. Its button's is this with `-button`. */
  name: string;
  label: string;
  icon: string;
  badge?: unknown;
  /** What the badge says, in words. */
  description?: string;
}

/** With `name`, only if that is the one that is open. */
export function closeMenu(view: RenderContext, name = openIn.get(view)): void {
  if (name === openIn.get(view) && openIn.delete(view)) view.host.requestUpdate();
}

/** A button with a drop-down. Escape, a click beside it and a Tab out of it close it. */
export function renderMenu(
  view: RenderContext,
  menu: Menu,
  content: () => unknown,
): TemplateResult {
  const { name, label } = menu;
  const isOpen = openIn.get(view) === name;
  const toggle = (): void => {
    if (isOpen) openIn.delete(view);
    else openIn.set(view, name);
    view.host.requestUpdate();
    // Safari does not focus a button that is clicked.
    view.find(`[part='${name}-button']`)?.focus();
  };
  const leave = ({ currentTarget, relatedTarget }: FocusEvent): void => {
    const inside = (currentTarget as Node).contains(relatedTarget as Node | null);
    if (isOpen && relatedTarget && !inside) closeMenu(view);
  };
  const escape = (event: KeyboardEvent): void => {
    if (!isOpen || event.key !== 'Escape') return;
    event.preventDefault();
    event.stopPropagation();
    toggle();
  };
  return html`<div class="s-anchor" @focusout=${leave} @keydown=${escape}>
    <button
      class="s-quiet"
      part="${name}-button"
      aria-label=${menu.description ? `${label}. ${menu.description}` : label}
      aria-expanded=${isOpen}
      title=${label}
      @click=${toggle}
    >
      ${icon(menu.icon)}${menu.badge}
    </button>
    ${
      isOpen && view.need(styles)
        ? html`<div
              class="s-backdrop"
              @click=${({ detail }: MouseEvent) => detail < 2 && toggle()}
            ></div>
            <div class="s-menu" part=${name} role="group" aria-label=${label} tabindex="-1">
              <div class="s-menu-title s-muted" aria-hidden="true">${label}</div>
              ${content()}
            </div>`
        : nothing
    }
  </div>`;
}
