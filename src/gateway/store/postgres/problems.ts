import { messageOf, ProblemError } from '../../../transport/problem.js';

/** Node reports a refusal by each of a host's addresses as one error with no message. */
const reasonOf = (cause: unknown): string =>
  (cause as NodeJS.ErrnoException).syscall || !messageOf(cause)
    ? String((cause as NodeJS.ErrnoException).code)
    : messageOf(cause);

export const driverMissing = (cause: unknown): ProblemError =>
  new ProblemError(
    {
      code: 'database-driver-missing',
      message: 'The config names a "database", and the package "pg" could not be loaded.',
      remedy: 'Install it beside acp-elements: npm install pg',
    },
    { cause },
  );

export const databaseUnavailable = (cause: unknown): ProblemError =>
  new ProblemError(
    {
      code: 'database-unavailable',
      message: `The gateway cannot reach its database (${reasonOf(cause)}).`,
      remedy: 'Try again once PostgreSQL is up at the address in "database".',
    },
    { cause },
  );

export const databaseFailed = (cause: unknown): ProblemError =>
  new ProblemError(
    {
      code: 'database-failed',
      message: `The gateway’s database refused a request (${reasonOf(cause)}).`,
      remedy: 'Check the URL in "database", the rights of its role, and the server’s free space.',
    },
    { cause },
  );

export const schemaTooNew = (needed: number, known: number): ProblemError =>
  new ProblemError({
    code: 'database-too-new',
    message: `The database needs a gateway with schema version ${needed}, and this one has ${known}.`,
    remedy: 'Update acp-elements.',
  });
