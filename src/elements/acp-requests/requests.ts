import { html, nothing } from 'lit';
import { Lazy } from '../shared/lazy.js';
import type { RenderContext } from '../shared/view.js';
import { elicitationHeading, permissionHeading } from './headings.js';
import { renderProblems } from './problems.js';

const permissionCards = new Lazy(() => import('./permission-card.js'));
const elicitationCards = new Lazy(() => import('./elicitation.js'));
const serverCards = new Lazy(() => import('./server-sign-in.js'));
const signInCard = new Lazy(() => import('./sign-in.js'));

const announced = new WeakSet<object>();

export function renderRequests(view: RenderContext): unknown {
  const { status, permissions, elicitations } = view.state;
  const attached = status === 'ready' || status === 'running';
  const servers = view.state.servers?.filter(({ signIn }) => attached && signIn?.required);
  const announce = (request: object, text: string): void => {
    if (!announced.has(request)) view.context.announce(text);
    announced.add(request);
  };
  for (const asked of permissions)
    announce(asked, `${permissionHeading(view, asked)}: ${asked.title}`);
  for (const asked of elicitations)
    announce(asked, `${elicitationHeading(view, asked)}: ${asked.message}`);
  return html`${renderProblems(view)}
  ${status === 'auth-required' ? view.need(signInCard)?.renderSignIn(view) : nothing}
  ${servers?.map((server) => view.need(serverCards)?.renderServerSignIn(view, server))}
  ${permissions.length > 0 ? view.need(permissionCards)?.renderPermissions(view) : nothing}
  ${elicitations.length > 0 ? view.need(elicitationCards)?.renderElicitations(view) : nothing}`;
}
