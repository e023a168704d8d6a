import type { GatewayCore, Routes } from '../gateway/core.js';
import { byMethod } from '../gateway/http/router.js';
import type { RouteTable } from './http/call.js';
import { onThreadsGateway } from './http/forward.js';
import { runRoutes } from './http/runs.js';
import { taskRunRoutes } from './http/task-runs.js';
import { taskRoutes } from './http/tasks.js';
import { KeptRuns } from './threads/kept-runs.js';
import { Threads } from './threads/threads.js';
import { workspaceRoutes } from './workspace/routes.js';

/** The gateway's AG-UI endpoint, its task routes and, if the config turns them on, its workspace routes. */
export function createAgUiRoutes(core: GatewayCore): Routes {
  const threads = new Threads(core);
  const runs = new KeptRuns(core.limits);
  const all: RouteTable = {
    ...runRoutes(threads, runs),
    ...taskRoutes(threads),
    ...taskRunRoutes(threads, runs),
    ...(core.workspace ? workspaceRoutes(core.limits) : {}),
  };
  const table: Routes['table'] = {};
  for (const [path, methods] of Object.entries(all)) {
    const handler = onThreadsGateway(threads, runs, byMethod(methods));
    table[path] = (exchange) => handler({ ...exchange, core });
  }
  return { table, close: () => threads.close() };
}
