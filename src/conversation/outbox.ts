import type { ContentBlock, QueuedPrompt, StopReason } from '../session/state.js';
import { randomId } from '../transport/id.js';
import { textOf, type Draft } from './draft.js';
import type { ConversationOptions } from './types.js';

export interface Outgoing extends QueuedPrompt {
  /** It was the draft, and is the draft again if it fails. */
  readonly typed: boolean;
  /** Whether the token option is still the one that it was sent with. */
  hasSameToken(): boolean;
}

interface OutboxHost {
  readonly draft: Draft;
  readonly options: ConversationOptions;
  /** Connects, and resolves with a function that puts a prompt in the session's queue. */
  ready(): Promise<(prompt: Outgoing) => Promise<StopReason>>;
  changed(): void;
}

type Content = readonly ContentBlock[];

/** Takes prompts to the session in the order of their sending, while it connects or files are read. */
export class Outbox {
  waiting: readonly Outgoing[] = [];
  readonly #host: OutboxHost;
  #last: Promise<unknown> = Promise.resolve();
  /** Set while `onPrompt` runs. */
  #asking?: { replaced: boolean };

  constructor(host: OutboxHost) {
    this.#host = host;
  }

  async prompt(given: string | Content): Promise<StopReason> {
    const text = typeof given === 'string' && given.trim();
    const blocks = Array.isArray(given) ? [...given] : [];
    const content = text ? [{ type: 'text', text: given } as const] : blocks;
    return this.#ask(content) === 'send' ? this.#send(content, false) : 'cancelled';
  }

  submitText(text: string): void {
    const content = [{ type: 'text', text } as const];
    if (this.#ask(content) === 'send') this.#send(content, true).catch(() => undefined);
  }

  submit(): void {
    const { draft } = this.#host;
    const { content, reading } = draft;
    const verdict = reading ? 'send' : content.length > 0 ? this.#ask(content) : 'refused';
    if (verdict === 'refused') return;
    draft.clear();
    if (verdict === 'send') this.#send(content, true, reading).catch(() => undefined);
  }

  /** Returns the prompts that it took out. */
  remove(test: (prompt: Outgoing) => boolean): Outgoing[] {
    const removed = this.waiting.filter(test);
    if (removed.length === 0) return removed;
    this.waiting = this.waiting.filter((prompt) => !removed.includes(prompt));
    this.#host.changed();
    return removed;
  }

  /** Runs after the prompts so far have reached their session, and before those that follow. */
  inOrder<Result>(task: () => Promise<Result>): Promise<Result> {
    const done = this.#last.then(task);
    this.#last = done.catch(() => undefined);
    return done;
  }

  /** `onPrompt` may refuse a prompt and send another instead, which is not put to it again. */
  #ask(content: Content): 'send' | 'refused' | 'replaced' {
    if (this.#asking) {
      this.#asking.replaced = true;
      return 'send';
    }
    const asking = (this.#asking = { replaced: false });
    try {
      if (this.#host.options.onPrompt?.({ content, text: textOf(content) }) !== false)
        return 'send';
      return asking.replaced ? 'replaced' : 'refused';
    } finally {
      this.#asking = undefined;
    }
  }

  async #send(
    content: Content,
    typed: boolean,
    reading?: Promise<(ContentBlock | undefined)[]>,
  ): Promise<StopReason> {
    const host = this.#host;
    const { token } = host.options;
    const hasSameToken = (): boolean => token === host.options.token;
    const prompt = { id: randomId(), content, typed, hasSameToken };
    const take = (): boolean => this.remove((other) => other === prompt).length > 0;
    const giveBack = (): void => void (take() && typed && host.draft.restore(prompt.content));
    this.waiting = [...this.waiting, prompt];
    host.changed();

    // Wrapped, so that the next prompt does not wait for this one's turn.
    const sent = await this.inOrder(async () => {
      if (reading) {
        const files = await reading;
        const text = content.filter(({ type }) => type === 'text');
        prompt.content = [...text, ...files.flatMap((file) => file ?? [])];
        if (!this.waiting.includes(prompt)) return undefined;
        const verdict = files.includes(undefined) ? 'refused' : this.#ask(prompt.content);
        if (verdict === 'replaced') take();
        else if (verdict === 'refused') giveBack();
      }
      if (!this.waiting.includes(prompt)) return undefined;
      const send = await host.ready();
      return take() ? { turn: send(prompt) } : undefined;
    }).catch((error: unknown) => {
      giveBack();
      throw error;
    });
    return sent?.turn ?? 'cancelled';
  }
}
