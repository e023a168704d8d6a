import { titleOf } from '../../session/history.js';
import type { SessionState, StopReason } from '../../session/state.js';
import type { Session } from '../../session/types.js';
import { toProblem, type Problem } from '../../transport/problem.js';
import type { Outgoing } from '../outbox.js';
import type { Owner } from '../owner.js';
import type { SessionSummaryState } from '../types.js';
import type { Problems } from './problems.js';
import type { AgentRequests } from './requests.js';
import { SettingsKeeper } from './settings.js';
import { Unsent } from './unsent.js';

const SUMMARY = [
  ...['title', 'context', 'plans', 'commands', 'modes', 'modeId'],
  ...['configOptions', 'usage', 'answers', 'stopping'],
] as (keyof SessionSummaryState)[];
const WATCHED = [...SUMMARY, 'status', 'problem', 'queue', 'permissions'] as const;

/** After these the turn may still run elsewhere, so its prompt does not go back to the draft. */
const LEFT = ['taken-over', 'closed', 'session-closed', 'user-changed'];

interface Parts {
  readonly owner: Owner;
  readonly problems: Problems;
  readonly requests: AgentRequests;
  /** False for a recording, which has nothing to keep. */
  readonly saves: boolean;
}

/** Follows one session for as long as it is on show. */
export class ShownSession {
  readonly session: Session;
  readonly unsent?: Unsent;
  readonly #parts: Parts;
  #settings?: SettingsKeeper;
  #unsubscribe?: () => void;

  constructor(session: Session, parts: Parts) {
    this.session = session;
    this.#parts = parts;
    if (parts.saves) this.unsent = new Unsent(parts.owner, session);
  }

  get summary(): SessionSummaryState {
    const state = this.session.getSnapshot();
    return {
      ...Object.fromEntries(SUMMARY.map((key) => [key, state[key]])),
      title: titleOf(state),
    };
  }

  start(): void {
    const { session } = this;
    const { owner, problems, requests, saves } = this.#parts;
    if (saves && !session.client.getSnapshot().gateway) {
      const failed = (problem: Problem): void => problems.report({ problem });
      this.#settings = new SettingsKeeper(session, owner.records, failed);
    }
    const problem = this.unsent?.restore();
    if (problem) problems.report({ problem }, 'warning');

    let seen: SessionState | undefined;
    // A long timeline is built when it is read, which must not happen for each chunk.
    let isEmpty = true;
    this.#unsubscribe = session.subscribe((state) => {
      const before = seen;
      seen = state;
      const isNew = (key: keyof SessionState): boolean => state[key] !== before?.[key];
      if (isNew('permissions')) requests.offer(session);
      if (before?.status === 'detached' && isNew('status')) problems.clear();
      const hasBegun = isEmpty && state.timeline.length > 0;
      if (hasBegun) isEmpty = false;
      if (!hasBegun && !WATCHED.some(isNew)) return this.unsent?.save();
      this.#settings?.sessionChanged(state);
      owner.changed();
    });
  }

  /** Resolves once a prompt can follow, or with the reason why the user must look first. */
  async settled(): Promise<Problem | undefined> {
    return this.#settings?.restored.finally(() => {
      this.#settings!.restored = Promise.resolve(undefined);
    });
  }

  async prompt({ id, content, typed }: Outgoing): Promise<StopReason> {
    const { session } = this;
    const { owner, problems } = this.#parts;
    problems.clear();
    owner.emit('sent', undefined);
    try {
      return await session.prompt(content, { id });
    } catch (error) {
      if (!this.#unsubscribe) throw error;
      problems.report(error);
      const isHeld = session.promptQueue.unsent.some((prompt) => prompt.id === id);
      const hasLeft = LEFT.includes(toProblem(error, '', '').code);
      if (typed && !isHeld && !hasLeft) owner.draft.restore(content);
      throw error;
    }
  }

  close(): void {
    this.#unsubscribe?.();
    this.#unsubscribe = undefined;
    this.#settings?.close();
  }
}
