/** A failure in words that a person can act on. */
export interface Problem {
  /** Stable kebab-case name, such as `bad-token` or `agent-exited`. */
  readonly code: string;
  /** The cause, as one sentence. */
  readonly message: string;
  /** What to do about it. */
  readonly remedy: string;
  /** Raw evidence, such as the end of a process's stderr. */
  readonly detail?: string;
  /** When a limit lets the same request through, in ISO 8601. */
  readonly retryAt?: string;
  /** With `gateway-full`: the guest's place in line, from 1. */
  readonly place?: number;
}

/** The error that carries a {@link Problem}. Its message holds the cause and the remedy. */
export class ProblemError extends Error {
  override readonly name: string = 'ProblemError';
  readonly problem: Problem;

  constructor(problem: Problem, options?: ErrorOptions) {
    super(`${problem.message} ${problem.remedy}`, options);
    this.problem = problem;
  }
}

export function messageOf(error: unknown): string {
  if (error instanceof Error) return error.message;
  try {
    return String(error);
  } catch {
    // JSON from outside may have a `toString` that is no function.
    return 'Unknown error';
  }
}

/** The problem that an error carries, itself or in its JSON-RPC `data`; else one made from its message. */
export function toProblem(error: unknown, code: string, remedy: string): Problem {
  const carrier = error as { problem?: Problem; data?: { problem?: Problem } } | undefined;
  const carried = carrier?.problem ?? carrier?.data?.problem;
  return typeof carried?.message === 'string'
    ? carried
    : { code, message: messageOf(error), remedy };
}
