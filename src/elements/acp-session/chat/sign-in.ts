import { html, nothing } from 'lit';
import { button } from '../problem.js';
import type { Chat } from './chat.js';

export { cardStyles as styles } from './styles/cards.js';

const waiting = new WeakSet<Chat>();

export function renderSignIn(chat: Chat): unknown {
  const { client, shell, t } = chat;
  // A terminal method runs a command beside the agent, which a page cannot do.
  const methods = client
    .getSnapshot()
    .authMethods.filter((method) => !('type' in method && method.type === 'terminal'));
  const signIn = async (id: string): Promise<void> => {
    waiting.add(chat);
    await chat.problems.attempt(async () => {
      await client.authenticate(id);
      await chat.connection.current();
      chat.element.focus();
    });
    waiting.delete(chat);
    chat.changed();
  };
  const retry = (): void => (chat.state ? chat.choose(chat.state.id) : shell.retry());
  const title = t('auth.title', { agent: chat.agentName });
  return html`<div class="s-card" part="sign-in" role="group" aria-label=${title}>
    <div class="s-title" role="alert">${title}</div>
    ${methods.map(
      ({ id, name, description }, index) =>
        html`<div class="s-method">
          <button
            class="s-button ${index === 0 ? 's-primary' : ''}"
            part="sign-in-method"
            @click=${() => signIn(id)}
          >
            ${name}
          </button>
          <span class="s-muted">${description}</span>
        </div>`,
    )}
    ${waiting.has(chat) ? html`<div class="s-muted" role="status">${t('auth.waiting')}</div>` : nothing}
    ${
      methods.length > 0
        ? nothing
        : html`<div class="s-muted">${t('auth.elsewhere')}</div>
            <div>${button(shell.t('action.retry'), 'retry', retry)}</div>`
    }
  </div>`;
}
