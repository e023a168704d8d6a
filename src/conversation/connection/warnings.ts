import type { AppHostState } from '../../apps/types.js';
import { SIGN_IN_REQUIRED } from '../../mcp/oauth/types.js';
import type { Owner } from '../owner.js';
import type { Notice, SessionStatus } from '../types.js';
import type { LiveOptions } from './options.js';

export type Warning = Omit<Notice, 'severity'>;

/** The faulty options and failed MCP servers, without which the conversation goes on. */
export function warningsOf(
  { choices, options }: Owner,
  live: LiveOptions,
  apps: AppHostState,
  status: SessionStatus,
): Warning[] {
  const general = [...live.problems.values(), choices.turnedAway, options.problems, apps.problem];
  // The gateway's servers fail with the connection, which has its own message.
  const servers = status === 'ready' || status === 'running' ? apps.servers : [];
  return [
    ...general.flat().flatMap((problem) => (problem ? { problem } : [])),
    ...servers.flatMap(({ name, status, problem }) =>
      // A sign-in has a card of its own.
      status === 'failed' && problem && problem.code !== SIGN_IN_REQUIRED
        ? { problem, server: name }
        : [],
    ),
  ];
}
