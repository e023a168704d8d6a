import { html, nothing } from 'lit';
import { guard } from 'lit/directives/guard.js';
import { countOf, elsewhere, renderBadge } from '../shared/badge.js';
import { Lazy } from '../shared/lazy.js';
import { closeMenu, renderMenu } from '../shared/menu.js';
import { renderPicker } from '../shared/picker.js';
import { iconButton } from '../shared/problem.js';
import type { RenderContext } from '../shared/view.js';
import { agentNameOf, wordsOf } from '../shared/words.js';

const CLOCK = 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2m0 3v3.2l2.2 1.3';
const PLUS = 'M8 3v10M3 8h10';
const LEAVE = 'M6.5 2.5h-2a2 2 0 0 0-2 2v7a2 2 0 0 0 2 2h2M10.5 5l3 3-3 3m3-3h-7';

const signIns = new Lazy(() => import('./sign-ins.js'));

export function renderAgent(view: RenderContext): unknown {
  const { agents, agent } = view.state;
  if (agents.length < 2) return html`<span class="s-name s-line">${agentNameOf(view)}</span>`;
  return renderPicker({
    label: wordsOf(view)('session.agent'),
    part: 'agent-picker',
    value: agent ?? agents[0]?.name,
    choices: agents.map(({ name, title }) => ({ value: name, name: title })),
    pick: (name) => view.conversation.chooseAgent(name),
  });
}

export function renderActions(view: RenderContext, createHistory: () => HTMLElement): unknown {
  const { conversation } = view;
  const { client, session, replaying, capabilities, authMethods } = view.state;
  const t = wordsOf(view);
  if (replaying) return html`<span class="s-tag" data-app>${t('replay.label')}</span>`;
  if (!client || !session) return nothing;
  const start = (): void => {
    void conversation.attempt(() => conversation.open(undefined, { keepRunning: true }));
    view.focusInput();
  };
  const signOut = (): unknown => conversation.attempt(() => client.logout());
  const isSignedIn =
    capabilities?.logout && authMethods?.length && client.getSnapshot().status === 'ready';
  const chosen = ({ target }: Event): unknown =>
    (target as Element).closest('[part=history-item]') && closeMenu(view);
  const history = (): unknown => html`<div @click=${chosen}>${guard([], createHistory)}</div>`;
  const others = elsewhere(view.state);
  const count = countOf(others);
  const menu = {
    name: 'history',
    label: t('history.title'),
    icon: CLOCK,
    badge: renderBadge(others),
    description: count > 0 ? view.t('session.attention', { count }) : undefined,
  };
  const servers = view.state.servers?.filter(({ signIn }) => signIn) ?? [];
  return html`${isSignedIn ? iconButton(t('auth.signOut'), 'sign-out', LEAVE, signOut) : nothing}
  ${servers.length > 0 ? view.need(signIns)?.renderSignIns(view, servers) : nothing}
  ${capabilities?.list ? renderMenu(view, menu, history) : nothing}
  ${iconButton(t('session.new'), 'new', PLUS, start)}`;
}
