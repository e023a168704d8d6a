// The failures of the sandbox.
import { ProblemError } from '../../transport/problem.js';
import { problem } from '../http/problems.js';

export const mebibytes = (bytes: number): string => `${Math.round(bytes / 2 ** 20)} MiB`;

export const sandboxUnavailable = (cause: string, remedy: string): ProblemError =>
  problem('sandbox-unavailable', `The sandbox cannot work here: ${cause}.`, remedy);

export const sandboxLimit = (limit: string, key: string): ProblemError =>
  problem(
    'sandbox-limit',
    `The agent was stopped because it and its commands used more than ${limit} (${key}).`,
    'Ask for something smaller, or raise the limit.',
  );

export const workspaceFull = (limit: number): ProblemError =>
  problem(
    'storage-limit',
    `Your files have reached the limit of ${mebibytes(limit)} (guests.maxDiskBytes).`,
    'Delete some, then try again.',
  );

export const endpointFailed = (name: string, cause: string): ProblemError =>
  problem(
    'endpoint-failed',
    `The gateway could not reach the endpoint ${name}: ${cause}.`,
    'Try again, and check its "url" in sandbox.endpoints.',
  );

export const outsideEndpoint = (name: string): ProblemError =>
  problem(
    'forbidden',
    `The endpoint ${name} does not take this method or path.`,
    `Use a path below the URL in the variable ${name}.`,
  );

/** The same problem, with the likeliest cause of an agent that fails only in the sandbox. */
export const withSandboxHint = ({ problem: cause }: ProblemError): ProblemError =>
  new ProblemError({
    ...cause,
    remedy: `${cause.remedy} In the sandbox it has only the files in "sandbox.read", and no variables but those of its "env".`,
  });
