import type { IncomingMessage } from 'node:http';
import type { Metrics } from '../metrics/metrics.js';
import { sendJson } from './respond.js';
import type { RouteTable } from './router.js';
import { readOnly } from './site-routes.js';

export interface Status {
  readonly metrics: Metrics;
  /** Resolves with why the gateway should get no new clients, if there is a reason. */
  whyNotReady(): Promise<string | undefined>;
  /** Throws unless the request has the operator's token. */
  checkOperator(request: IncomingMessage): void;
  /** Whether the gateway is mounted with no `path`, and so leaves these two routes to its host. */
  isShadowed(request: IncomingMessage): boolean;
}

/** For load balancers and Prometheus, under any host name. */
export function statusRoutes({
  metrics,
  whyNotReady,
  checkOperator,
  isShadowed,
}: Status): RouteTable {
  return {
    '/ready': readOnly(async ({ request, response }) => {
      if (isShadowed(request)) return false;
      const reason = await whyNotReady();
      return sendJson(response, { status: reason ?? 'ready' }, reason ? 503 : 200);
    }),
    '/metrics': readOnly(async ({ request, response }) => {
      if (isShadowed(request)) return false;
      checkOperator(request);
      const text = await metrics.text();
      return void response
        .writeHead(200, { 'Content-Type': metrics.contentType, 'Cache-Control': 'no-store' })
        .end(text);
    }),
  };
}
