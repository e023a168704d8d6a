// With several gateways, a thread's requests go to the one that has it in memory.
import { randomUUID } from 'node:crypto';
import { readJson } from '../../gateway/http/body.js';
import type { KeptRuns } from '../threads/kept-runs.js';
import type { Threads } from '../threads/threads.js';
import type { AgUiExchange, Handler } from './call.js';

/** The id of the thread that a request is about. A new task gets its id here. */
async function threadOf({ request, path, id, core }: AgUiExchange): Promise<unknown> {
  if (id) return id;
  if (request.method !== 'POST') return undefined;
  if (path === '/v2/tasks') return randomUUID();
  if (path !== '/ag-ui') return undefined;
  // Left where a body parser would put it, for whoever reads it next.
  const body = await readJson(request, core.limits.maxMessageBytes);
  return Object(Object.assign(request, { body }).body).threadId;
}

export const onThreadsGateway =
  (threads: Threads, runs: KeptRuns, handler: Handler): Handler =>
  async (call) => {
    const { user, core } = call;
    const id = await threadOf(call);
    if (typeof id !== 'string') return handler(call);
    const forwarded = await core.forward(call, {
      user,
      name: ['thread', id],
      started: () => threads.peek(user, id)?.hasProcess === true,
      running: () => threads.peek(user, id)?.running === true,
      readable: () => threads.peek(user, id) !== undefined || runs.hasAny(user.id, id),
      end: () => void threads.peek(user, id)?.close(),
    });
    return forwarded ? undefined : handler({ ...call, id });
  };
