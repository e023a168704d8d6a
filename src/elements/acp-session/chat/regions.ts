import { html, nothing } from 'lit';
import type { Chat } from './chat.js';
import { renderActions, renderAgent } from './header.js';
import { lazy } from './lazy.js';
import { renderQueue } from './queue.js';
import { renderAttachButton, renderPickers, renderUsage } from './toolbar.js';

const chips = lazy(() => import('./chips.js'));
const elicitation = lazy(() => import('./elicitation.js'));
const entrypoints = lazy(() => import('./entrypoints.js'));
const plan = lazy(() => import('./plan.js'));
const replay = lazy(() => import('./replay-bar.js'));
const signIn = lazy(() => import('./sign-in.js'));

function renderCards(chat: Chat): unknown {
  const { elicitations } = chat.client.getSnapshot();
  const asked = elicitations.filter(({ sessionId }) => !sessionId || sessionId === chat.state?.id);
  return html`${chat.problems.render()}
  ${chat.connection.status === 'auth-required' ? signIn(chat)?.renderSignIn(chat) : nothing}
  ${chat.permissions.render()}
  ${asked.length > 0 ? elicitation(chat)?.renderElicitations(chat, asked) : nothing}`;
}

function renderTray(chat: Chat): unknown {
  const plans = chat.state?.plans.filter(({ entries, markdown }) => entries.length > 0 || markdown);
  return html`<div class="s-tray">
      ${plans?.length ? plan(chat)?.renderPlans(chat, plans) : nothing} ${renderQueue(chat)}
    </div>
    ${chat.player ? replay(chat)?.renderReplayBar(chat, chat.player) : nothing}`;
}

function renderAttachments(chat: Chat): unknown {
  const some = chat.shell.draft.attachments.length > 0 || chat.state?.context.length;
  return html`${chat.commands?.render()}${some ? chips(chat)?.renderChips(chat) : nothing}`;
}

function renderToolbar(chat: Chat): unknown {
  return html`${renderAttachButton(chat)}${renderPickers(chat)}
    ${chat.hasApps ? entrypoints(chat)?.renderEntrypoints(chat) : nothing}
    <span class="s-grow"></span>${renderUsage(chat)}`;
}

/** What a chat adds to each place that the layout keeps for it. */
export const REGIONS = {
  agent: renderAgent,
  actions: renderActions,
  cards: renderCards,
  tray: renderTray,
  attachments: renderAttachments,
  toolbar: renderToolbar,
};
