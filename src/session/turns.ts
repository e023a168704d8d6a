import type { PromptResponse } from '@agentclientprotocol/sdk';
import type { PromptMeta, PromptOrigin } from '../transport/extensions.js';
import { randomId } from '../transport/id.js';
import { ProblemError, toProblem, type Problem } from '../transport/problem.js';
import type { TurnOutcome } from './fold.js';
import type { ContentBlock, QueuedPrompt, SessionState, StopReason } from './state.js';

const CANCEL_OVERDUE_MS = 5000;

interface TurnsHost {
  /** Whether a prompt can be sent now. */
  attached(): boolean;
  /** Whether the other end announces turns and runs each prompt once, as a gateway does. */
  journaled(): boolean;
  /** Adds the waiting context. Throws if the prompt cannot be sent. */
  prepare(content: readonly ContentBlock[]): ContentBlock[];
  /** Resolves with undefined if the connection closes first. */
  send(prompt: ContentBlock[], meta: PromptMeta): Promise<PromptResponse | undefined>;
  sendCancel(): void;
  started(prompt: readonly ContentBlock[], origin?: PromptOrigin): void;
  ended(outcome: TurnOutcome): void;
  changed(): void;
}

interface Prompt {
  readonly queued: QueuedPrompt;
  /** As it was first sent, context included. */
  sent?: ContentBlock[];
  settle(outcome: TurnOutcome): void;
}

/** Runs a session's prompts one at a time, because agents disagree on what a second one means. */
export class Turns {
  stopping: SessionState['stopping'];
  readonly #host: TurnsHost;
  #overdueTimer: ReturnType<typeof setTimeout> | undefined;
  #waiting: Prompt[] = [];
  /** Our prompt that was sent and has not ended. */
  #active: Prompt | undefined;
  /** The prompt whose turn has started. After a reload it is not one of ours. */
  #runningId: string | undefined;

  constructor(host: TurnsHost) {
    this.#host = host;
  }

  get running(): boolean {
    return this.#active !== undefined || this.#runningId !== undefined;
  }

  /** A prompt that may not have arrived before the connection dropped shows as queued. */
  get queue(): QueuedPrompt[] {
    const unsure = this.#host.attached() ? undefined : this.#unstarted;
    return [...(unsure ? [unsure] : []), ...this.#waiting].map(({ queued }) => queued);
  }

  get #unstarted(): Prompt | undefined {
    return this.#active?.queued.id === this.#runningId ? undefined : this.#active;
  }

  add(prompt: Omit<QueuedPrompt, 'id'>, signal?: AbortSignal): Promise<StopReason> {
    if (signal?.aborted) return Promise.resolve('cancelled');
    return new Promise((resolve, reject) => {
      const queued = { ...prompt, id: randomId() };
      const abort = (): void => this.remove(queued.id);
      signal?.addEventListener('abort', abort);
      const settle = ({ stopReason = 'end_turn', problem }: TurnOutcome): void => {
        signal?.removeEventListener('abort', abort);
        if (problem) reject(new ProblemError(problem));
        else resolve(stopReason);
      };
      this.#waiting.push({ queued, settle });
      this.#next();
    });
  }

  /** Takes a prompt out of the queue, or stops its turn if it was sent. */
  remove(id: string): void {
    if (this.#active?.queued.id === id) return this.#stop();
    this.#waiting.find(({ queued }) => queued.id === id)?.settle({ stopReason: 'cancelled' });
    this.#waiting = this.#waiting.filter(({ queued }) => queued.id !== id);
    this.#host.changed();
  }

  cancel(): void {
    for (const prompt of this.#waiting.splice(0)) prompt.settle({ stopReason: 'cancelled' });
    this.#stop();
    this.#host.changed();
  }

  /** Ends the running turn here, without the agent's answer. */
  abandon(): void {
    if (this.#runningId) this.end(this.#runningId, { stopReason: 'cancelled' });
  }

  start(promptId: string, prompt: readonly ContentBlock[], origin?: PromptOrigin): void {
    this.#runningId = promptId;
    this.#host.started(prompt, origin);
  }

  end(promptId: string, outcome: TurnOutcome): void {
    const own = this.#active?.queued.id === promptId ? this.#active : undefined;
    this.#runningId = undefined;
    if (own || !this.#active) {
      this.#active = undefined;
      this.#clearStopping();
    }
    this.#host.ended(outcome);
    own?.settle(outcome);
    this.#next();
  }

  /** The session is attached again, and every record so far has been seen. */
  resume(): void {
    const unstarted = this.#unstarted;
    if (unstarted && this.stopping) this.#drop(unstarted, { stopReason: 'cancelled' });
    else if (unstarted) void this.#send(unstarted);
    else if (this.stopping) this.#host.sendCancel();
    this.#next();
  }

  /** The connection is down. Without a journal at the other end, the turn is lost with it. */
  interrupt(problem: Problem): void {
    if (this.#runningId && !this.#host.journaled()) this.end(this.#runningId, { problem });
  }

  /** No answer will come. A journaled turn stays open here, and its end comes with the next load. */
  fail(problem: Problem): void {
    const waiting = this.#waiting.splice(0);
    this.interrupt(problem);
    for (const prompt of [this.#active, ...waiting]) prompt?.settle({ problem });
    this.#active = undefined;
    this.#clearStopping();
  }

  #stop(): void {
    if (!this.running) return;
    this.stopping ??= 'waiting';
    this.#overdueTimer ??= setTimeout(() => {
      this.stopping = 'overdue';
      this.#host.changed();
    }, CANCEL_OVERDUE_MS);
    this.#host.sendCancel();
    this.#host.changed();
  }

  #clearStopping(): void {
    clearTimeout(this.#overdueTimer);
    this.stopping = this.#overdueTimer = undefined;
  }

  #next(): void {
    const prompt = this.running || !this.#host.attached() ? undefined : this.#waiting.shift();
    if (prompt) void this.#send((this.#active = prompt));
    this.#host.changed();
  }

  async #send(prompt: Prompt): Promise<void> {
    const host = this.#host;
    const { id, content, origin } = prompt.queued;
    const journaled = host.journaled();
    let outcome: TurnOutcome | undefined;
    try {
      prompt.sent ??= host.prepare(content);
      const response = host.send(prompt.sent, { promptId: id, origin });
      if (!journaled) this.start(id, prompt.sent, origin);
      outcome = await response;
    } catch (error) {
      outcome = { problem: toProblem(error, 'prompt-failed', 'Send the prompt again.') };
    }
    if (!outcome || this.#active !== prompt) return;
    if (this.#runningId !== id) this.#drop(prompt, outcome);
    else if (!journaled) this.end(id, outcome);
  }

  /** Settles a prompt that never became a turn. */
  #drop(prompt: Prompt, outcome: TurnOutcome): void {
    this.#active = undefined;
    this.#clearStopping();
    prompt.settle(outcome);
    this.#next();
  }
}
