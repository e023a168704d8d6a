import type { ContentBlock, StopReason } from '../../session/state.js';
import type { Session } from '../../session/types.js';
import type { ProblemError } from '../../transport/problem.js';
import { emit } from '../shared/emit.js';
import { textOf } from './draft.js';
import type { Shell } from './shell.js';

/** These end our part in a turn without failing it, so its prompt must not be offered again. */
const LEFT = ['taken-over', 'closed', 'session-closed'];

/** Takes prompts from the user and the page to the conversation, connecting first if need be. */
export class Outbox {
  /** Prompts that wait for a conversation to open. */
  readonly waiting = new Set<readonly ContentBlock[]>();
  readonly #shell: Shell;
  /** Set while `acp-prompt` is being dispatched. */
  #asking?: { replaced: boolean };

  constructor(shell: Shell) {
    this.#shell = shell;
  }

  async prompt(given: string | readonly ContentBlock[]): Promise<StopReason> {
    const text = typeof given === 'string' && given.trim() ? given : undefined;
    const content = text
      ? [{ type: 'text', text } as const]
      : Array.isArray(given)
        ? [...given]
        : [];
    return this.#ask(content) === 'send' ? this.#send(content) : 'cancelled';
  }

  /** Sends the draft, which comes back if it fails. */
  submit(): void {
    const { draft } = this.#shell;
    const { content } = draft;
    const verdict = content.length > 0 ? this.#ask(content) : 'refused';
    if (verdict !== 'refused') draft.clear();
    if (verdict === 'send') this.#sendOrRestore(content);
  }

  /** Sends a starter prompt, which becomes the draft if it fails. */
  start(text: string): void {
    const content = [{ type: 'text', text } as const];
    if (this.#ask(content) === 'send') this.#sendOrRestore(content);
  }

  /** A listener may cancel the event and send another prompt instead, which is not put to it again. */
  #ask(content: readonly ContentBlock[]): 'send' | 'refused' | 'replaced' {
    if (this.#asking) {
      this.#asking.replaced = true;
      return 'send';
    }
    const asking = (this.#asking = { replaced: false });
    const detail = { content, text: textOf(content) };
    const allowed = emit(this.#shell.element, 'acp-prompt', detail, { cancelable: true });
    this.#asking = undefined;
    return allowed ? 'send' : asking.replaced ? 'replaced' : 'refused';
  }

  #sendOrRestore(content: readonly ContentBlock[]): void {
    let first = false;
    this.#send(content, (session) => (first = session.getSnapshot().status === 'ready')).catch(
      ({ problem }: Partial<ProblemError>) => {
        if (!(first && LEFT.includes(problem?.code ?? ''))) this.#shell.draft.restore(content);
      },
    );
  }

  async #send(
    content: readonly ContentBlock[],
    sending?: (session: Session) => void,
  ): Promise<StopReason> {
    const shell = this.#shell;
    this.waiting.add(content);
    try {
      const chat = await shell.load();
      const session = await chat.connection.current();
      if (!this.waiting.delete(content)) return 'cancelled';
      sending?.(session);
      return await chat.prompt(session, content);
    } finally {
      this.waiting.delete(content);
      shell.element.requestUpdate();
    }
  }
}
