import type { IncomingMessage, ServerResponse } from 'node:http';
import { ProblemError } from '../../transport/problem.js';
import type { Settings } from '../config/settings.js';
import type { GatewayCore, Routes } from '../core.js';
import { locate, toAddress } from './address.js';
import type { Door } from './door.js';
import { serveBrowserBuild, serveFiles } from './files.js';
import { READY_PAGE, READY_PAGE_HEADERS } from './ready-page.js';
import { sendJson } from './respond.js';
import { ACP_PATH, SOCKET_PATHS } from './sockets.js';

const BUILD_PATH = '/acp-elements';

const upgradeRequired = (): ProblemError =>
  new ProblemError({
    code: 'upgrade-required',
    message: 'This route takes only WebSockets.',
    remedy: 'If a proxy is in between, have it pass the Upgrade and Connection headers.',
  });

export const notFound = (): ProblemError =>
  new ProblemError({
    code: 'not-found',
    message: 'There is no such route.',
    remedy: 'Check the URL.',
  });

/** Resolves with false for a request that is not the gateway's, and rejects to refuse one. */
export type Router = (request: IncomingMessage, response: ServerResponse) => Promise<boolean>;

export function createRouter(
  settings: Settings,
  door: Door,
  core: GatewayCore,
  plugins: readonly Routes[],
): Router {
  const serveBuild = serveBrowserBuild();
  const serveStatic = settings.static === undefined ? undefined : serveFiles(settings.static);

  return async (request, response) => {
    const place = locate(request, settings.path);
    if (!place) return false;
    const { path, query } = place;

    if (SOCKET_PATHS.includes(path)) {
      // A page cannot read why its upgrade was refused, so it asks again here.
      const user = await core.authorize(request, response);
      if (!user) return true;
      toAddress(user, query.get('agent'), query.get('connection'), path !== ACP_PATH);
      throw upgradeRequired();
    }
    for (const routes of plugins) if (await routes.handle(request, response, path)) return true;
    if (request.method !== 'GET' && request.method !== 'HEAD') return false;

    if (path === '/health') {
      sendJson(response, { status: 'ok' });
      return true;
    }
    if (path.startsWith(`${BUILD_PATH}/`)) {
      return serveBuild(request, response, path.slice(BUILD_PATH.length));
    }
    if (!serveStatic && path.length > 1) return false;
    door.checkHost(request);
    if (path === '') {
      // The page's URLs are relative to its folder.
      response.writeHead(308, {
        Location: `${settings.path}/${query.size > 0 ? `?${query}` : ''}`,
      });
      response.end();
      return true;
    }
    if (serveStatic?.(request, response, path)) return true;
    if (path === '/') response.writeHead(200, READY_PAGE_HEADERS).end(READY_PAGE);
    return path === '/';
  };
}
