import { ProblemError } from '../../transport/problem.js';

export const noSnapshot = (reason: string, remedy: string): ProblemError =>
  new ProblemError({
    code: 'no-snapshot',
    message: `Changes cannot be reverted, because ${reason}.`,
    remedy,
  });

export const notReverted = (reason: string, remedy: string): ProblemError =>
  new ProblemError({
    code: 'not-reverted',
    message: `Nothing was reverted, because ${reason}.`,
    remedy,
  });
