// The bounds on what goes on while no page is there.
import { ProblemError } from '../../transport/problem.js';
import type { Limits } from '../config/types.js';

const PAGE_WAIT_MS = 30_000;

/** How long a request that only a page can answer waits for one. The turn must have time to go on. */
export const pageWaitMs = ({ unattendedMs }: Limits): number =>
  Math.min(PAGE_WAIT_MS, unattendedMs / 2);

export const pageAway = (waitedMs: number): ProblemError =>
  new ProblemError({
    code: 'page-away',
    message: `This runs in the user’s browser page, and no page had the conversation open for ${waitedMs / 1000} s, so it was not run.`,
    remedy: 'Go on without it, or ask the user to open the conversation and then try again.',
  });

export const unattendedTooLong = (): ProblemError =>
  new ProblemError({
    code: 'abandoned',
    message: 'The turn was stopped because no page had it open for too long (limits.unattendedMs).',
    remedy: 'Send a prompt to go on.',
  });
