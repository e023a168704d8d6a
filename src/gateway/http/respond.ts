import { STATUS_CODES } from 'node:http';
import type { ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { toProblem } from '../../transport/problem.js';
import type { Problem } from '../../transport/problem.js';

const STATUS: Record<string, number> = {
  'bad-request': 400,
  'message-too-deep': 400,
  'no-folder': 400,
  'git-failed': 400,
  'bad-token': 401,
  'bad-user': 403,
  'origin-not-allowed': 403,
  'host-not-allowed': 403,
  'outside-roots': 403,
  forbidden: 403,
  'mode-not-allowed': 403,
  'prompt-refused': 403,
  'signed-out': 401,
  'not-found': 404,
  'unknown-agent': 404,
  'session-not-found': 404,
  'method-not-allowed': 405,
  'already-exists': 409,
  'run-in-progress': 409,
  'interrupt-not-open': 409,
  'other-agent': 409,
  'thread-unreadable': 409,
  'conversation-in-use': 409,
  'lease-lost': 409,
  'message-too-large': 413,
  'upgrade-required': 426,
  'too-many-connections': 429,
  'too-many-requests': 429,
  'process-limit': 429,
  'prompt-limit': 429,
  'storage-limit': 429,
  'address-limit': 429,
  'daily-limit': 429,
  'guest-expired': 401,
  'template-failed': 500,
  'gateway-full': 503,
  'internal-error': 500,
  'journal-failed': 500,
  'too-many-processes': 503,
  'thread-too-large': 503,
  'gateway-stopped': 503,
  'owner-unreachable': 503,
  'database-unavailable': 503,
  'database-failed': 500,
  'database-too-new': 500,
  'database-driver-missing': 500,
  'peer-refused': 403,
};
/** Every other problem is the agent's. */
const BAD_GATEWAY = 502;

const INTERNAL: Problem = {
  code: 'internal-error',
  message: 'The gateway could not handle the request.',
  remedy: 'See its log.',
};

const JSON_HEADERS = { 'Content-Type': 'application/json', 'Cache-Control': 'no-store' };

/** What a client may be told. An unexpected error's own message stays in the log. */
export function publicProblem(error: unknown): Problem {
  const problem = toProblem(error, INTERNAL.code, INTERNAL.remedy);
  return problem.code === INTERNAL.code ? INTERNAL : problem;
}

export function statusOf(error: unknown): number {
  const { code } = publicProblem(error);
  return (Object.hasOwn(STATUS, code) && STATUS[code]) || BAD_GATEWAY;
}

function refusal(error: unknown): { status: number; headers: object; body: string } {
  const [problem, status] = [publicProblem(error), statusOf(error)];
  const waitMs = Date.parse(problem.retryAt ?? '') - Date.now();
  const headers = {
    ...JSON_HEADERS,
    ...(status === 401 && { 'WWW-Authenticate': 'Bearer' }),
    ...(waitMs > 0 && { 'Retry-After': Math.ceil(waitMs / 1000) }),
  };
  // `detail` is where clients of the task routes look.
  const detail = `${problem.message} ${problem.remedy}`;
  return { status, headers, body: JSON.stringify({ error: problem, detail }) };
}

export function sendJson(response: ServerResponse, value: unknown, status = 200): void {
  const body = JSON.stringify(value);
  response.writeHead(status, JSON_HEADERS).end(body);
}

export function refuse(response: ServerResponse, error: unknown): void {
  const { status, headers, body } = refusal(error);
  if (response.headersSent) response.destroy();
  else response.writeHead(status, { ...headers }).end(body);
}

/** Answers on a socket that has no response object, and closes it without waiting for its client. */
export function refuseSocket(socket: Duplex, error: unknown): void {
  const { status, headers, body } = refusal(error);
  const all = { ...headers, Connection: 'close', 'Content-Length': Buffer.byteLength(body) };
  const lines = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`);
  const text = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${lines.join('')}\r\n${body}`;
  socket.end(text, () => socket.destroy());
}

/** Aborts once the response has ended or its client has gone. */
export function closeSignal(response: ServerResponse): AbortSignal {
  const { socket } = response.req;
  if (response.destroyed || socket.destroyed) return AbortSignal.abort();
  const controller = new AbortController();
  const abort = (): void => {
    socket.off('close', abort);
    controller.abort();
  };
  response.once('close', abort);
  // A pipelined response that still waits for its turn gets no `close` of its own.
  if (!response.socket) socket.setMaxListeners(0).once('close', abort);
  return controller.signal;
}
