import type { ContentBlock, PromptResponse, SessionUpdate } from '@agentclientprotocol/sdk';
import { sameJson } from '../../transport/checks.js';
import type { PromptMeta, TurnNotification } from '../../transport/extensions.js';
import { ProblemError } from '../../transport/problem.js';
import { heapSize } from '../heap.js';
import { tooManyPrompts } from '../problems.js';
import type { ConversationMemory } from '../request-memory.js';
import type { JournalRecord } from '../store/types.js';
import { fromKept, problemOf, toKept, type KeptOutcome, type Outcome } from './turn-outcome.js';

const MAX_WAITING = 256;
const MAX_WAITING_MIB = 32;
const CANCELLED: PromptResponse = { stopReason: 'cancelled' };

export interface Prompt extends PromptMeta {
  prompt: ContentBlock[];
}

/** Sends a prompt to an agent that is ready for it. */
type Send = () => Promise<PromptResponse>;

/** Runs a conversation's prompts one at a time and once each, and journals each turn's start and end. */
export class TurnRunner {
  /** How many turns have ended. */
  ended = 0;
  /** Whether the last finished turn failed. */
  hasFailed = false;
  readonly #sessionId: string;
  readonly #memory: ConversationMemory;
  readonly #record: (notification: TurnNotification) => Promise<void>;
  /** Every turn's outcome is kept, so that its prompt is answered again without running. */
  readonly #outcomes = new Map<string, KeptOutcome | Promise<Outcome>>();
  /** Resolves with whether the last prompt failed. Its outcome may be large. */
  #queue = Promise.resolve(false);
  #unfinished = 0;
  /** Changes with each cancel, which drops the prompts that are waiting. */
  #epoch = 0;
  /** The prompts that wait for their turn. They outlive the socket that sent them. */
  readonly #waiting = { count: 0, length: 0 };
  #open:
    | {
        promptId: string;
        prompt: ContentBlock[];
        heard?: boolean;
        settle?(outcome: Promise<Outcome>): void;
      }
    | undefined;

  /** `record` resolves once the notification is stored. */
  constructor(
    sessionId: string,
    memory: ConversationMemory,
    record: (notification: TurnNotification) => Promise<void>,
  ) {
    this.#sessionId = sessionId;
    this.#memory = memory;
    this.#record = record;
  }

  get running(): boolean {
    return this.#open !== undefined;
  }

  has(promptId: string): boolean {
    return this.#outcomes.has(promptId);
  }

  /** While a prompt waits or runs: resolves once the last of them has ended, with whether it failed. */
  pending(): Promise<boolean> | undefined {
    return this.#unfinished > 0 ? this.#queue : undefined;
  }

  /** Takes a record from the journal. A turn that it leaves open must be ended with {@link end}. */
  restore({ params }: JournalRecord): void {
    const turn = params as TurnNotification;
    this.#open = turn.phase === 'start' ? { promptId: turn.promptId, prompt: [] } : undefined;
    this.hasFailed = turn.phase === 'failed';
    if (turn.phase === 'start') return;
    this.ended++;
    const { promptId } = turn;
    const outcome =
      turn.phase === 'end' ? { stopReason: turn.stopReason } : new ProblemError(turn.problem);
    this.#keep(promptId, outcome);
    this.#memory.claim('outcomes', this.#memory.sizeOf('outcomes'));
  }

  /** If `prepare` fails there is no turn, and the same prompt can be tried again. */
  async run(prompt: Prompt, prepare: () => Promise<Send>): Promise<PromptResponse> {
    const { promptId } = prompt;
    if (!this.#outcomes.has(promptId)) {
      const epoch = this.#epoch;
      const leaveQueue = this.#enterQueue(prompt);
      const outcome = this.#queue.then(async (): Promise<Outcome> => {
        leaveQueue();
        const send = epoch === this.#epoch ? await prepare() : undefined;
        if (send && epoch === this.#epoch) return this.#start(prompt, send);
        this.#keep(promptId, CANCELLED);
        return CANCELLED;
      });
      this.#outcomes.set(promptId, outcome);
      this.#unfinished++;
      this.#queue = outcome
        .then(
          (ended) => ended instanceof Error,
          () => (this.#outcomes.delete(promptId), true),
        )
        .finally(() => this.#unfinished--);
    }
    const known = this.#outcomes.get(promptId)!;
    const outcome = known instanceof Promise ? await known : fromKept(known);
    if (outcome instanceof Error) throw outcome;
    return outcome;
  }

  /** Resolves once the running turn has ended. */
  dropWaiting(): Promise<unknown> {
    this.#epoch++;
    return this.#queue;
  }

  /** Whether an update of the root session only repeats the prompt, which its turn's start holds. */
  echoes(update: SessionUpdate): boolean {
    const open = this.#open;
    if (!open) return false;
    if (update.sessionUpdate !== 'user_message_chunk') {
      open.heard ||= /^(agent_|tool_call)/.test(update.sessionUpdate);
      return false;
    }
    return !open.heard || open.prompt.some((block) => sameJson(block, update.content));
  }

  /** Ends the open turn, if there is one. */
  end(outcome: Outcome): void {
    if (!this.#open) return;
    const { promptId, settle } = this.#open;
    const turn = { sessionId: this.#sessionId, promptId };
    this.#open = undefined;
    this.ended++;
    this.hasFailed = outcome instanceof Error;
    const stored = this.#record(
      outcome instanceof Error
        ? { ...turn, phase: 'failed', problem: problemOf(outcome) }
        : { ...turn, phase: 'end', stopReason: outcome.stopReason ?? 'end_turn' },
    ).then(
      () => outcome,
      (error: Error) => error,
    );
    this.#outcomes.set(promptId, stored);
    void stored.then((ended) => this.#keep(promptId, ended));
    settle?.(stored);
  }

  #keep(promptId: string, outcome: Outcome): void {
    const kept = toKept(outcome);
    this.#outcomes.set(promptId, kept);
    this.#memory.set('outcomes', this.#memory.sizeOf('outcomes') + heapSize([promptId, kept]));
  }

  #enterQueue({ prompt }: Prompt): () => void {
    const waiting = this.#waiting;
    if (waiting.count >= MAX_WAITING || waiting.length > MAX_WAITING_MIB * 2 ** 20) {
      throw tooManyPrompts(MAX_WAITING, MAX_WAITING_MIB);
    }
    const { length } = JSON.stringify(prompt);
    waiting.count++;
    waiting.length += length;
    return () => {
      waiting.count--;
      waiting.length -= length;
    };
  }

  #start({ promptId, prompt, origin }: Prompt, send: Send): Promise<Outcome> {
    const epoch = this.#epoch;
    return new Promise((settle) => {
      const open = (this.#open = { promptId, prompt, settle });
      const end = (outcome: Outcome): void => void (this.#open === open && this.end(outcome));
      // The agent gets the prompt only once it is stored, so a restart cannot run it twice.
      this.#record({ sessionId: this.#sessionId, promptId, phase: 'start', prompt, origin })
        .then((): Outcome | Promise<Outcome> =>
          this.#open === open && epoch === this.#epoch ? send() : CANCELLED,
        )
        .then(end, end);
    });
  }
}
