// Requests about a stored conversation, which the page need not hold.
import { z } from 'zod';
import type { Params } from '../../transport/json-rpc.js';
import type { User } from '../core.js';
import { unknownAgent } from '../problems.js';
import type { Scope } from '../store/types.js';
import { checked } from './guards.js';
import type { OpenConversations } from './open-conversations.js';

const MAX_TITLE_LENGTH = 200;

const target = z.object({ sessionId: z.string(), agent: z.string().optional() });
const renaming = target.extend({ title: z.string().trim().min(1).max(MAX_TITLE_LENGTH) });

export interface HistoryAccess {
  readonly conversations: OpenConversations;
  /** The scope of the client's own connection. */
  readonly scope: Scope;
  readonly user: User;
}

function scopeFor({ scope, user }: HistoryAccess, agent = scope.agent): Scope {
  if (!user.agents.some(({ name }) => name === agent)) throw unknownAgent(agent, user.agents);
  return { ...scope, agent };
}

export function stopConversation(params: Params, access: HistoryAccess): Promise<void> {
  const { sessionId, agent } = checked(target, params);
  return access.conversations.use(scopeFor(access, agent), sessionId, (conversation) => {
    if (conversation.turns.running) conversation.cancel();
  });
}

export function renameConversation(params: Params, access: HistoryAccess): Promise<void> {
  const { sessionId, agent, title } = checked(renaming, params);
  return access.conversations.use(scopeFor(access, agent), sessionId, (conversation) =>
    conversation.rename(title.replace(/\s+/g, ' ')),
  );
}
