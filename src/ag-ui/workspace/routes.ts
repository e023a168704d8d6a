import type { Limits } from '../../gateway/config/types.js';
import { problem } from '../../gateway/http/problems.js';
import { UserQueues } from '../../gateway/work-queues.js';
import type { Handler, RouteTable } from '../http/call.js';
import { fileRoutes } from './files.js';
import { gitRoutes } from './git.js';

/** The file and git routes, behind a queue for each user. */
export function workspaceRoutes({ maxWorkspaceRequests }: Limits): RouteTable {
  const queues = new UserQueues();

  const queued =
    (handler: Handler): Handler =>
    async (call) => {
      if (queues.sizeOf(call.user.id) >= maxWorkspaceRequests) {
        throw problem(
          'too-many-requests',
          `You are at the limit of ${maxWorkspaceRequests} file and git requests at one time (limits.maxWorkspaceRequests).`,
          'Wait for some to end, or raise the limit.',
        );
      }
      return queues.add(call.user.id, () => (call.signal.aborted ? undefined : handler(call)));
    };

  const table: RouteTable = {};
  for (const [path, methods] of Object.entries({ ...fileRoutes, ...gitRoutes })) {
    table[path] = Object.fromEntries(
      Object.entries(methods).map(([method, handler]) => [method, queued(handler)]),
    );
  }
  return table;
}
