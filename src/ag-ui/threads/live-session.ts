import { EventType, type Event, type Tool } from '@ag-ui/core';
import type { AppHost } from '../../apps/types.js';
import type { TurnOutcome } from '../../session/fold.js';
import type { ContentBlock } from '../../session/state.js';
import type { Session } from '../../session/types.js';
import { toProblem } from '../../transport/problem.js';
import { callEvents } from '../translate/calls.js';
import { stateEvents, stateOf, type SharedState } from '../translate/state.js';
import {
  openLength,
  sentAll,
  translate,
  type Moment,
  type Sent,
  type TimelineView,
} from '../translate/timeline.js';
import type { FrontendTools } from './frontend-tools.js';
import { interruptsOf, isAsking } from './interrupts.js';
import { Pacer } from './pacer.js';
import type { Run } from './run.js';

/** Requests that an agent makes in parallel arrive this close together, and share one pause. */
const GATHER_MS = 30;
/** How many vendor notifications wait for the next run. */
const MAX_EXTENSIONS = 100;

export interface RunOptions {
  /** Whether a question ends the run. If not, the run waits, with the approval in its state. */
  readonly interrupts: boolean;
  /** The frontend's state, whose keys the snapshots keep. */
  readonly state?: object;
  /** Takes the run over if the agent turns out to have lost the session. */
  readonly startOver?: () => void;
}

interface Reader extends RunOptions {
  readonly run: Run;
  shared?: SharedState;
}

/** Splits a session's turns into AG-UI runs. What happens between two runs is sent with the second. */
export class LiveSession {
  readonly session: Session;
  readonly host: AppHost;
  readonly tools: FrontendTools;
  readonly #answerMs: number;
  /** Each comparison with what was sent reads the whole turn, and copies its last message. */
  readonly #pacer = new Pacer(() => {
    const events = this.#reader ? this.#send('live') : 0;
    return { events, copiedCharacters: openLength(this.#sent) };
  });
  #reader: Reader | undefined;
  #sent: Sent;
  #extensions: Event[] = [];
  #prompts = 0;
  /** How the last prompt ended, until a run has said so. */
  #outcome: TurnOutcome | undefined;
  #gathering: NodeJS.Timeout | undefined;
  #expiry: NodeJS.Timeout | undefined;

  constructor(session: Session, host: AppHost, tools: FrontendTools, answerMs: number) {
    this.session = session;
    this.host = host;
    this.tools = tools;
    this.#answerMs = answerMs;
    this.#sent = sentAll(this.#view());
    for (const store of [session, host, session.client]) store.subscribe(() => this.advance());
  }

  /** A turn is running, or waits for an answer. */
  get busy(): boolean {
    return this.#prompts > 0;
  }

  declare(tools: readonly Tool[]): void {
    const changed = this.tools.declare(tools);
    if (changed) this.host.setTools(changed);
  }

  prompt(blocks: readonly ContentBlock[]): void {
    if (!this.busy && !this.#outcome) this.#sent = sentAll(this.#view());
    this.#prompts++;
    const ended = (outcome: TurnOutcome): void => {
      this.#prompts--;
      this.#outcome = outcome;
      this.tools.abandon();
      this.advance();
    };
    this.session.prompt(blocks).then(
      (stopReason) => ended({ stopReason }),
      (error) => ended({ problem: toProblem(error, 'prompt-failed', 'Send the prompt again.') }),
    );
  }

  /** Sends the turn's further events to `run`, and ends that when the turn ends or must wait. */
  attach(run: Run, options: RunOptions): void {
    clearTimeout(this.#expiry);
    this.#reader = { run, ...options };
    this.advance();
  }

  extension(method: string, params: unknown): void {
    const name = `agent:${method.replace(/^_/, '')}`;
    const event: Event = { type: EventType.CUSTOM, name, value: params ?? {} };
    this.#extensions.push(event);
    if (!this.#reader) this.#extensions.splice(0, this.#extensions.length - MAX_EXTENSIONS);
    this.advance();
  }

  cancel(): void {
    this.session.cancel();
    this.tools.abandon();
    this.#dismissQuestions('cancel');
  }

  /** Ends the run now, for a session that is about to lose its process. */
  interrupt(outcome: TurnOutcome): void {
    clearTimeout(this.#expiry);
    this.#end(outcome);
    this.cancel();
  }

  advance(): void {
    if (!this.#reader) return;
    // No outcome means that the run resumes a turn whose process has since been ended.
    if (!this.busy) return this.#end(this.#outcome ?? { stopReason: 'cancelled' });
    this.#pacer.request();
    if (!this.#reader.interrupts) this.#dismissQuestions('decline');
    else if (this.#waiting) this.#gathering ??= setTimeout(() => this.#pause(), GATHER_MS);
  }

  get #waiting(): boolean {
    return isAsking(this.session) || this.tools.waiting.length > 0;
  }

  #pause(): void {
    this.#gathering = undefined;
    if (!this.#reader || !this.#waiting) return;
    const run = this.#detach(this.#reader, 'pause');
    this.#expiry = setTimeout(() => this.cancel(), this.#answerMs).unref();
    const expiresAt = new Date(Date.now() + this.#answerMs).toISOString();
    const interrupts = interruptsOf(this.session, expiresAt);
    if (interrupts.length > 0) return run.finish({ type: 'interrupt', interrupts });
    const calls = this.tools.waiting;
    for (const call of calls) {
      if (!call.announced) run.add(callEvents(call.id, call.name, call.input));
      call.announced = true;
    }
    run.finish({ type: 'success', pendingToolCallIds: calls.map(({ id }) => id) });
  }

  #end({ stopReason, problem }: TurnOutcome): void {
    if (!this.#reader) return;
    const { startOver } = this.#reader;
    const run = this.#detach(this.#reader, 'end');
    this.#outcome = undefined;
    if (problem?.code === 'cannot-continue' && startOver) startOver();
    else if (problem) run.fail(problem);
    else if (stopReason === 'cancelled') run.finish({ type: 'cancelled' });
    else run.finish({ type: 'success' }, { stopReason });
  }

  #detach({ run }: Reader, moment: Moment): Run {
    this.#send(moment);
    this.#pacer.reset();
    clearTimeout(this.#gathering);
    this.#reader = this.#gathering = undefined;
    return run;
  }

  /** Returns how many events the timeline gave. */
  #send(moment: Moment): number {
    const reader = this.#reader as Reader;
    const events = translate(this.#sent, this.#view(), moment);
    const state = this.session.getSnapshot();
    const permissions = moment === 'end' ? [] : state.permissions;
    const shared = stateOf(
      { ...state, permissions },
      this.host.getSnapshot().servers,
      this.#sent.callIndex,
    );
    const changes = stateEvents(reader.shared, shared, reader.state ?? {});
    reader.shared = shared;
    reader.run.add([...events, ...changes, ...this.#extensions.splice(0)]);
    return events.length;
  }

  #dismissQuestions(action: 'cancel' | 'decline'): void {
    const { client } = this.session;
    for (const { id } of client.getSnapshot().elicitations)
      client.answerElicitation(id, { action });
  }

  #view(): TimelineView {
    const conversation = this.session.getSnapshot();
    return {
      conversation,
      apps: this.host.getSnapshot().calls,
      frontendTools: this.tools.names,
      asking: conversation.permissions.map(({ toolCallId }) => toolCallId),
    };
  }
}
