import { messageOf, ProblemError } from '../../transport/problem.js';

export const sessionNotFound = (id: string): ProblemError =>
  new ProblemError({
    code: 'session-not-found',
    message: `There is no conversation "${id}".`,
    remedy: 'Start a new one.',
  });

export const conversationInUse = (holder: string): ProblemError =>
  new ProblemError({
    code: 'conversation-in-use',
    message: `This conversation is in use by another gateway (${holder}) with the same storage.`,
    remedy: 'Go on with it there, or stop that gateway and open it again.',
  });

export const leaseLost = (): ProblemError =>
  new ProblemError({
    code: 'lease-lost',
    message: 'Another gateway took over this conversation while this one was not responding.',
    remedy: 'Go on with it there, or open it again once that gateway has let go of it.',
  });

export const journalTooNew = (id: string): ProblemError =>
  new ProblemError({
    code: 'journal-unreadable',
    message: `The conversation "${id}" was stored by a newer gateway.`,
    remedy: 'Update acp-elements.',
  });

/** Leaves a `ProblemError` as it is. An error's code stands for its message, which names paths. */
export function journalFailed(cause: unknown): ProblemError {
  if (cause instanceof ProblemError) return cause;
  const reason = (cause as NodeJS.ErrnoException).code ?? messageOf(cause);
  const problem = {
    code: 'journal-failed',
    message: `The gateway could not store the conversation (${reason}).`,
    remedy: 'Check the free space and the permissions of its "dataDir".',
  };
  return new ProblemError(problem, { cause });
}
