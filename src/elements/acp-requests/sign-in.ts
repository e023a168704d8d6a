import type { AuthMethod } from '@agentclientprotocol/sdk';
import { html, nothing } from 'lit';
import { button } from '../shared/problem.js';
import type { RenderContext } from '../shared/view.js';
import { agentNameOf, wordsOf } from '../shared/words.js';
import { commandOf, takesKey } from './auth-methods.js';

export { cardStyles as styles } from './card-styles.js';

const waiting = new WeakSet<RenderContext>();

async function signIn(view: RenderContext, id: string, apiKey?: string): Promise<void> {
  const { conversation } = view;
  waiting.add(view);
  view.host.requestUpdate();
  await conversation.attempt(async () => {
    await view.state.client?.authenticate(id, { apiKey });
    await conversation.connect();
    view.focusInput();
  });
  waiting.delete(view);
  view.host.requestUpdate();
}

function renderMethod(view: RenderContext, method: AuthMethod, primary: boolean): unknown {
  const { id, name, description } = method;
  const t = wordsOf(view);
  // With no key, the agent uses the one in its environment.
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    const field = (event.target as HTMLFormElement).querySelector('input');
    void signIn(view, id, field?.value.trim() || undefined);
  };
  const field = html`<input
    class="s-control"
    part="sign-in-key"
    type="password"
    autocomplete="off"
    aria-label=${t('auth.key')}
    placeholder=${t('auth.key')}
  />`;
  return html`<form class="s-method" @submit=${submit}>
    ${takesKey(method) ? field : nothing}
    <button class="s-button ${primary ? 's-primary' : ''}" part="sign-in-method">${name}</button>
    <span class="s-muted">${description}</span>
  </form>`;
}

export function renderSignIn(view: RenderContext): unknown {
  const { conversation } = view;
  const { session, authMethods = [] } = view.state;
  const t = wordsOf(view);
  const commands = authMethods.map((method) => commandOf(method, t('auth.program')));
  const methods = authMethods.filter((_, index) => !commands[index]);
  const inTerminal = authMethods.map(
    ({ name }, index) =>
      commands[index] &&
      html`<div class="s-label">
        <span>${name}</span>
        <pre class="s-code s-command" part="sign-in-command" dir="ltr">${commands[index]}</pre>
      </div>`,
  );
  const retry = (): unknown =>
    session ? conversation.attempt(() => conversation.open(session.id)) : conversation.retry();
  const title = t('auth.title', { agent: agentNameOf(view) });
  const hasCommand = commands.some(Boolean);
  return html`<div class="s-card" part="sign-in" role="group" aria-label=${title}>
    <div class="s-title" role="alert">${title}</div>
    ${methods.map((method, index) => renderMethod(view, method, index === 0))}
    ${waiting.has(view) ? html`<div class="s-muted" role="status">${t('auth.waiting')}</div>` : nothing}
    ${
      methods.length > 0 && !hasCommand
        ? nothing
        : html`<div class="s-muted">${t(hasCommand ? 'auth.terminal' : 'auth.elsewhere')}</div>
            ${inTerminal}
            <div>${button(view.t('action.retry'), 'retry', retry)}</div>`
    }
  </div>`;
}
