import type { PromptResponse } from '@agentclientprotocol/sdk';
import { describeError } from '../../transport/error-cause.js';
import { AUTH_REQUIRED, RpcError, toErrorObject } from '../../transport/json-rpc.js';
import { ProblemError } from '../../transport/problem.js';
import type { Problem } from '../../transport/problem.js';
import { copyOfStart, heapSize } from '../heap.js';

/** Of a larger outcome, a repeated prompt gets only the stop reason or the start of the error. */
const MAX_KEPT_BYTES = 4096;

export type Outcome = PromptResponse | Error;

/** Plain data, because an error's stack trace keeps alive whatever its callers held. */
export type KeptOutcome = { result: PromptResponse } | { error: unknown };

export function needsSignIn(error: unknown): boolean {
  return error instanceof RpcError && error.code === AUTH_REQUIRED;
}

export function problemOf(error: Error): Problem {
  if (error instanceof ProblemError) return error.problem;
  const message = describeError(error);
  if (needsSignIn(error)) {
    return { code: 'auth-required', message, remedy: 'Sign in, then send the prompt again.' };
  }
  const { data } = error as RpcError;
  const detail = typeof data === 'string' ? data : JSON.stringify(data ?? undefined);
  return { code: 'prompt-failed', message, remedy: 'Send the prompt again.', detail };
}

export function toKept(outcome: Outcome): KeptOutcome {
  const isError = outcome instanceof Error;
  const whole = isError ? { error: toErrorObject(outcome) } : { result: outcome };
  if (heapSize(whole) <= MAX_KEPT_BYTES) return whole;
  if (!isError) return { result: { stopReason: outcome.stopReason } };
  const { code, message, remedy } = problemOf(outcome);
  const start = copyOfStart(message, MAX_KEPT_BYTES / 4);
  // Even a short message may be a slice of the long one.
  return structuredClone({
    error: toErrorObject(new ProblemError({ code, message: start, remedy })),
  });
}

export const fromKept = (kept: KeptOutcome): Outcome =>
  'error' in kept ? RpcError.from(kept.error) : kept.result;
