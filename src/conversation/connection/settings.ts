import type { SessionState } from '../../session/state.js';
import type { Session } from '../../session/types.js';
import { messageOf, type Problem } from '../../transport/problem.js';
import type { Records, SessionRecord } from '../records.js';

type ChosenSettings = Pick<SessionRecord, 'modeId' | 'options'>;

const settingsOf = ({ modeId, configOptions }: SessionState): ChosenSettings => ({
  modeId,
  options: Object.fromEntries(configOptions.map(({ id, currentValue }) => [id, currentValue])),
});

/**
 * Sets a session's mode and options again when the agent comes back with its defaults, before any
 * prompt is sent. A gateway does this itself.
 */
export class SettingsKeeper {
  /** Resolves once the settings are as the user left them, or else with the reason. */
  restored: Promise<Problem | undefined> = Promise.resolve(undefined);
  readonly #session: Session;
  readonly #records: Records;
  readonly #failed: (problem: Problem) => void;
  #wanted: ChosenSettings;
  #resume?: () => void;
  #restoring = false;

  constructor(session: Session, records: Records, failed: (problem: Problem) => void) {
    this.#session = session;
    this.#records = records;
    this.#failed = failed;
    this.#wanted = records.session(session.id);
    this.#resume = session.promptQueue.pause();
  }

  sessionChanged(state: SessionState): void {
    if (this.#restoring) return;
    if (state.status !== 'ready' && state.status !== 'running') {
      this.#resume ??= this.#session.promptQueue.pause();
    } else if (this.#resume) {
      this.#restoring = true;
      this.restored = this.#restore();
    } else {
      const settings = settingsOf(state);
      if (JSON.stringify(settings) === JSON.stringify(this.#wanted)) return;
      this.#records.saveSession(state.id, (this.#wanted = settings));
    }
  }

  close(): void {
    const resume = this.#resume;
    this.#resume = undefined;
    resume?.();
  }

  async #restore(): Promise<Problem | undefined> {
    const session = this.#session;
    const { modeId, options } = this.#wanted;
    const now = (): ChosenSettings => settingsOf(session.getSnapshot());
    let problem: Problem | undefined;
    try {
      for (const [id, value] of Object.entries(options ?? {})) {
        if (now().options![id] !== value) await session.setConfigOption(id, value);
      }
      if (modeId && now().modeId !== modeId) await session.setMode(modeId);
    } catch (error) {
      problem = {
        code: 'settings-lost',
        message: 'The agent restarted, and did not take back its mode or options.',
        remedy: 'Check them, then send the prompt again.',
        detail: messageOf(error),
      };
      session.promptQueue.hold(problem);
      this.#failed(problem);
    }
    this.#wanted = now();
    this.#restoring = false;
    this.close();
    return problem;
  }
}
