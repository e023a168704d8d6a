// One authorised request: its input, checked, and its refusal.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { z } from 'zod';
import type { GatewayCore, User } from '../../gateway/core.js';
import { messageOf, toProblem } from '../../transport/problem.js';
import { badField, problem } from '../problems.js';

export interface Call {
  readonly core: GatewayCore;
  readonly user: User;
  /** `body` is there when a host application's middleware has read it. */
  readonly request: IncomingMessage & { body?: unknown };
  readonly response: ServerResponse;
  readonly query: Readonly<Record<string, string>>;
  /** What stood for `:id` in the route. */
  readonly id: string;
  /** The gateway's prefix, for URLs in answers. */
  readonly mount: string;
}

/** Resolves with the JSON answer, or with nothing if it has answered itself. */
export type Handler = (call: Call) => Promise<object | void> | object | void;

/** By path, then by method. */
export type RouteTable = Record<string, Partial<Record<string, Handler>>>;

const STATUS: Record<string, number> = {
  'bad-request': 400,
  'no-folder': 400,
  'git-failed': 400,
  'outside-roots': 403,
  forbidden: 403,
  'not-found': 404,
  'unknown-agent': 404,
  'session-not-found': 404,
  'method-not-allowed': 405,
  'already-exists': 409,
  'run-in-progress': 409,
  'interrupt-not-open': 409,
  'other-agent': 409,
  'thread-unreadable': 409,
  'message-too-large': 413,
  'internal-error': 500,
  'too-many-processes': 503,
  'gateway-stopped': 503,
};
const AGENT_FAILED = 502;

export function sendError({ core, response }: Call, error: unknown): void {
  let found = toProblem(error, 'internal-error', 'See its log.');
  if (found.code === 'internal-error') {
    core.log.error({ err: error }, 'request failed');
    found = { ...found, message: 'The gateway could not handle the request.' };
  }
  if (response.headersSent) return void response.destroy();
  response.writeHead(STATUS[found.code] ?? AGENT_FAILED, { 'Content-Type': 'application/json' });
  // `detail` is where clients of the task routes look.
  response.end(JSON.stringify({ error: found, detail: `${found.message} ${found.remedy}` }));
}

/** Refuses with the name of the first field that does not fit. */
export function check<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const { data, error } = schema.safeParse(value);
  const [issue] = error?.issues ?? [];
  if (issue) throw badField(z.core.toDotPath(issue.path) || 'body', issue.message);
  return data as z.output<Schema>;
}

export const tooLarge = (field: string, limit: number): Error =>
  problem(
    'message-too-large',
    `${field}: it is over the limit of ${limit} bytes.`,
    'Ask for less, or raise limits.maxMessageBytes.',
  );

export async function readBody<Schema extends z.ZodType>(
  { request, core }: Call,
  schema: Schema,
): Promise<z.output<Schema>> {
  if (request.readableEnded) return check(schema, request.body);
  const limit = core.limits.maxMessageBytes;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    if ((size += chunk.length) > limit) break;
    chunks.push(chunk);
  }
  if (size > limit) {
    // A client that is still sending would not read the answer.
    request.resume();
    throw tooLarge('body', limit);
  }
  let value: unknown;
  try {
    value = JSON.parse(Buffer.concat(chunks).toString());
  } catch (error) {
    throw badField('body', `it is not JSON (${messageOf(error)})`);
  }
  return check(schema, value);
}

/** Text that goes to the system as a path or an argument. */
export const PathText = z
  .string()
  .refine((text) => !text.includes('\0'), 'it holds a NUL character');

/** {@link GatewayCore.confine}, whose refusal names the field. */
export function confined({ core, user }: Call, field: string, path: string): Promise<string> {
  return core.confine(user, path).catch((error: unknown) => {
    const { code, message, remedy } = toProblem(error, 'outside-roots', 'Choose another path.');
    throw problem(code, `${field}: ${message}`, remedy);
  });
}

/** The name of one of the user's agents, by default the first. */
export function chooseAgent({ user }: Call, field: string, name?: string | null): string {
  const agent = name ? user.agents.find((one) => one.name === name) : user.agents[0];
  if (agent) return agent.name;
  const names = user.agents.map((one) => one.name).join(', ');
  throw problem(
    'unknown-agent',
    `${field}: there is no agent${name ? ` named ${JSON.stringify(name)}` : ''}.`,
    names ? `Choose one of: ${names}.` : 'Add one to the gateway’s config.',
  );
}
