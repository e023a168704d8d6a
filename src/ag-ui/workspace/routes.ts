import pLimit, { type LimitFunction } from 'p-limit';
import type { Limits } from '../../gateway/config/types.js';
import { problem } from '../../gateway/http/problems.js';
import type { Handler, RouteTable } from '../http/call.js';
import { fileRoutes } from './files.js';
import { gitRoutes } from './git.js';

/** How many requests run at once. Each has at most one git process, or one file in memory. */
const RUNNING_PER_USER = 2;

/** The file and git routes, behind a queue for each user. */
export function workspaceRoutes({ maxWorkspaceRequests }: Limits): RouteTable {
  const queues = new Map<string, { run: LimitFunction; size: number }>();

  const queued =
    (handler: Handler): Handler =>
    async (call) => {
      const queue = queues.get(call.user.id) ?? { run: pLimit(RUNNING_PER_USER), size: 0 };
      if (queue.size >= maxWorkspaceRequests) {
        throw problem(
          'too-many-requests',
          `You are at the limit of ${maxWorkspaceRequests} file and git requests at one time (limits.maxWorkspaceRequests).`,
          'Wait for some to end, or raise the limit.',
        );
      }
      queues.set(call.user.id, queue);
      queue.size++;
      try {
        return await queue.run(() => (call.signal.aborted ? undefined : handler(call)));
      } finally {
        if (--queue.size === 0) queues.delete(call.user.id);
      }
    };

  const table: RouteTable = {};
  for (const [path, methods] of Object.entries({ ...fileRoutes, ...gitRoutes })) {
    table[path] = Object.fromEntries(
      Object.entries(methods).map(([method, handler]) => [method, queued(handler)]),
    );
  }
  return table;
}
