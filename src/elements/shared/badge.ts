import { html, nothing } from 'lit';
import type { ConversationState } from '../../conversation/types.js';
import type { ActiveConversation } from '../../transport/extensions.js';

/** The active conversations that are not on show. */
export const elsewhere = ({
  activity,
  session,
  agent = '',
}: ConversationState): ActiveConversation[] =>
  activity.filter((one) => one.id !== session?.id || one.agent !== agent);

/** How many of these wait for the user or are unread. */
export const countOf = (all: readonly Pick<ActiveConversation, 'status'>[]): number =>
  all.filter(({ status }) => status !== 'running').length;

/** Shows the most urgent status: as a count, or as a dot while they only run. */
export function renderBadge(all: readonly Pick<ActiveConversation, 'status'>[]): unknown {
  const status = ['needs-user', 'unread', 'running'].find((s) => all.some((o) => o.status === s));
  const count = countOf(all);
  return status
    ? html`<span class="s-badge" part="badge" data-status=${status} aria-hidden="true"
        >${count || ''}</span
      >`
    : nothing;
}
