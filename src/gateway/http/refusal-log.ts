import type { IncomingMessage } from 'node:http';
import type { Logger } from 'pino';
import { Quota } from '../quota.js';
import { publicProblem, statusOf } from './respond.js';

export const LOG_LINES_PER_MINUTE = 100;
const MAX_CAUSE_LENGTH = 1000;

export type RefusalLog = (
  what: 'request' | 'socket',
  request: IncomingMessage,
  error: unknown,
) => void;

/** Anyone can cause a refusal, so each code has a quota: a flood of one does not hide the others. */
export function createRefusalLog(log: Logger, count: (code: string) => void): RefusalLog {
  const quotas = new Map<string, Quota>();
  return (what, { socket }, error) => {
    const { code, message } = publicProblem(error);
    const status = statusOf(error);
    count(code);
    // A 426 answers a page's probe. The other statuses' messages can quote a user's content.
    if (status === 426 || (what === 'request' && [400, 404, 405, 409, 502].includes(status)))
      return;
    const quota = quotas.get(code) ?? new Quota(LOG_LINES_PER_MINUTE);
    quotas.set(code, quota);
    const from = socket.remoteAddress;
    if (!quota.take()) {
      if (quota.justExceeded) log.warn({ code }, 'more such refusals are not logged this minute');
    } else if (status === 500) log.error({ err: error, from }, `${what} failed`);
    else log.warn({ code, cause: message.slice(0, MAX_CAUSE_LENGTH), from }, `${what} refused`);
  };
}
