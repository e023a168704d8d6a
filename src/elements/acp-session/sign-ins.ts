import { css, html, type CSSResult } from 'lit';
import type { ServerState } from '../../mcp/types.js';
import { closeMenu, renderMenu } from '../shared/menu.js';
import type { RenderContext } from '../shared/view.js';
import { wordsOf } from '../shared/words.js';

const KEY = 'M5.5 7.5a3 3 0 1 0 0 6 3 3 0 0 0 0-6m2.2.8L13 3m-1.5 1.5 2 2m-4-0 1.5 1.5';

export const styles: CSSResult = css`
  .s-sign-in {
    display: flex;
    align-items: center;
    gap: 12px;
    padding: 5px 5px 5px 9px;
  }
`;

function renderRow(view: RenderContext, { name: server, signIn }: ServerState): unknown {
  const { apps } = view.state;
  const t = wordsOf(view);
  const signedIn = signIn?.signedIn;
  const toggle = (): void => {
    void view.conversation.attempt(() => (signedIn ? apps!.signOut(server) : apps!.signIn(server)));
    if (signedIn) return;
    // The sign-in card shows the progress from here.
    closeMenu(view);
    view.focusInput();
  };
  return html`<div class="s-sign-in" role="listitem" part="sign-ins-item" data-server=${server}>
    <div class="s-grow">
      <div class="s-line"><bdi>${server}</bdi></div>
      <div class="s-muted" role="status">
        ${t(signedIn ? 'server.signedIn' : 'server.signedOut')}
      </div>
    </div>
    <button
      class="s-button"
      part=${signedIn ? 'server-sign-out' : 'server-sign-in-button'}
      aria-label=${t(signedIn ? 'server.signOutOf' : 'server.signInTitle', { server })}
      @click=${toggle}
    >
      ${t(signedIn ? 'auth.signOut' : 'server.signIn')}
    </button>
  </div>`;
}

/** The header's list of the MCP servers that use OAuth. */
export function renderSignIns(view: RenderContext, servers: readonly ServerState[]): unknown {
  const menu = { name: 'sign-ins', label: wordsOf(view)('server.signIns'), icon: KEY };
  const rows = (): unknown =>
    html`<div role="list">${servers.map((server) => renderRow(view, server))}</div>`;
  return renderMenu(view, menu, rows);
}
