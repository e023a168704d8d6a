// The refusals of the HTTP routes.
import { ProblemError } from '../../transport/problem.js';

export const problem = (code: string, message: string, remedy: string): ProblemError =>
  new ProblemError({ code, message, remedy });

export const badField = (
  field: string,
  fault: string,
  remedy = 'Correct the request.',
): ProblemError => problem('bad-request', `${field}: ${fault}.`, remedy);

/** The same problem, with the field that caused it in front. */
export const inField = (field: string, { problem: cause }: ProblemError): ProblemError =>
  new ProblemError({ ...cause, message: `${field}: ${cause.message}` });

export const fieldTooLarge = (field: string, limit: number): ProblemError =>
  problem(
    'message-too-large',
    `${field}: it is over the limit of ${limit} bytes.`,
    'Ask for less, or raise limits.maxMessageBytes.',
  );

export const notFound = (): ProblemError =>
  problem('not-found', 'There is no such route.', 'Check the URL.');

export const methodNotTaken = (method: string, allowed: string): ProblemError =>
  problem('method-not-allowed', `This route does not take ${method}.`, `Use ${allowed}.`);

export const upgradeRequired = (): ProblemError =>
  problem(
    'upgrade-required',
    'This route takes only WebSockets.',
    'If a proxy is in between, have it pass the Upgrade and Connection headers.',
  );

export const tooManyConnections = (limit: number, oneUser = false): ProblemError =>
  problem(
    'too-many-connections',
    oneUser
      ? `One user may hold half of the gateway's ${limit} connections (limits.maxConnections).`
      : `The gateway is at its limit of ${limit} connections (limits.maxConnections).`,
    'Close some of them, or raise the limit.',
  );
