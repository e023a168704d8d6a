import { ProblemError } from '../transport/problem.js';

export const problem = (code: string, message: string, remedy: string): ProblemError =>
  new ProblemError({ code, message, remedy });

export const badField = (
  field: string,
  fault: string,
  remedy = 'Correct the request.',
): ProblemError => problem('bad-request', `${field}: ${fault}.`, remedy);
