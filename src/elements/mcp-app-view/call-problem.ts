import type { AppCall, AppHostState } from '../../apps/types.js';
import type { Problem } from '../../transport/problem.js';
import { SIGN_IN, toolFailed } from './problems.js';

/** What is wrong with a call or its server, and what Try again then does. The App keeps running. */
export interface CallProblem {
  readonly problem: Problem;
  readonly retry?: 'call' | 'reconnect' | 'sign-in';
}

/** The sign-in that a server waits for. */
export function findSignIn({ servers }: AppHostState, server: string): CallProblem | undefined {
  const { signIn } = servers.find(({ name }) => name === server) ?? {};
  return signIn?.waiting ? { problem: signIn.problem ?? SIGN_IN, retry: 'sign-in' } : undefined;
}

/**
 * What the view must show itself. In a transcript that is only the failure of a call with no tool
 * card, because the conversation reports silent and lost servers, and the card a failed call.
 */
export function findCallProblem(
  call: AppCall,
  state: AppHostState,
  standsAlone: boolean,
): CallProblem | undefined {
  const { servers, silent } = state;
  const failed = call.result?.isError ? toolFailed(call) : undefined;
  if (!standsAlone) return failed && !call.toolCallId ? { problem: failed } : undefined;
  const signIn = findSignIn(state, call.server);
  if (signIn) return signIn;
  const problem = failed ?? silent.find(({ id }) => id === call.id)?.problem;
  if (problem) return { problem, retry: 'call' };
  const server = servers.find(({ name }) => name === call.server);
  return server?.problem && { problem: server.problem, retry: 'reconnect' };
}
