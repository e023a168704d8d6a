import { html, nothing } from 'lit';
import { iconButton } from '../problem.js';
import type { Chat } from './chat.js';
import { lazy } from './lazy.js';
import { renderPicker } from './picker.js';

const CLOCK = 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2m0 3v3.2l2.2 1.3';
const PLUS = 'M8 3v10M3 8h10';
const LEAVE = 'M6.5 2.5h-2a2 2 0 0 0-2 2v7a2 2 0 0 0 2 2h2M10.5 5l3 3-3 3m3-3h-7';

const history = lazy(() => import('./history.js'));

export function renderAgent(chat: Chat): unknown {
  const { element, shell } = chat;
  const { agents = [], agent } = shell.choices;
  if (agents.length < 2 || element.agent || element.client || chat.player) {
    return html`<span class="s-name s-line">${chat.agentName}</span>`;
  }
  return renderPicker({
    label: chat.t('session.agent'),
    part: 'agent-picker',
    value: agent || (chat.client.getSnapshot().gateway?.agent ?? agents[0]?.name),
    choices: agents.map(({ name, title }) => ({ value: name, name: title })),
    pick: (name) => chat.switchAgent(name),
  });
}

export function renderActions(chat: Chat): unknown {
  const { client, problems, t } = chat;
  const { capabilities, authMethods, status } = client.getSnapshot();
  if (chat.player) return html`<span class="s-tag" data-app>${t('replay.label')}</span>`;
  if (!chat.state) return nothing;
  const menu = {
    label: t('history.title'),
    path: CLOCK,
    opened: () => problems.attempt(() => client.listSessions({ refresh: true })),
  };
  const start = (): void => {
    chat.choose();
    chat.element.focus();
  };
  const signedIn = capabilities.logout && authMethods.length > 0 && status === 'ready';
  const signOut = (): unknown => problems.attempt(() => client.logout());
  return html`${signedIn ? iconButton(t('auth.signOut'), 'sign-out', LEAVE, signOut) : nothing}
  ${
    capabilities.list
      ? chat.menus.render('history', menu, () => history(chat)?.renderHistory(chat))
      : nothing
  }
  ${iconButton(t('session.new'), 'new', PLUS, start)}`;
}
