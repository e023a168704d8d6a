import type { PromptResponse } from '@agentclientprotocol/sdk';
import type { PromptMeta, PromptOrigin } from '../transport/extensions.js';
import { ProblemError, toProblem, type Problem } from '../transport/problem.js';
import type { TurnOutcome } from './fold.js';
import type { ContentBlock, QueuedPrompt, SessionState, StopReason } from './state.js';
import type { PromptQueue } from './types.js';

const CANCEL_OVERDUE_MS = 5000;

interface TurnsHost {
  /** Whether a prompt can be sent now. */
  attached(): boolean;
  /** Whether the other end announces turns and runs each prompt once, as a gateway does. */
  journaled(): boolean;
  /** Joins a prompt and its context. Throws if the prompt cannot be sent. */
  prepare(prompt: QueuedPrompt): ContentBlock[];
  /** The prompt was dropped, refused or failed, so its App context is unused. */
  unused(prompt: QueuedPrompt): void;
  report(problem: Problem): void;
  /** Resolves with undefined if the connection closes first. */
  send(prompt: ContentBlock[], meta: PromptMeta): Promise<PromptResponse | undefined>;
  sendCancel(): void;
  started(prompt: readonly ContentBlock[], origin?: PromptOrigin): void;
  ended(outcome: TurnOutcome): void;
  changed(): void;
}

interface Prompt {
  queued: QueuedPrompt;
  /** As it was first sent, context included. */
  sent?: ContentBlock[];
  /** Absent once no caller waits: for a prompt that was restored or held. */
  settle?(outcome: TurnOutcome): void;
}

/** Runs a session's prompts one at a time, because agents disagree on what a second one means. */
export class Turns implements PromptQueue {
  holdsOnFailure = false;
  stopping: SessionState['stopping'];
  readonly #host: TurnsHost;
  #overdueTimer: ReturnType<typeof setTimeout> | undefined;
  #waiting: Prompt[] = [];
  /** Our prompt that was sent and has not ended. */
  #active: Prompt | undefined;
  /** The prompt whose turn has started. After a reload it is not one of ours. */
  #runningId: string | undefined;
  /** Every prompt that has become a turn, so that a restored one does not run twice. */
  readonly #started = new Set<string>();
  #pauses = 0;

  constructor(host: TurnsHost) {
    this.#host = host;
  }

  get running(): boolean {
    return this.#active !== undefined || this.#runningId !== undefined;
  }

  /** A prompt that may not have arrived before the connection dropped shows as queued. */
  get queue(): QueuedPrompt[] {
    return this.#host.attached() ? this.waiting : this.unsent;
  }

  /** Those that have not been sent. */
  get waiting(): QueuedPrompt[] {
    return this.#waiting.map(({ queued }) => queued);
  }

  get unsent(): QueuedPrompt[] {
    const unstarted = this.#unstarted;
    return [...(unstarted ? [unstarted] : []), ...this.#waiting].map(({ queued }) => queued);
  }

  get #unstarted(): Prompt | undefined {
    return this.#active?.queued.id === this.#runningId ? undefined : this.#active;
  }

  add(queued: QueuedPrompt, signal?: AbortSignal): Promise<StopReason> {
    return new Promise((resolve, reject) => {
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

  restore(prompts: readonly QueuedPrompt[]): void {
    const first = prompts
      .filter(({ id }) => id !== this.#active?.queued.id && !this.#started.has(id))
      .map((queued) => this.#takeOut((known) => known.queued.id === queued.id) ?? { queued });
    this.#waiting.unshift(...first);
    this.#next();
  }

  pause(): () => void {
    this.#pauses++;
    return () => {
      this.#pauses--;
      this.#next();
    };
  }

  hold(problem: Problem): void {
    for (const prompt of this.#waiting) {
      prompt.settle?.({ problem });
      prompt.settle = undefined;
      if (!prompt.queued.held) prompt.queued = { ...prompt.queued, held: true };
    }
    this.#host.changed();
  }

  /** The gateway has held it, because a turn was stopped or failed while this page was away. */
  holdOne(id: string): void {
    const prompt = this.#waiting.find(({ queued }) => queued.id === id);
    // A plain client has no `sendHeld`, so a prompt whose promise is pending is still sent.
    if (!prompt || prompt.queued.held || (prompt.settle && !this.holdsOnFailure)) return;
    prompt.settle?.({ stopReason: 'cancelled' });
    prompt.settle = undefined;
    prompt.queued = { ...prompt.queued, held: true };
  }

  sendHeld(): void {
    for (const prompt of this.#waiting) prompt.queued = { ...prompt.queued, held: false };
    this.#next();
  }

  /** Takes a prompt out of the queue, or stops its turn if it was sent. */
  remove(id: string): void {
    if (this.#active?.queued.id === id) return this.#stop();
    const prompt = this.#takeOut(({ queued }) => queued.id === id);
    if (prompt) this.#discard(prompt, { stopReason: 'cancelled' });
    this.#host.changed();
  }

  cancel(): void {
    for (const prompt of this.#waiting.splice(0))
      this.#discard(prompt, { stopReason: 'cancelled' });
    this.#stop();
    this.#host.changed();
  }

  /** Ends the running turn here, without the agent's answer. */
  abandon(): void {
    if (this.#runningId) this.end(this.#runningId, { stopReason: 'cancelled' });
  }

  start(promptId: string, prompt: readonly ContentBlock[], origin?: PromptOrigin): void {
    this.#runningId = promptId;
    this.#started.add(promptId);
    // The gateway or another tab has sent it, and its caller still waits for the end.
    const queued = this.#takeOut((prompt) => prompt.queued.id === promptId);
    if (this.#active) queued?.settle?.({ stopReason: 'cancelled' });
    else this.#active = queued;
    this.#host.started(prompt, origin);
  }

  end(promptId: string, outcome: TurnOutcome): void {
    const own = this.#active?.queued.id === promptId ? this.#active : undefined;
    this.#runningId = undefined;
    if (own || !this.#active) {
      this.#active = undefined;
      this.#clearStopping();
    }
    if (own && (outcome.problem || outcome.stopReason === 'refusal')) this.#host.unused(own.queued);
    if (outcome.problem && this.holdsOnFailure) this.hold(outcome.problem);
    this.#host.ended(outcome);
    own?.settle?.(outcome);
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
    const unstarted = this.stopping ? undefined : this.#unstarted;
    if (unstarted) {
      this.#active = undefined;
      this.#waiting.unshift(unstarted);
    }
    const dropped = this.holdsOnFailure ? [] : this.#waiting.splice(0);
    this.interrupt(problem);
    if (this.#active && problem.code !== 'taken-over') this.#host.unused(this.#active.queued);
    this.#active?.settle?.({ problem });
    this.#active = undefined;
    this.#clearStopping();
    for (const prompt of dropped) this.#discard(prompt, { problem });
    this.hold(problem);
  }

  #takeOut(test: (prompt: Prompt) => boolean): Prompt | undefined {
    const index = this.#waiting.findIndex(test);
    return index < 0 ? undefined : this.#waiting.splice(index, 1)[0];
  }

  #discard(prompt: Prompt, outcome: TurnOutcome): void {
    this.#host.unused(prompt.queued);
    prompt.settle?.(outcome);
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
    const isFree = !this.running && this.#pauses === 0 && this.#host.attached();
    const prompt = isFree ? this.#takeOut(({ queued }) => !queued.held) : undefined;
    if (prompt) void this.#send((this.#active = prompt));
    this.#host.changed();
  }

  async #send(prompt: Prompt): Promise<void> {
    const host = this.#host;
    const { id, origin } = prompt.queued;
    const journaled = host.journaled();
    let outcome: TurnOutcome | undefined;
    try {
      prompt.sent ??= host.prepare(prompt.queued);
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
    const { problem } = outcome;
    if (problem && !prompt.settle) {
      // No caller is there to take its content back.
      this.#waiting.unshift(prompt);
      this.#host.report(problem);
    } else this.#discard(prompt, outcome);
    if (problem && this.holdsOnFailure) this.hold(problem);
    this.#next();
  }
}
