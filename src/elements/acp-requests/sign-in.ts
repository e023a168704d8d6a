import { html, nothing } from 'lit';
import { button } from '../shared/problem.js';
import type { View } from '../shared/view.js';
import { agentNameOf, wordsOf } from '../shared/words.js';

export { cardStyles as styles } from './card-styles.js';

const waiting = new WeakSet<View>();

export function renderSignIn(view: View): unknown {
  const { conversation } = view;
  const { client, session, authMethods = [] } = view.state;
  const t = wordsOf(view);
  // A terminal method runs a command beside the agent, which a page cannot do.
  const methods = authMethods.filter((method) => !('type' in method && method.type === 'terminal'));
  const signIn = async (id: string): Promise<void> => {
    waiting.add(view);
    view.host.requestUpdate();
    await conversation.attempt(async () => {
      await client?.authenticate(id);
      await conversation.connect();
      view.focusInput();
    });
    waiting.delete(view);
    view.host.requestUpdate();
  };
  const retry = (): unknown =>
    session ? conversation.attempt(() => conversation.open(session.id)) : conversation.retry();
  const title = t('auth.title', { agent: agentNameOf(view) });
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
    ${waiting.has(view) ? html`<div class="s-muted" role="status">${t('auth.waiting')}</div>` : nothing}
    ${
      methods.length > 0
        ? nothing
        : html`<div class="s-muted">${t('auth.elsewhere')}</div>
            <div>${button(view.t('action.retry'), 'retry', retry)}</div>`
    }
  </div>`;
}
