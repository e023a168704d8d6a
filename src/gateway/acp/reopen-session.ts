import type { Params } from '../../transport/json-rpc.js';
import type { ProblemError } from '../../transport/problem.js';
import { withStoredInstructions } from '../operator/session-start.js';
import { cannotContinue, sessionClosed } from '../problems.js';
import type { Journal } from '../store/journal.js';
import type { AgentProcess } from './agent-process.js';
import type { Setup } from './guards.js';
import { restoreSettings, settingUpdates } from './session-settings.js';

interface Binding {
  /** Routes the session's messages to its conversation. A loaded session replays its history. */
  bind(isLoaded: boolean): void;
  isBound(): boolean;
}

/**
 * Opens a stored conversation's session in a new agent process, with its mode and options.
 * Resolves with a problem if the agent did not take those back.
 */
export async function reopenSession(
  process: AgentProcess,
  given: Setup,
  journal: Journal,
  binding: Binding,
): Promise<ProblemError | undefined> {
  const setup = withStoredInstructions(given, journal.metadata);
  const { prompted, appsOnly, agentSessionId: sessionId } = journal.metadata;
  let lost: ProblemError | undefined;

  /** A new process starts from its defaults, such as editing files where the user chose planning. */
  async function restore(answer: Params): Promise<void> {
    const { settings, failure } = await restoreSettings(
      journal.metadata,
      answer,
      (method, params) =>
        process.stdio.timed(method, { ...params, sessionId: journal.metadata.agentSessionId }),
    );
    if (!binding.isBound()) throw failure ?? sessionClosed();
    const updates = settingUpdates(journal.metadata, settings);
    lost = failure;
    journal.note(settings);
    for (const update of updates) {
      journal.append('session/update', { sessionId: journal.metadata.sessionId, update });
    }
  }

  // Agents store a session only with its first prompt.
  if (prompted && !appsOnly) {
    const params = { ...(await process.declare(setup)), sessionId };
    const method = process.support.reopenMethod;
    if (!method || process.has(sessionId)) throw cannotContinue(process.agent);
    binding.bind(true);
    const answer = await process.stdio.timed(method, params);
    await process.counting(answer, () => restore(answer));
  } else {
    await process.create(setup, (agentSessionId, answer) => {
      journal.note({ agentSessionId });
      binding.bind(false);
      return restore(answer);
    });
  }
  return lost;
}
