import { nothing } from 'lit';
import type { PermissionRequest } from '../../../session/state.js';
import type { Session } from '../../../session/types.js';
import { emit } from '../../shared/emit.js';
import type { Chat } from './chat.js';
import { lazy } from './lazy.js';

const cards = lazy(() => import('./permission-card.js'));

/** Offers each request to the page first, and keeps those that the page leaves to the user. */
export class Permissions {
  readonly #chat: Chat;
  /** Whether each request that was offered gets a card. */
  readonly #offered = new WeakMap<PermissionRequest, boolean>();

  constructor(chat: Chat) {
    this.#chat = chat;
  }

  get shown(): PermissionRequest[] {
    return this.#chat.state?.permissions.filter((request) => this.#offered.get(request)) ?? [];
  }

  heading({ source, server = '' }: PermissionRequest): string {
    return this.#chat.t(`permission.${source}`, { agent: this.#chat.agentName, server });
  }

  offer(session: Session): void {
    const { element, stage } = this.#chat;
    for (const request of session.getSnapshot().permissions) {
      if (this.#offered.has(request)) continue;
      this.#offered.set(request, false);
      const respond = (optionId: string): boolean => session.answer(request.id, optionId);
      if (!emit(element, 'acp-permission', { request, respond }, { cancelable: true })) continue;
      this.#offered.set(request, true);
      if (this.shown.includes(request))
        stage.announce(`${this.heading(request)}: ${request.title}`);
    }
  }

  render(): unknown {
    const { shown } = this;
    return shown.length > 0 ? cards(this.#chat)?.renderPermissions(this.#chat, shown) : nothing;
  }
}
