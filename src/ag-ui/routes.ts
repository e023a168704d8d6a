import { unescape } from 'node:querystring';
import type { GatewayCore, Routes } from '../gateway/core.js';
import { sendJson } from '../gateway/http/respond.js';
import { sendError, type Call, type RouteTable } from './http/call.js';
import { runRoutes } from './http/runs.js';
import { taskRunRoutes } from './http/task-runs.js';
import { taskRoutes } from './http/tasks.js';
import { problem } from './problems.js';
import { Threads } from './threads/threads.js';
import { fileRoutes } from './workspace/files.js';
import { gitRoutes } from './workspace/git.js';

const TASK_ID = /(?<=^\/v2\/tasks\/)[^/]+/;

/** The gateway's AG-UI endpoint, its task routes and, if the config turns them on, its workspace routes. */
export function createAgUiRoutes(core: GatewayCore): Routes {
  const threads = new Threads(core);
  const table: RouteTable = {
    ...runRoutes(threads),
    ...taskRoutes(threads),
    ...taskRunRoutes(threads),
    ...(core.workspace ? { ...fileRoutes, ...gitRoutes } : {}),
  };

  return {
    async handle(request, response, path) {
      const methods = table[path] ?? table[path.replace(TASK_ID, ':id')];
      if (!methods) return false;
      const user = await core.authorize(request, response);
      if (!user) return true;
      const { originalUrl = request.url } = request as { originalUrl?: string };
      const { pathname, searchParams } = new URL(`http://gateway${originalUrl}`);
      const call: Call = {
        core,
        user,
        request,
        response,
        query: Object.fromEntries(searchParams),
        id: unescape(TASK_ID.exec(path)?.[0] ?? ''),
        mount: pathname.slice(0, -path.length),
      };
      try {
        const handler = methods[request.method ?? ''];
        if (!handler) {
          const allowed = Object.keys(methods).join(', ');
          response.setHeader('Allow', allowed);
          const message = `This route does not take ${request.method}.`;
          throw problem('method-not-allowed', message, `Use ${allowed}.`);
        }
        const answer = await handler(call);
        if (answer) sendJson(response, answer);
      } catch (error) {
        sendError(call, error);
      }
      return true;
    },
    close: () => threads.close(),
  };
}
