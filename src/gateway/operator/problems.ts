// What a user is told when the operator's limits, policy or hooks stop them.
import { ProblemError } from '../../transport/problem.js';
import { problem } from '../http/problems.js';

const count = (amount: number, unit: string): string =>
  `${amount} ${unit}${amount === 1 ? '' : 's'}`;

export function duration(ms: number): string {
  const seconds = Math.max(1, Math.ceil(ms / 1000));
  if (seconds < 120) return count(seconds, 'second');
  const minutes = Math.ceil(seconds / 60);
  return minutes < 120 ? count(minutes, 'minute') : count(Math.ceil(minutes / 60), 'hour');
}

function size(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log10(bytes) / 3));
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${['bytes', 'kB', 'MB', 'GB'][power]}`;
}

export const promptLimit = (limit: number, retryAt: number): ProblemError =>
  new ProblemError({
    code: 'prompt-limit',
    message: `You have reached your limit of ${count(limit, 'prompt')} an hour (limits.promptsPerHour).`,
    remedy: `Try again in ${duration(retryAt - Date.now())}.`,
    retryAt: new Date(retryAt).toISOString(),
  });

export const processLimit = (limit: number): ProblemError =>
  problem(
    'process-limit',
    `You have reached your limit of ${count(limit, 'agent')} at a time (limits.maxProcessesPerUser).`,
    'Try again once you have closed another tab that uses one, and its turn has ended.',
  );

export const storageLimit = (limit: number): ProblemError =>
  problem(
    'storage-limit',
    `Your conversations have reached your storage limit of ${size(limit)} (limits.maxBytesPerUser).`,
    'Delete a conversation, then try again.',
  );

export const turnTooLong = (ms: number): ProblemError =>
  problem(
    'turn-too-long',
    `The turn was stopped at its time limit of ${duration(ms)} (limits.maxTurnMs).`,
    'You can try again now: ask the agent to go on, or ask for less at once.',
  );

export const promptRefused = (reason: string): ProblemError =>
  problem(
    'prompt-refused',
    reason.trim().replace(/(?<=[\p{L}\p{N}])$/u, '.') || 'This site refused the prompt.',
    'The prompt did not reach the agent.',
  );

export const hookTimedOut = (ms: number): ProblemError =>
  problem(
    'prompt-refused',
    `This site did not check the prompt within ${duration(ms)} (limits.startMs).`,
    'Send it again.',
  );

export const modeNotAllowed = (mode: string): ProblemError =>
  problem(
    'mode-not-allowed',
    `In the mode "${mode}" the agent acts without asking, which the gateway's policy does not allow.`,
    'Choose another mode.',
  );

export const vendorMethodNotAllowed = (method: string): ProblemError =>
  problem(
    'method-not-allowed',
    `The gateway does not pass on ${method.slice(0, 100)}, which could get round its policy, limits or hooks.`,
    'Do without it, or add "meta" to its "allowFromClients".',
  );

export const deniedByPolicy = (name: string, server: string): ProblemError =>
  problem(
    'denied-by-policy',
    `The gateway's policy does not allow "${name.slice(0, 200)}" of the MCP server "${server}".`,
    'Do without it, or ask the operator of this site.',
  );

export const signedOut = (): ProblemError =>
  problem('signed-out', 'You were signed out.', 'Sign in again to go on.');
