// Reading and validating what a request carries.
import type { IncomingMessage } from 'node:http';
import type { z } from 'zod';
import { jsonProblem, parseJson } from '../../transport/json.js';
import { messageOf, ProblemError } from '../../transport/problem.js';
import { validate } from '../validate.js';
import { badField, fieldTooLarge, inField } from './problems.js';

/** Rejects with `message-too-large`, `message-too-deep` or, if it is not JSON, `bad-request`. */
export async function readJson(
  request: IncomingMessage & { body?: unknown },
  maxBytes: number,
): Promise<unknown> {
  if (request.readableEnded) {
    // The host application's body parser came first.
    const problem = jsonProblem(request.body);
    if (problem) throw inField('body', problem);
    return request.body;
  }
  const text = await readText(request, maxBytes);
  try {
    return parseJson(text);
  } catch (error) {
    if (error instanceof ProblemError) throw inField('body', error);
    throw badField('body', `it is not JSON (${messageOf(error)})`);
  }
}

async function readText(request: IncomingMessage, maxBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  let fits = !(Number(request.headers['content-length']) > maxBytes);
  try {
    for await (const chunk of fits ? request.iterator({ destroyOnReturn: false }) : []) {
      if (!(fits = (size += chunk.length) <= maxBytes)) break;
      chunks.push(chunk);
    }
  } catch {
    throw badField('body', 'the connection closed before its end');
  }
  if (fits) return new TextDecoder().decode(Buffer.concat(chunks));
  // A client that is still sending would not read the answer.
  request.resume();
  throw fieldTooLarge('body', maxBytes);
}

/** Throws `bad-request`, with the name of the first field that does not fit. */
export function check<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  return validate(schema, value, (field, fault) => badField(field || 'body', fault));
}
