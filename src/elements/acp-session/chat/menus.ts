import { html, nothing, type TemplateResult } from 'lit';
import { icon } from '../../shared/icon.js';
import type { Chat } from './chat.js';
import { lazy } from './lazy.js';

const look = lazy(async () => ({ styles: (await import('./styles/menu.js')).menuStyles }));

type MenuName = 'history' | 'apps' | 'options';

/** The one drop-down that is open. Escape, a click beside it and a Tab out of it close it. */
export class Menus {
  open?: MenuName;
  readonly #chat: Chat;

  constructor(chat: Chat) {
    this.#chat = chat;
  }

  /** Returns false if none was open. */
  close(): boolean {
    const name = this.open;
    if (!name) return false;
    this.#set(undefined);
    this.#chat.shell.find(`[part='${name}-button']`)?.focus();
    return true;
  }

  render(
    name: MenuName,
    { label, path, opened }: { label: string; path: string; opened?(): void },
    content: () => unknown,
  ): TemplateResult {
    const open = this.open === name;
    const toggle = (): void => {
      this.#set(open ? undefined : name);
      if (!open) opened?.();
    };
    const leave = ({ currentTarget, relatedTarget }: FocusEvent): void => {
      const inside = (currentTarget as Node).contains(relatedTarget as Node | null);
      if (open && relatedTarget && !inside) this.#set(undefined);
    };
    return html`<div class="s-anchor" @focusout=${leave}>
      <button
        class="s-quiet"
        part="${name}-button"
        aria-label=${label}
        aria-expanded=${open}
        title=${label}
        @click=${toggle}
      >
        ${icon(path)}
      </button>
      ${
        open && look(this.#chat)
          ? html`<div class="s-backdrop" @click=${toggle}></div>
              <div class="s-menu" part=${name} role="group" aria-label=${label} tabindex="-1">
                <div class="s-menu-title s-muted" aria-hidden="true">${label}</div>
                ${content()}
              </div>`
          : nothing
      }
    </div>`;
  }

  #set(name: MenuName | undefined): void {
    this.open = name;
    this.#chat.changed();
  }
}
