import type { ContentBlock, PromptResponse, SessionUpdate } from '@agentclientprotocol/sdk';
import { sameJson } from '../../transport/checks.js';
import type { PromptMeta, TurnNotification } from '../../transport/extensions.js';
import { AUTH_REQUIRED, RpcError } from '../../transport/json-rpc.js';
import { describeError } from '../../transport/error-cause.js';
import { ProblemError } from '../../transport/problem.js';
import type { Problem } from '../../transport/problem.js';
import { copyOfStart, heapSize } from '../heap.js';
import { tooManyPrompts } from '../problems.js';
import type { JournalRecord } from '../store/types.js';

const MAX_WAITING = 256;
const MAX_WAITING_MIB = 32;
/** Of a larger outcome, a repeated prompt gets only the stop reason or the start of the error. */
const MAX_OUTCOME_BYTES = 4096;

export interface Prompt extends PromptMeta {
  prompt: ContentBlock[];
}

type Outcome = PromptResponse | Error;
/** Sends a prompt to an agent that is ready for it. */
type Send = () => Promise<PromptResponse>;

/** Runs a conversation's prompts one at a time and once each, and journals each turn's start and end. */
export class TurnRunner {
  /** How many turns have ended. */
  ended = 0;
  /** Whether the last finished turn failed. */
  hasFailed = false;
  readonly #sessionId: string;
  readonly #record: (notification: TurnNotification) => Promise<void>;
  readonly #outcomes = new Map<string, Outcome | Promise<Outcome>>();
  #queue: Promise<unknown> = Promise.resolve();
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
  constructor(sessionId: string, record: (notification: TurnNotification) => Promise<void>) {
    this.#sessionId = sessionId;
    this.#record = record;
  }

  get running(): boolean {
    return this.#open !== undefined;
  }

  has(promptId: string): boolean {
    return this.#outcomes.has(promptId);
  }

  /** While a prompt waits or runs: resolves once the last of them has ended, with its error if it failed. */
  pending(): Promise<unknown> | undefined {
    return this.#unfinished > 0 ? this.#queue : undefined;
  }

  /** Takes a record from the journal. A turn that it leaves open must be ended with {@link end}. */
  restore({ params }: JournalRecord): void {
    const turn = params as TurnNotification;
    this.#open = turn.phase === 'start' ? { promptId: turn.promptId, prompt: [] } : undefined;
    if (turn.phase !== 'start') this.ended++;
    this.hasFailed = turn.phase === 'failed';
    if (turn.phase === 'end') this.#outcomes.set(turn.promptId, { stopReason: turn.stopReason });
    if (turn.phase === 'failed')
      this.#outcomes.set(turn.promptId, shortened(new ProblemError(turn.problem)));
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
        return send && epoch === this.#epoch
          ? this.#start(prompt, send)
          : { stopReason: 'cancelled' };
      });
      this.#outcomes.set(promptId, outcome);
      this.#unfinished++;
      this.#queue = outcome
        .catch((error: unknown) => (this.#outcomes.delete(promptId), error))
        .finally(() => this.#unfinished--);
    }
    const outcome = await this.#outcomes.get(promptId);
    if (outcome instanceof Error) throw outcome;
    return outcome as PromptResponse;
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
    this.#outcomes.set(promptId, stored.then(shortened));
    settle?.(stored);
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
          this.#open === open && epoch === this.#epoch ? send() : { stopReason: 'cancelled' },
        )
        .then(end, end);
    });
  }
}

export function needsSignIn(error: unknown): boolean {
  return error instanceof RpcError && error.code === AUTH_REQUIRED;
}

/** Every turn's outcome is kept, so that its prompt is answered again without running. */
function shortened(outcome: Outcome): Outcome {
  if (!(outcome instanceof Error)) {
    return heapSize(outcome) > MAX_OUTCOME_BYTES ? { stopReason: outcome.stopReason } : outcome;
  }
  const problem = problemOf(outcome);
  if (heapSize(problem) <= MAX_OUTCOME_BYTES) return outcome;
  const message = copyOfStart(problem.message, MAX_OUTCOME_BYTES / 4);
  return new ProblemError({ code: problem.code, message, remedy: problem.remedy });
}

function problemOf(error: Error): Problem {
  if (error instanceof ProblemError) return error.problem;
  const message = describeError(error);
  if (needsSignIn(error)) {
    return { code: 'auth-required', message, remedy: 'Sign in, then send the prompt again.' };
  }
  const { data } = error as RpcError;
  const detail = typeof data === 'string' ? data : JSON.stringify(data ?? undefined);
  return { code: 'prompt-failed', message, remedy: 'Send the prompt again.', detail };
}
