import type { PromptResponse, SessionUpdate } from '@agentclientprotocol/sdk';
import { isRecord } from '../../transport/checks.js';
import { toProblem } from '../../transport/problem.js';
import type { ProblemError } from '../../transport/problem.js';
import type { TurnEnd, TurnUsage } from '../config/types.js';
import type { User } from '../core.js';
import { heapSize } from '../heap.js';
import { bytesLeft } from './admit-prompt.js';
import type { OperatorServices } from './events.js';
import { storageLimit, turnTooLong } from './problems.js';

/** How long an agent has to end a turn that is over a limit, before its process is ended. */
const CANCEL_MS = 5000;
/** The user's other turns store too, so the store is asked again after this many bytes. */
const MEASURE_BYTES = 2 ** 20;
/** What a record takes beside its update. */
const RECORD_BYTES = 150;
/** A few numbers make a usage. A larger one is not kept for the length of a turn. */
const MAX_USAGE_BYTES = 4096;

export interface TurnControls {
  readonly sessionId: string;
  readonly agent: string;
  cancel(): void;
  /** Fails the turn, and ends the agent's process. */
  kill(reason: ProblemError): void;
}

/** Holds one turn to its user's limits of time and storage, and reports what it used. */
export class MeteredTurn {
  readonly #services: OperatorServices;
  readonly #user: User;
  readonly #controls: TurnControls;
  #bytesLeft: number;
  #unmeasured = 0;
  #timer: NodeJS.Timeout | undefined;
  #overLimit: ProblemError | undefined;
  #usage: TurnUsage | undefined;
  #ended = false;

  constructor(services: OperatorServices, user: User, controls: TurnControls, bytes: number) {
    this.#services = services;
    this.#user = user;
    this.#controls = controls;
    this.#bytesLeft = bytes;
  }

  /** `answer` is the agent's. `outcome` settles when the turn has ended, with or without one. */
  async run(
    answer: Promise<PromptResponse>,
    outcome: Promise<PromptResponse>,
  ): Promise<PromptResponse> {
    const { maxTurnMs } = this.#user.limits;
    if (maxTurnMs) this.#timer = setTimeout(() => this.#stop(turnTooLong(maxTurnMs)), maxTurnMs);
    const startedAt = Date.now();
    void outcome.then(
      ({ stopReason = 'end_turn' }) => this.#end(startedAt, { stopReason }),
      (error: unknown) => {
        const problem = toProblem(error, 'prompt-failed', 'Send the prompt again.');
        this.#end(startedAt, { stopReason: this.#overLimit ? 'cancelled' : 'error', problem });
      },
    );
    const response = await answer.catch((error: unknown) => {
      throw this.#overLimit ?? error;
    });
    const { usage } = Object(response) as { usage?: unknown };
    if (isRecord(usage)) this.#usage = { ...this.#usage, ...usage };
    if (this.#overLimit) throw this.#overLimit;
    return response;
  }

  /** Counts an update of the turn. Returns false if there is no room to store it. */
  take(update: SessionUpdate, ofSubagent: boolean): boolean {
    if (this.#ended) return true;
    if (update.sessionUpdate === 'usage_update' && !ofSubagent) {
      const { used, size, cost } = update;
      const usage = { used, size, ...(cost && { cost }) };
      if (heapSize(usage) <= MAX_USAGE_BYTES) this.#usage = { ...this.#usage, ...usage };
    }
    if (this.#bytesLeft === Infinity) return true;
    const bytes = Buffer.byteLength(JSON.stringify(update)) + RECORD_BYTES;
    this.#bytesLeft -= bytes;
    if (this.#bytesLeft < 0) this.#stop(storageLimit(this.#user.limits.maxBytesPerUser));
    else if ((this.#unmeasured += bytes) > MEASURE_BYTES) void this.#measure();
    return this.#bytesLeft >= 0;
  }

  async #measure(): Promise<void> {
    this.#unmeasured = 0;
    // A store that fails is reported by the journal, which then ends the turn.
    const left = await bytesLeft(this.#services, this.#user).catch(() => Infinity);
    this.#bytesLeft = Math.min(this.#bytesLeft, left);
  }

  #stop(reason: ProblemError): void {
    if (this.#overLimit) return;
    this.#overLimit = reason;
    clearTimeout(this.#timer);
    const patience = Math.min(CANCEL_MS, this.#services.settings.limits.graceMs);
    this.#timer = setTimeout(() => this.#controls.kill(reason), patience);
    this.#controls.cancel();
  }

  #end(startedAt: number, how: Pick<TurnEnd, 'stopReason' | 'problem'>): void {
    const { settings } = this.#services;
    const { sessionId, agent } = this.#controls;
    const user = this.#user.identity;
    this.#ended = true;
    clearTimeout(this.#timer);
    const durationMs = Date.now() - startedAt;
    const turn: TurnEnd = { user, sessionId, agent, ...how, usage: this.#usage, durationMs };
    (async () => settings.onTurnEnd?.(turn))().catch((err: unknown) =>
      settings.log.error({ err, user: user.id, sessionId, usage: turn.usage }, 'onTurnEnd threw'),
    );
  }
}
