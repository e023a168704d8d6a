import { setTimeout as delay } from 'node:timers/promises';
import type { ContentBlock, PromptResponse, SessionUpdate } from '@agentclientprotocol/sdk';
import type { Logger } from 'pino';
import { TAKEN_OVER, TURN } from '../../transport/extensions.js';
import type { LoadMeta } from '../../transport/extensions.js';
import type { Params } from '../../transport/json-rpc.js';
import { ProblemError } from '../../transport/problem.js';
import type { ChangeTracker } from '../changes/change-tracker.js';
import { heapSize } from '../heap.js';
import { textOf } from '../operator/session-start.js';
import {
  agentStopped,
  cannotContinue,
  gatewayStopped,
  sessionClosed,
  takenOver,
} from '../problems.js';
import type { ConversationMemory } from '../request-memory.js';
import { Journal } from '../store/journal.js';
import { metadataOfPrompt, metadataOfUpdate } from '../store/records.js';
import type { Metadata, JournalRecord, Lease } from '../store/types.js';
import type { AgentProcess } from './agent-process.js';
import { Feed } from './feed.js';
import type { Setup } from './guards.js';
import type { Page } from './page.js';
import { reopenSession } from './reopen-session.js';
import { SavedState } from './saved-state.js';
import { isSetting, isState, settingsAfter, settingsOf } from './session-settings.js';
import { StatusKeeper } from './status-keeper.js';
import { needsSignIn } from './turn-outcome.js';
import { TurnRunner } from './turn-runner.js';
import type { Prompt } from './turn-runner.js';
import { unattendedTooLong } from './unattended.js';

/** How long closing waits for the agent, at each step. */
const CLOSE_MS = 5000;
const briefly = (step: Promise<unknown>): Promise<unknown> =>
  Promise.race([step.catch(() => {}), delay(CLOSE_MS, undefined, { ref: false })]);

type Holder = Page<OpenConversation>;

/** How a holder would open a conversation that is not running, and in which process. */
interface Opener {
  process: AgentProcess;
  setup(): Promise<Setup>;
}

/** A conversation in use: it lives in at most one process, and at most one page holds it. */
export class OpenConversation {
  readonly id: string;
  readonly turns: TurnRunner;
  readonly status: StatusKeeper;
  /** Called once the store has a change to its status or title, or has removed it. */
  onListingChange?: () => void;
  readonly saved: SavedState;
  readonly changes: ChangeTracker;
  readonly subagents = new Set<unknown>();
  /** The servers that its last page runs itself. */
  pageServers: readonly string[] = [];
  readonly memory: ConversationMemory;
  /** When its last page disconnected. */
  releasedAt = Date.now();
  process: AgentProcess | undefined;
  readonly #journal: Journal;
  readonly #onUnused: () => void;
  #feed: Feed<Holder> | undefined;
  #opener: Opener | undefined;
  #reopening: Promise<AgentProcess> | undefined;
  /** Between a load into the agent and the next prompt, since some agents replay after they answer. */
  #muted = false;
  /** Refuses the next prompt, which would run in a mode that the user did not choose. */
  #settingsLost: ProblemError | undefined;

  constructor(
    lease: Lease,
    changes: ChangeTracker,
    memory: ConversationMemory,
    log: Logger,
    onUnused: () => void,
  ) {
    this.changes = changes;
    this.memory = memory;
    this.id = lease.metadata.sessionId;
    this.#journal = new Journal(lease, {
      changing: (changes) => this.#countSettings(changes),
      stored: (record, waitedMs) => this.#feed?.push(record, waitedMs),
      failed: (reason) => {
        log.error({ problem: reason.problem }, 'conversation not stored');
        this.#abort(reason);
      },
    });
    this.#onUnused = onUnused;
    this.status = new StatusKeeper(this.#journal, () => this.onListingChange?.());
    this.turns = new TurnRunner(this.id, memory, (turn) => {
      this.#journal.append(TURN, turn);
      if (turn.phase !== 'start') this.saved.apps.turnEnded();
      if (turn.phase === 'failed') this.saved.queue.hold();
      this.status.turnChanged(turn, this.holder?.reportsReading === false);
      return this.#journal.flush();
    });
    this.saved = new SavedState(this, this.#journal, log);
  }

  get inUse(): boolean {
    return Boolean(this.process ?? this.holder ?? this.#reopening);
  }

  get metadata(): Readonly<Metadata> {
    return this.#journal.metadata;
  }

  get holder(): Holder | undefined {
    return this.#feed?.page;
  }

  /** The holder, once it can be asked things: it has every record, or the agent may be waiting on it. */
  get audience(): Holder | undefined {
    return this.#feed?.live || this.#reopening ? this.holder : undefined;
  }

  /** While records wait for the store: resolves when they have gone to the holder, or have failed. */
  pending(): Promise<void> | undefined {
    return this.#journal.pending();
  }

  congestion(): Promise<void> | undefined {
    return this.#journal.congestion() ?? this.holder?.congestion();
  }

  async *records(): AsyncIterable<JournalRecord> {
    await this.#journal.flush();
    if (this.#journal.seq > 0) yield* this.#journal.read();
  }

  closeJournal(): Promise<void> {
    this.memory.end();
    this.changes.memory.end();
    return this.#journal.close();
  }

  /** Restores the turns and saved values from the store, and fails a turn that was left open. */
  async restore(): Promise<void> {
    for await (const record of this.#journal.seq > 0 ? this.#journal.read() : []) {
      if (record.method === TURN) this.turns.restore(record);
    }
    await this.saved.restore();
    this.turns.end(gatewayStopped());
  }

  /** Gives a new conversation to the page that asked for it. */
  begin(page: Holder, process: AgentProcess, setup: Setup, answer: Params): void {
    this.#journal.note({ ...settingsOf(answer), instructions: textOf(setup.systemPrompt) });
    this.#bind(process);
    this.#hold(page, { process, setup: async () => setup }).live = true;
    if (page.closed) this.release();
  }

  /** Gives it to a page, with the records above `after` or with none, and then calls `answer`. */
  async open(
    page: Holder,
    opener: Opener,
    { after, revision: known }: Partial<LoadMeta>,
    answer: (revision: number) => void,
  ): Promise<void> {
    if (this.#journal.failure) throw this.#journal.failure;
    if (page.closed) return;
    const feed = this.#hold(page, opener);
    this.status.read();
    // It opens even if the agent cannot take it. A prompt then tries again, and says why.
    if (!this.process || this.#reopening) await this.live().catch(() => {});
    const revision = await this.saved.values.replay(page, known);
    await this.#journal.flush();
    await feed.replay(this.#journal, after ?? this.#journal.seq, () => answer(revision));
    if (feed.stopped) throw takenOver();
    this.process?.asks.deliver();
  }

  /** Detaches the page, which has disconnected or closed the session. */
  release(): void {
    this.#unhold();
    this.releasedAt = Date.now();
    this.process?.asks.deliver();
    void this.saved.queue.drain();
    this.#settle();
  }

  /** Detaches the agent's process, and ends a running turn with `reason`. */
  unbind(reason: Error): void {
    this.turns.end(reason);
    this.process?.remove(this, reason);
    this.process = undefined;
    this.#settle();
  }

  /** Resolves with its agent process, reopening the session there if need be. */
  live(): Promise<AgentProcess> {
    if (this.process && !this.#reopening) return Promise.resolve(this.process);
    return (this.#reopening ??= this.#reopen().finally(() => {
      this.#reopening = undefined;
      this.#settle();
    }));
  }

  prompt(prompt: Prompt, extra: Params, signal: AbortSignal): Promise<PromptResponse> {
    const outcome: Promise<PromptResponse> = this.turns.run(prompt, async () => {
      const process = await this.live();
      const run = await process.enforcer.admit(this, process, prompt.prompt);
      const lost = this.#settingsLost;
      this.#settingsLost = undefined;
      if (lost) throw lost;
      const { user } = process;
      await this.changes.prepare(user);
      this.#journal.note(metadataOfPrompt(prompt.prompt, this.metadata));
      this.#muted = false;
      const params = { ...extra, sessionId: this.metadata.agentSessionId };
      const send = (blocks: ContentBlock[]): Promise<PromptResponse> =>
        this.changes.during(user, prompt.prompt, (notes) =>
          process.stdio.peer.request(
            'session/prompt',
            { ...params, prompt: [...blocks, ...notes] },
            signal,
          ),
        );
      return () => run({ send, outcome, note: (metadata) => this.#journal.note(metadata) });
    });
    return outcome;
  }

  /** Passes on any other request of its holder. */
  async request(method: string, params: Params, signal: AbortSignal): Promise<Params> {
    const { stdio, enforcer } = await this.live();
    enforcer.checkRequest(method, params, this.metadata);
    if (method.startsWith('_')) this.#muted = false;
    const answer = await stdio.peer.request(method, this.toAgent(params), signal);
    const own = params.sessionId === this.id;
    if (own && method.startsWith('session/set_')) {
      this.#settingsLost = undefined;
      this.#journal.note(settingsAfter(this.metadata, method, params, answer));
    }
    await this.#journal.flush();
    return answer;
  }

  async rename(title: string): Promise<void> {
    const update = { sessionUpdate: 'session_info_update', title };
    this.#journal.note({ title, renamed: true });
    this.#journal.append('session/update', { sessionId: this.id, update });
    await this.#journal.flush();
    this.onListingChange?.();
  }

  /** Stops its turn, or one of its subagents. */
  cancel(sessionId: unknown = this.id): void {
    const whole = sessionId === this.id;
    if (whole) {
      void this.turns.dropWaiting();
      this.saved.queue.hold();
      this.process?.mcp.cancel(this);
    }
    this.process?.stdio.peer.notify('session/cancel', this.toAgent({ sessionId }));
    this.process?.asks.cancelPermissions(
      (id) => id === sessionId || (whole && this.subagents.has(id)),
    );
  }

  /** Ends a turn that has gone on with no page for too long. */
  abandon(): void {
    this.cancel();
    this.turns.end(unattendedTooLong());
  }

  /** For an agent that ignores `session/cancel`. The other turns in its process fail. */
  endAgent(): void {
    if (!this.turns.running) return;
    this.cancel();
    this.turns.end({ stopReason: 'cancelled' });
    this.process?.stop(agentStopped());
  }

  /** Ends its turn, and closes it in an agent that can close sessions. */
  async close(): Promise<void> {
    const feed = this.#feed;
    await this.#stop();
    const loadedMeanwhile = (): boolean => this.#feed !== undefined && this.#feed !== feed;
    if (loadedMeanwhile()) return;
    this.turns.end(sessionClosed());
    await this.pending();
    if (loadedMeanwhile()) return;
    const { process } = this;
    this.release();
    // Otherwise it stays in the process, which may be unable to load it again.
    if (process?.support.close) this.unbind(sessionClosed());
    else process?.endDaemons();
    await this.#offer(process, 'close');
  }

  /** Removes it from the journal, and from the agent's own store. */
  async delete(by: Holder, own: AgentProcess | undefined): Promise<void> {
    await this.#stop();
    const { process } = this;
    this.unbind(sessionClosed());
    await this.#journal.remove();
    if (this.holder !== by) this.holder?.tell(TAKEN_OVER, { sessionId: this.id, deleted: true });
    this.onListingChange?.();
    this.release();
    await this.#offer(process, 'close');
    // In another process, the same id may name another session.
    if (process || !own?.has(this.metadata.agentSessionId))
      await this.#offer(process ?? own, 'delete');
  }

  addSubagent(sessionId: string): void {
    this.memory.claim('subagents', this.memory.sizeOf('subagents') + heapSize([sessionId]));
    this.subagents.add(sessionId);
  }

  /** Journals a `session/update` from the agent. */
  update(params: Params): void {
    const update = Object(params.update) as SessionUpdate;
    if (this.#muted && !isState(update)) return;
    if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') {
      this.saved.apps.announce(update);
    }
    if (params.sessionId === this.metadata.agentSessionId) {
      if (this.turns.echoes(update) || (this.#reopening && isSetting(update))) return;
      if (update.sessionUpdate === 'session_info_update' && this.metadata.renamed) return;
      this.#journal.note(metadataOfUpdate(update, this.metadata));
    }
    this.#journal.append('session/update', this.toClient(params));
  }

  toClient(params: Params): Params {
    return params.sessionId === this.metadata.agentSessionId
      ? { ...params, sessionId: this.id }
      : params;
  }

  toAgent(params: Params): Params {
    const { agentSessionId } = this.metadata;
    return params.sessionId === this.id ? { ...params, sessionId: agentSessionId } : params;
  }

  #stop(): Promise<unknown> {
    if (this.turns.running) this.cancel();
    this.saved.queue.hold();
    return briefly(Promise.allSettled([this.turns.dropWaiting(), this.#reopening]));
  }

  /** Tells an agent that has this optional method. Its failure changes nothing here. */
  async #offer(process: AgentProcess | undefined, verb: 'close' | 'delete'): Promise<void> {
    if (!process?.support[verb]) return;
    await briefly(
      process.stdio.peer.request(`session/${verb}`, this.toAgent({ sessionId: this.id })),
    );
  }

  /** Settings that cannot be kept take it out of the agent, and reopening restores the stored ones. */
  #countSettings(changes: Partial<Metadata>): void {
    if (!(changes.modes ?? changes.configOptions)) return;
    try {
      this.memory.claim('settings', heapSize(settingsOf({ ...this.metadata, ...changes })));
    } catch (error) {
      if (this.turns.running) this.cancel();
      this.unbind(error as Error);
      throw error;
    }
  }

  /** Nothing more can be stored, so the agent must not work on and the page must know. */
  #abort(reason: ProblemError): void {
    const { holder } = this;
    if (this.turns.running) this.cancel();
    this.unbind(reason);
    this.release();
    // The errors for its open requests go out first.
    setImmediate(() => holder?.dismiss(reason));
  }

  #hold(page: Holder, opener: Opener): Feed<Holder> {
    const before = this.holder;
    this.#unhold();
    this.#opener = opener;
    this.#feed = new Feed(page);
    page.held.set(this.id, this);
    this.process?.asks.deliver();
    if (before !== page) before?.tell(TAKEN_OVER, { sessionId: this.id });
    return this.#feed;
  }

  #unhold(): void {
    if (this.#feed) this.#feed.stopped = true;
    this.holder?.held.delete(this.id);
    this.#feed = this.#opener = undefined;
    // Its page may have saved the queue before it heard of the failure.
    if (this.turns.hasFailed && !this.turns.pending()) this.saved.queue.hold();
  }

  #bind(process: AgentProcess): void {
    process.add(this);
    this.process = process;
  }

  #settle(): void {
    if (!this.inUse) this.#onUnused();
  }

  async #reopen(): Promise<AgentProcess> {
    if (!this.#opener) throw sessionClosed();
    const { process } = this.#opener;
    const setup = await this.#opener.setup();
    try {
      const lost = await reopenSession(process, setup, this.#journal, {
        bind: (isLoaded) => {
          this.#muted ||= isLoaded;
          this.#bind(process);
        },
        isBound: () => this.process !== undefined,
      });
      this.#settingsLost ??= lost;
      return process;
    } catch (error) {
      this.unbind(error as Error);
      const isClear = error instanceof ProblemError || needsSignIn(error);
      throw isClear ? error : cannotContinue(process.agent, error);
    }
  }
}
