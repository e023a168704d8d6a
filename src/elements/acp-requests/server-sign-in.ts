import { html, nothing } from 'lit';
import type { ServerState } from '../../mcp/types.js';
import { wordProblem } from '../shared/strings.js';
import type { RenderContext } from '../shared/view.js';
import { wordsOf } from '../shared/words.js';

export { cardStyles as styles } from './card-styles.js';

/** The card of an MCP server that wants the user to sign in, or to allow more. */
export function renderServerSignIn(
  view: RenderContext,
  { name: server, signIn }: ServerState,
): unknown {
  const { conversation } = view;
  const { apps } = view.state;
  if (!apps || !signIn) return nothing;
  const t = wordsOf(view);
  const { signedIn, waiting, pending } = signIn;
  const title = t(signedIn ? 'server.allowTitle' : 'server.signInTitle', { server });
  const problem = signIn.problem && wordProblem(signIn.problem, view.context.element.strings);
  const dismiss = (): void => {
    void conversation.attempt(() => apps.dismissSignIn(server));
    view.focusInput();
  };
  const why = signedIn ? 'server.allowWhy' : waiting ? 'server.callWaits' : 'server.signInWhy';
  return html`<div
    class="s-card"
    part="server-sign-in"
    data-server=${server}
    role="group"
    aria-label=${title}
  >
    <div class="s-title" role="alert" dir="auto">${title}</div>
    <div class="s-muted" role="status" dir="auto">
      ${problem ? `${problem.message} ${problem.remedy}` : t(pending ? 'auth.waiting' : why, { server })}
    </div>
    <div class="s-actions">
      <button
        class="s-button s-primary"
        part="server-sign-in-button"
        @click=${() => conversation.attempt(() => apps.signIn(server))}
      >
        ${t('server.signIn')}
      </button>
      <button class="s-button" part="dismiss" @click=${dismiss}>${t('server.notNow')}</button>
    </div>
  </div>`;
}
