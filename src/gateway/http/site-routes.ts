import type { GatewaySettings } from '../config/settings.js';
import type { Authenticator } from './authenticator.js';
import { serveBrowserBuild, serveFiles } from './files.js';
import { READY_PAGE, READY_PAGE_HEADERS } from './ready-page.js';
import type { Handler, RouteTable } from './router.js';

const BUILD_PATH = '/acp-elements';

/** Other methods are left to the host application. */
export const readOnly =
  (handler: Handler): Handler =>
  (exchange) =>
    ['GET', 'HEAD'].includes(exchange.request.method ?? '') && handler(exchange);

/** The routes that need no token. The last matches every path. */
export function siteRoutes(settings: GatewaySettings, authenticator: Authenticator): RouteTable {
  const serveBuild = serveBrowserBuild();
  const serveStatic = settings.static === undefined ? undefined : serveFiles(settings.static);

  return {
    '/health': readOnly(() => ({ status: 'ok' })),
    [`${BUILD_PATH}/*`]: readOnly(({ request, response, path }) =>
      serveBuild(request, response, path.slice(BUILD_PATH.length)) ? undefined : false,
    ),
    '': readOnly(({ request, response, query }) => {
      authenticator.checkHost(request);
      // The page's URLs are relative to its folder.
      const search = String(new URLSearchParams(query));
      response.writeHead(308, { Location: `${settings.path}/${search && `?${search}`}` }).end();
    }),
    '/*': readOnly(({ request, response, path }) => {
      if (!serveStatic && path !== '/') return false;
      authenticator.checkHost(request);
      if (serveStatic?.(request, response, path)) return undefined;
      return path === '/' && void response.writeHead(200, READY_PAGE_HEADERS).end(READY_PAGE);
    }),
  };
}
