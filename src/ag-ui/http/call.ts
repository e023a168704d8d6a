// One AG-UI, task or workspace request, and the checks on its fields.
import { z } from 'zod';
import type { GatewayCore, UserExchange } from '../../gateway/core.js';
import { check, readJson } from '../../gateway/http/body.js';
import { inField, problem } from '../../gateway/http/problems.js';
import type * as router from '../../gateway/http/router.js';
import type { ProblemError } from '../../transport/problem.js';

export interface AgUiExchange extends UserExchange {
  readonly core: GatewayCore;
}

export type Handler = router.Handler<AgUiExchange>;

/** By path, then by method. */
export type RouteTable = Record<string, Record<string, Handler>>;

export async function readBody<Schema extends z.ZodType>(
  { request, core, user, signal }: AgUiExchange,
  schema: Schema,
): Promise<z.output<Schema>> {
  const body = await readJson(request, core.limits.maxMessageBytes);
  if (!signal.aborted) signal.addEventListener('abort', core.hold(user, body));
  return check(schema, body);
}

/** An id, a name or a title: text that is kept, or quoted in a refusal. */
export const ShortText = z.string().max(4096);

/** Text that goes to the system as a path or an argument. */
export const PathText = ShortText.regex(/^[^\0]*$/, 'it holds a NUL character');

/** {@link GatewayCore.confine}, whose refusal names the field. */
export const confined = (
  { core, user }: AgUiExchange,
  field: string,
  path: string,
): Promise<string> =>
  core.confine(user, path).catch((error: ProblemError) => {
    throw inField(field, error);
  });

/** The name of one of the user's agents, by default the first. */
export function chooseAgent({ user }: AgUiExchange, field: string, name?: string | null): string {
  const agent = name ? user.agents.find((one) => one.name === name) : user.agents[0];
  if (agent) return agent.name;
  const names = user.agents.map((one) => one.name).join(', ');
  throw problem(
    'unknown-agent',
    `${field}: there is no agent${name ? ` named ${JSON.stringify(name)}` : ''}.`,
    names ? `Choose one of: ${names}.` : 'Add one to the gateway’s config.',
  );
}
