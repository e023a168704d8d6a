import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Cluster } from '../cluster/cluster.js';
import type { GatewaySettings } from '../config/settings.js';
import type { UserExchange } from '../core.js';
import type { Drain } from '../drain.js';
import type { Guests } from '../guests/guests.js';
import type { AccessChecks } from '../operator/access-checks.js';
import { nextSlice } from '../time-slices.js';
import type { Authenticator } from './authenticator.js';
import type { ConnectionLimit } from './connection-limit.js';
import { responseAccess } from './open-access.js';
import { notFound } from './problems.js';
import type { RefusalLog } from './refusal-log.js';
import { closeSignal, refuse, sendJson } from './respond.js';
import { findRoute, locate } from './router.js';
import type { Handler, RouteTable } from './router.js';
import { siteRoutes } from './site-routes.js';

const GUEST_HEADER = 'Acp-Guest-Token';

/** What requests and upgrades share. */
export interface Edge {
  readonly settings: GatewaySettings;
  readonly authenticator: Authenticator;
  readonly guests: Guests | undefined;
  readonly access: AccessChecks;
  readonly limit: ConnectionLimit;
  readonly logRefusal: RefusalLog;
  readonly drain: Drain;
  /** Present if the config has a `database`. */
  readonly cluster?: Cluster;
  /** Aborts when the gateway closes. */
  readonly signal: AbortSignal;
}

export type Middleware = (
  request: IncomingMessage,
  response: ServerResponse,
  next?: () => void,
) => void;

/** Serves `userRoutes` to those who pass the Origin, Host and token checks, and the rest to anyone. */
export function createMiddleware(
  edge: Edge,
  userRoutes: RouteTable<UserExchange>,
  openRoutes: RouteTable,
): Middleware {
  const { settings, authenticator, limit, logRefusal, signal } = edge;

  const forUsers =
    (handler: Handler<UserExchange>): Handler =>
    async (exchange) => {
      const { request, response } = exchange;
      if (authenticator.cors(request, response)) return undefined;
      signal.throwIfAborted();
      const user = await authenticator.admit(request);
      // A request to a socket's path only asks why the socket failed.
      const token = /^\/acp(\/|$)/.test(exchange.path) ? undefined : await edge.guests?.enter(user);
      if (token) {
        response.setHeader(GUEST_HEADER, token);
        response.setHeader('Access-Control-Expose-Headers', GUEST_HEADER);
      }
      const closed = closeSignal(response);
      if (closed.aborted) return undefined;
      closed.addEventListener('abort', limit.use(request.socket, user));
      closed.addEventListener('abort', edge.access.watch(responseAccess(request, response, user)));
      edge.drain.waitFor(closed);
      // Only now, since a connection that is not yet in use may be closed to make room.
      await nextSlice();
      if (closed.aborted) return undefined;
      return handler({ ...exchange, user, signal: closed });
    };
  const table: RouteTable = {
    ...Object.fromEntries(Object.entries(userRoutes).map(([path, one]) => [path, forUsers(one)])),
    ...openRoutes,
    ...siteRoutes(settings, authenticator),
  };

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<boolean> {
    const place = locate(request, settings.path);
    const found = place && findRoute(table, place.path);
    if (!found) return false;
    const answer = await found.route({ request, response, ...place, id: found.id });
    if (answer) sendJson(response, answer);
    return answer !== false;
  }

  return (request, response, next) => {
    serve(request, response).then(
      (served) => served || (next ? next() : refuse(response, notFound())),
      (error: unknown) => {
        logRefusal('request', request, error);
        refuse(response, error);
      },
    );
  };
}
