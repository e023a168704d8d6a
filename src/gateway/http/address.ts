import { randomUUID } from 'node:crypto';
import type { Address } from '../acp/connection.js';
import type { User } from '../core.js';
import { badRequest, unknownAgent } from '../problems.js';

const MAX_ID_LENGTH = 200;

/** A relay needs no agent, so with `agentless` a user who has none still gets an address. */
export function toAddress(
  user: User,
  agentName: string | null | undefined,
  id: string | null | undefined,
  agentless = false,
): Address {
  const agent = agentName ? user.agents.find(({ name }) => name === agentName) : user.agents[0];
  if (!agent && (agentName || !agentless)) throw unknownAgent(agentName || undefined, user.agents);
  if (id && id.length > MAX_ID_LENGTH) throw badRequest('the connection id is too long');
  return { user, agent, id: id || randomUUID(), anonymous: !id };
}
