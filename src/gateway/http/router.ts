import type { IncomingMessage, ServerResponse } from 'node:http';
import { unescape } from 'node:querystring';
import { methodNotTaken } from './problems.js';

/** One HTTP request that has matched a route. */
export interface HttpExchange {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  /** Below the gateway's `path`, without the query. */
  readonly path: string;
  readonly query: Readonly<Record<string, string>>;
  /** What stood for `:id` in the route. */
  readonly id: string;
}

/** An object to send as JSON, nothing if the handler has answered, or false to pass the request on. */
type Answer = object | void | false;

export type Handler<Input = HttpExchange> = (input: Input) => Answer | Promise<Answer>;

/** By path. `:id` stands for one segment and a final `*` for any rest. The first match wins. */
export type RouteTable<Input = HttpExchange> = Record<string, Handler<Input>>;

export function findRoute<Route>(
  table: Readonly<Record<string, Route>>,
  path: string,
): { route: Route; id: string } | undefined {
  const given = path.split('/');
  for (const [pattern, route] of Object.entries(table)) {
    const wanted = pattern.split('/');
    const fits = (segment: string, index: number): boolean =>
      segment === ':id' ? Boolean(given[index]) : segment === '*' || segment === given[index];
    if (given.length < wanted.length || !wanted.every(fits)) continue;
    if (given.length > wanted.length && wanted.at(-1) !== '*') continue;
    return { route, id: unescape(given[wanted.indexOf(':id')] ?? '') };
  }
  return undefined;
}

/** Chooses a handler by the request's method, and refuses other methods with 405. */
export function byMethod<Input extends Pick<HttpExchange, 'request' | 'response'>>(
  handlers: Record<string, Handler<Input>>,
): Handler<Input> {
  return (input) => {
    const { method = '' } = input.request;
    const handler = handlers[method];
    if (handler) return handler(input);
    const allowed = Object.keys(handlers).join(', ');
    input.response.setHeader('Allow', allowed);
    throw methodNotTaken(method, allowed);
  };
}

/** The path below `mount` and the query, or undefined for a request outside `mount`. */
export function locate(
  request: IncomingMessage & { originalUrl?: string },
  mount: string,
): Pick<HttpExchange, 'path' | 'query'> | undefined {
  // Express and Connect cut their own prefix from `url`.
  const url = URL.parse(`http://gateway${request.originalUrl ?? request.url}`);
  if (!url || !`${url.pathname}/`.startsWith(`${mount}/`)) return undefined;
  return { path: url.pathname.slice(mount.length), query: Object.fromEntries(url.searchParams) };
}
