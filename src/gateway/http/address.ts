import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Address } from '../acp/connection.js';
import type { User } from '../core.js';
import { badRequest, unknownAgent } from '../problems.js';

const MAX_ID_LENGTH = 200;

/** The path below the mount and the query, or undefined for a request that is not the gateway's. */
export function locate(
  request: IncomingMessage & { originalUrl?: string },
  mount: string,
): { path: string; query: URLSearchParams } | undefined {
  // Express and Connect cut their own prefix from `url`.
  const url = URL.parse(`http://gateway${request.originalUrl ?? request.url}`);
  if (!url || !`${url.pathname}/`.startsWith(`${mount}/`)) return undefined;
  return { path: url.pathname.slice(mount.length), query: url.searchParams };
}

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
