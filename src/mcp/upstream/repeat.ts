// Lets a page's own tool call, an App's or the launcher's, outlive a cut of the relay's socket.
import { Backoff } from '../../transport/backoff.js';
import { randomId } from '../../transport/id.js';
import { ProblemError } from '../../transport/problem.js';
import { callIdOf } from '../../transport/saved.js';
import { asJson, delay, withMeta, type Json } from '../protocol.js';
import type { McpClient, RequestOptions } from './mcp-client.js';
import { failure } from './problems.js';
import { RELAY_CAPABILITY } from './questions.js';

/** In the `_meta` of a `tools/call` to the relay, with a {@link Repeat}. */
export const REPEAT_KEY = 'acp-elements/repeat';
/** How long a page tries again, and how long the relay keeps a call for it. */
export const REPEAT_MS = 120_000;

interface Repeat {
  /** The relay runs each id once, and gives a repeat the first one's result. */
  id: string;
  /** The call may have run in a relay that has since restarted, so it must not be started again. */
  joinOnly?: boolean;
}

export type CallOptions = RequestOptions & { repeat?: Repeat };

export const resultLost = (): ProblemError =>
  failure(
    'outcome-lost',
    'The gateway no longer has the result of a call that was made before the connection dropped.',
    'Check its effects before you run it again.',
  );

/** Changes when the relay forgets its calls. Undefined for a server, or the relay of version 0.1. */
const epochOf = ({ info }: McpClient): unknown =>
  asJson(info.capabilities.experimental?.[RELAY_CAPABILITY]).epoch;

const isCut = (error: unknown): boolean =>
  error instanceof ProblemError && error.problem.code === 'relay-unreachable';

/** Calls a tool on `first`. After a cut, asks the relay for the same call on a new connection. */
export async function callTool(
  first: McpClient,
  connect: () => Promise<McpClient>,
  params: Json,
  { repeat = { id: randomId() }, ...options }: CallOptions,
): Promise<Json> {
  const epoch = epochOf(first);
  if (epoch === undefined && repeat.joinOnly) throw resultLost();
  // The gateway finishes an agent's call by itself.
  if (epoch === undefined || callIdOf(params)) return first.request('tools/call', params, options);
  const backoff = new Backoff(100, 5000);
  let deadline = Infinity;
  for (let connection: McpClient | undefined = first; ; connection = undefined) {
    try {
      connection ??= await connect();
      deadline = Infinity;
      if (epochOf(connection) === undefined) throw resultLost();
      const joinOnly = repeat.joinOnly || epochOf(connection) !== epoch;
      const tagged = withMeta(params, { [REPEAT_KEY]: { id: repeat.id, joinOnly } });
      return await connection.request('tools/call', tagged, options);
    } catch (error) {
      deadline = Math.min(deadline, Date.now() + REPEAT_MS);
      if (!isCut(error) || Date.now() > deadline) throw error;
    }
    await delay(backoff.next(), options.signal);
  }
}
