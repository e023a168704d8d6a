// What guests are told. They read it, so it names a config key only at the end.
import { ProblemError } from '../../transport/problem.js';
import { problem } from '../http/problems.js';
import { duration } from '../operator/problems.js';

const later = (code: string, message: string, retryAt: number): ProblemError =>
  new ProblemError({
    code,
    message,
    remedy: `Try again in ${duration(retryAt - Date.now())}.`,
    retryAt: new Date(retryAt).toISOString(),
  });

export const addressLimit = (retryAt: number): ProblemError =>
  later(
    'address-limit',
    'Too many new guests have come from your network in the last hour (guests.maxPerAddress).',
    retryAt,
  );

export const dailyLimit = (key: string, retryAt: number): ProblemError =>
  later(
    'daily-limit',
    `This site’s guests have reached their daily limit (guests.${key}).`,
    retryAt,
  );

export const guestExpired = (): ProblemError =>
  problem(
    'guest-expired',
    'Your time as a guest is up, and your files and conversations were deleted.',
    'Start again with a fresh workspace.',
  );

export const madeRoom = (): ProblemError =>
  problem(
    'idle',
    'Your agent was stopped to make room for another guest.',
    'Send a prompt to go on.',
  );

export const tooManyGuestConnections = (limit: number): ProblemError =>
  problem('too-many-connections', `A guest may hold ${limit} connections.`, 'Close another tab.');

export const guestStandby = (): ProblemError =>
  problem('guest-standby', 'A guest’s agent starts at the first prompt.', 'Connect again then.');

export const gatewayFull = (place?: number): ProblemError =>
  new ProblemError({
    code: 'gateway-full',
    message: `All agents are in use${place ? `, and you are number ${place} in line` : ''}.`,
    remedy: place
      ? 'Ask again within ten seconds to keep your place.'
      : 'Try again in a few minutes.',
    ...(place && { place }),
  });

export const templateNotCopied = (cause: string): ProblemError =>
  problem(
    'template-failed',
    `The gateway could not make a guest’s workspace (${cause}).`,
    'Check "guests.template", and the free space in "dataDir".',
  );
