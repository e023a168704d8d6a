import { STATUS_CODES } from 'node:http';
import type { ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { ProblemError } from '../../transport/problem.js';
import type { Problem } from '../../transport/problem.js';

const STATUS: Record<string, number> = {
  'bad-request': 400,
  'bad-token': 401,
  'origin-not-allowed': 403,
  'host-not-allowed': 403,
  'unknown-agent': 404,
  'not-found': 404,
  'upgrade-required': 426,
  'gateway-stopped': 503,
};

const INTERNAL: Problem = {
  code: 'internal-error',
  message: 'The gateway could not handle the request.',
  remedy: 'See its log.',
};

const JSON_HEADERS = { 'Content-Type': 'application/json', 'Cache-Control': 'no-store' };

function refusal(error: unknown): { status: number; headers: object; body: string } {
  const problem = error instanceof ProblemError ? error.problem : INTERNAL;
  const status = STATUS[problem.code] ?? 500;
  const headers = { ...JSON_HEADERS, ...(status === 401 ? { 'WWW-Authenticate': 'Bearer' } : {}) };
  return { status, headers, body: JSON.stringify({ error: problem }) };
}

export function sendJson(response: ServerResponse, value: unknown): void {
  response.writeHead(200, JSON_HEADERS).end(JSON.stringify(value));
}

export function refuse(response: ServerResponse, error: unknown): void {
  const { status, headers, body } = refusal(error);
  if (response.headersSent) response.destroy();
  else response.writeHead(status, { ...headers }).end(body);
}

export function refuseUpgrade(socket: Duplex, error: unknown): void {
  const { status, headers, body } = refusal(error);
  const all = { ...headers, Connection: 'close', 'Content-Length': Buffer.byteLength(body) };
  const lines = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`);
  const text = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${lines.join('')}\r\n${body}`;
  socket.end(text, () => socket.destroy());
}
