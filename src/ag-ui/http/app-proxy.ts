// An App's requests to its server, which a frontend sends as runs of their own.
import { z } from 'zod';
import { messageOf } from '../../transport/problem.js';
import type { LiveSession } from '../threads/live-session.js';
import type { Thread } from '../threads/thread.js';
import { serverHashOf } from '../translate/calls.js';

export const ProxiedRequest = z.object({
  serverId: z.string().optional(),
  serverHash: z.string().optional(),
  method: z.string(),
  params: z.record(z.string(), z.unknown()).optional(),
});
type Proxied = z.infer<typeof ProxiedRequest>;

async function forward(
  { session, host }: LiveSession,
  server: string,
  { method, params = {} }: Proxied,
  signal: AbortSignal,
): Promise<unknown> {
  if (method === 'tools/call') {
    const name = String(params.name);
    const action = { source: 'app', server, name, input: params.arguments } as const;
    const allowed = await session.authorize(action, signal);
    if (!allowed) throw new Error(`Permission to call ${name} was denied.`);
  }
  return host.sidecar.appRequest(server, method, params, signal);
}

/** Resolves with the run's result. Renderers expect a failure there too, as `{ error }`. */
export async function answerApp(
  thread: Thread,
  servers: readonly string[],
  request: Proxied,
  signal: AbortSignal,
): Promise<unknown> {
  const { serverId, serverHash, method } = request;
  const server =
    servers.find((name) => name === serverId) ??
    servers.find((name) => serverHashOf(name) === serverHash);
  if (server === undefined) return { error: `Unknown server: ${serverId ?? serverHash}` };
  if (method === 'ping') return {};
  if (method === 'notifications/message') return { success: true };
  return thread
    .use(async (live) => {
      const result = await forward(live, server, request, signal);
      thread.memory?.exchanged({ request, result });
      return result;
    })
    .catch((error: unknown) => ({ error: messageOf(error) }));
}
