import { html, nothing } from 'lit';
import { toProblem, type Problem } from '../../../transport/problem.js';
import { emit } from '../../shared/emit.js';
import { button, renderProblem } from '../problem.js';
import type { Chat } from './chat.js';
import type { ChatStringKey } from './strings.js';

const RETRY_WORDS: Record<string, ChatStringKey | undefined> = {
  'taken-over': 'action.takeBack',
  'agent-exited': 'action.restart',
};

const keyOf = ({ code, message }: Problem): string => `${code} ${message}`;

/** Gathers what is wrong from every part, tells the page of each once, and shows it with its way out. */
export class Problems {
  readonly #chat: Chat;
  /** The last action that failed. */
  #failed?: Problem;
  #standing = new Set<string>();
  readonly #dismissed = new Set<string>();

  constructor(chat: Chat) {
    this.#chat = chat;
  }

  report(error: unknown): void {
    const problem = toProblem(error, 'failed', 'Try again.');
    // The sign-in card says this, and whoever closed a conversation knows.
    if (['auth-required', 'closed', 'session-closed'].includes(problem.code)) return;
    this.#failed = problem;
    this.#dismissed.delete(keyOf(problem));
    this.#chat.changed();
  }

  /** Runs an action of the user's, and shows why if it fails. */
  attempt(action: () => Promise<unknown>): Promise<unknown> {
    this.clear();
    return action().catch((error: unknown) => this.report(error));
  }

  clear(): void {
    this.#failed = undefined;
    this.#chat.changed();
  }

  /** Fires `acp-error` for each problem that was not there the last time. */
  announce(): void {
    const before = this.#standing;
    const now = this.#all();
    this.#standing = new Set(now.keys());
    for (const key of this.#dismissed) if (!now.has(key)) this.#dismissed.delete(key);
    for (const [key, { problem }] of now) {
      if (!before.has(key)) emit(this.#chat.element, 'acp-error', problem);
    }
  }

  render(): unknown {
    const { shell, connection, state, apps, t } = this.#chat;
    if (connection.status === 'reconnecting') {
      return html`<div class="s-note s-muted" part="reconnecting" role="status">
        <span class="s-spinner"></span>${t('session.reconnecting')}
      </div>`;
    }
    if (connection.problem) {
      return renderProblem(shell, connection.problem, { actions: this.#ways(connection.problem) });
    }
    const last = state?.timeline.at(-1);
    const told = last?.type === 'turn-end' && last.problem ? keyOf(last.problem) : undefined;
    return [...this.#all()].map(([key, { problem, server }]) => {
      if (key === told || this.#dismissed.has(key)) return nothing;
      const retry = (name: string): unknown => this.attempt(() => apps.sidecar.reconnect(name));
      return renderProblem(shell, problem, {
        mild: problem !== this.#failed,
        actions: server && button(shell.t('action.retry'), 'retry', () => retry(server)),
        dismiss: () => {
          this.#dismissed.add(key);
          this.#chat.changed();
          shell.input?.focus();
        },
      });
    });
  }

  #all(): Map<string, { problem: Problem; server?: string }> {
    const { connection, apps, settings } = this.#chat;
    const { servers, problem: appsOff } = apps.getSnapshot();
    // The gateway's servers go down with the link, and one message is enough for that.
    const linked = connection.status === 'ready' || connection.status === 'running';
    const failed = servers.filter(({ status }) => linked && status === 'failed');
    const found = [
      ...[connection.problem, this.#failed, ...settings.problems, appsOff].map((problem) => ({
        problem,
      })),
      ...failed.map(({ name, problem }) => ({ problem, server: name })),
    ];
    return new Map(
      found.flatMap(({ problem, ...rest }) =>
        problem ? [[keyOf(problem), { problem, ...rest }] as const] : [],
      ),
    );
  }

  #ways({ code }: Problem): unknown {
    const chat = this.#chat;
    const { shell, client, t } = chat;
    const { status } = client.getSnapshot();
    if (status === 'closed') return undefined;
    const words = RETRY_WORDS[code];
    const retry = (): void => {
      shell.retry();
      shell.input?.focus();
    };
    return [
      button(words ? t(words) : shell.t('action.retry'), 'retry', retry),
      status === 'ready' ? button(t('session.new'), 'new', () => chat.choose()) : nothing,
      shell.choices.agent && !chat.connection.session
        ? button(t('action.defaultAgent'), 'default-agent', () => chat.switchAgent(''))
        : nothing,
    ];
  }
}
