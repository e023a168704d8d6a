import type {
  LoadSessionResponse,
  RequestPermissionRequest,
  RequestPermissionResponse,
} from '@agentclientprotocol/sdk';
import { sameItems } from '../transport/checks.js';
import {
  END_AGENT,
  META,
  ownMeta,
  TURN,
  type RecordMeta,
  type TurnNotification,
} from '../transport/extensions.js';
import { randomId } from '../transport/id.js';
import { ProblemError, type Problem } from '../transport/problem.js';
import { SAVE, type OpenedMeta } from '../transport/saved.js';
import { WritableStore } from '../transport/store.js';
import { PendingRequests } from './pending-requests.js';
import {
  findToolCall,
  foldTerminal,
  foldToolCall,
  foldTurnEnd,
  foldTurnStart,
  toSnapshot,
} from './fold.js';
import type { Folded, TurnOutcome } from './fold.js';
import type { ClientServices } from './client-services.js';
import { instructionsBlock, takesInstructions, withoutInstructions } from './instructions.js';
import { SessionData } from './session-data.js';
import { PendingContext } from './pending-context.js';
import { checkPrompt, checkSize, toBlocks, withContext } from './prompts.js';
import { actionRequest, agentRequest } from './requests.js';
import { SavedPrompts } from './saved-prompts.js';
import { SavedValues } from './saved-values.js';
import type {
  ContentBlock,
  PromptContext,
  RememberedAnswer,
  SessionState,
  StopReason,
  Terminal,
  ToolCall,
} from './state.js';
import { given } from './timeline.js';
import { Turns } from './turns.js';
import type { ActionToAuthorize, Client, PromptOptions, PromptQueue, Session } from './types.js';

export const SESSION_CLOSED: Problem = {
  code: 'session-closed',
  message: 'This conversation was closed.',
  remedy: 'Open it again, or start a new one.',
};

type Fields = Folded & Omit<SessionState, keyof Folded>;

function differs(one: Fields, other: Fields): boolean {
  for (const key in one) if (one[key as keyof Fields] !== other[key as keyof Fields]) return true;
  return false;
}

/** One conversation of a client. What is not in {@link Session} is for the client's other parts. */
export class OpenSession implements Session {
  readonly id: string;
  readonly getSnapshot: Session['getSnapshot'];
  readonly subscribe: Session['subscribe'];
  cwd: string;
  data: SessionData;
  instructions: string | undefined;
  /** The instructions must still go with a prompt. */
  #uninstructed = false;
  /** They went with the prompt of the running turn. */
  #instructing = false;
  readonly #services: ClientServices;
  readonly #store: WritableStore<SessionState>;
  readonly #turns: Turns;
  readonly #requests: PendingRequests;
  readonly #ofSubagents = new WeakSet<object>();
  readonly #closer = new AbortController();
  #phase: 'loading' | 'attached' | 'detached' | 'closed' = 'loading';
  #problem: Problem | undefined;
  readonly #context = new PendingContext();
  readonly saved = new SavedValues((key, value) =>
    this.#services.once(async (agent) => {
      const params = { sessionId: this.id, key, value };
      checkSize('What is to be saved', params, this.client.getSnapshot());
      return agent.request(SAVE, params);
    }),
  );
  readonly #savedPrompts: SavedPrompts;
  /** The data from before a replay. It is published until the replay is complete. */
  #beforeReplay: SessionData | undefined;
  #published: Fields;

  constructor(services: ClientServices, id: string, cwd: string) {
    this.#services = services;
    this.id = id;
    this.cwd = cwd;
    this.data = new SessionData(id);
    this.#requests = new PendingRequests(services.broker, (request) => {
      this.#publish();
      if (request) services.emit('permission', { session: this, request });
    });
    this.#turns = new Turns({
      attached: () => this.#phase === 'attached',
      journaled: () => services.reconnector.gateway !== undefined,
      prepare: ({ content, context = [] }) => {
        const prompt = withContext(content, context);
        if (this.#uninstructed && takesInstructions(prompt)) {
          prompt.push(instructionsBlock(this.instructions!));
        }
        checkPrompt(prompt, this.client.getSnapshot());
        return prompt;
      },
      unused: ({ context }) => this.#context.giveBack(context),
      report: (problem) => services.emit('problem', problem),
      send: (prompt, meta) =>
        services.once((agent) =>
          agent.request('session/prompt', { sessionId: id, prompt, _meta: { [META]: meta } }),
        ),
      sendCancel: () => {
        services.sendCancel(id);
        this.#requests.cancel();
        services.abortWork(this);
      },
      started: (prompt, origin) => {
        const shown = prompt.flatMap((block) => withoutInstructions(block) ?? []);
        this.#instructing = shown.length < prompt.length;
        this.data.conversation = foldTurnStart(this.data.conversation, shown, origin);
        this.#publish();
      },
      ended: (outcome) => this.#turnEnded(outcome),
      changed: () => this.#publish(),
    });
    this.#savedPrompts = new SavedPrompts(this.saved, this.#turns, this.#context);
    this.#store = new WritableStore<SessionState>(toSnapshot((this.#published = this.#fields())));
    this.getSnapshot = this.#store.getSnapshot;
    this.subscribe = this.#store.subscribe;
  }

  get client(): Client {
    return this.#services.client;
  }

  get planHistory(): Session['planHistory'] {
    return this.data.planHistory;
  }

  get cursors(): Session['cursors'] {
    return this.data.cursors.values();
  }

  get promptQueue(): PromptQueue {
    return this.#turns;
  }

  get closed(): AbortSignal {
    return this.#closer.signal;
  }

  [Symbol.asyncIterator](): AsyncIterator<SessionState> {
    return this.#store[Symbol.asyncIterator]();
  }

  async prompt(
    content: string | readonly ContentBlock[],
    { origin, signal, id = randomId() }: PromptOptions = {},
  ): Promise<StopReason> {
    const blocks = toBlocks(content);
    if (this.client.getSnapshot().status === 'error') await this.client.connect();
    const problem = this.#phase === 'closed' ? SESSION_CLOSED : this.#problem;
    if (problem) throw new ProblemError(problem);
    if (signal?.aborted) return 'cancelled';
    const context = this.#context.take();
    return this.#turns.add({ id, content: blocks, ...given({ origin, context }) }, signal);
  }

  cancel(subagentId?: string): void {
    if (subagentId !== undefined) return this.#services.sendCancel(subagentId);
    this.#turns.cancel();
    this.#requests.cancel();
  }

  async endAgent(): Promise<void> {
    if (!this.#turns.running) return;
    const { reconnector } = this.#services;
    const sessionId = this.id;
    this.cancel();
    if (reconnector.gateway)
      await this.#services.call((agent) => agent.request(END_AGENT, { sessionId }));
    else {
      const { connection } = reconnector;
      this.#turns.abandon();
      connection?.close();
    }
  }

  unqueue(id: string): void {
    if (this.getSnapshot().queue.some((queued) => queued.id === id)) this.#turns.remove(id);
  }

  answer(requestId: string, optionId: string): boolean {
    return this.#requests.answer(requestId, optionId);
  }

  forgetAnswer(id?: string): void {
    this.#requests.answers.forget(id);
  }

  restoreAnswers(answers: readonly RememberedAnswer[]): void {
    this.#requests.answers.add(answers);
  }

  setContext(key: string, context?: Omit<PromptContext, 'key'>): void {
    this.#context.set(key, context);
    this.#publish();
  }

  async setMode(modeId: string): Promise<void> {
    const sessionId = this.id;
    await this.#services.call((agent) => agent.request('session/set_mode', { sessionId, modeId }));
    this.data.conversation = { ...this.data.conversation, modeId };
    this.#publish();
  }

  async setConfigOption(configId: string, value: string | boolean): Promise<void> {
    const choice = typeof value === 'boolean' ? { type: 'boolean' as const, value } : { value };
    const params = { sessionId: this.id, configId, ...choice };
    this.data.configure(
      await this.#services.call((agent) => agent.request('session/set_config_option', params)),
    );
    this.#publish();
  }

  async close(): Promise<void> {
    const attached = this.#phase === 'attached';
    // For a conversation store, the gateway keeps the queue. The emptied one must not overwrite it.
    this.#savedPrompts.stopped = this.#turns.holdsOnFailure;
    this.saved.flush();
    if (attached) this.cancel();
    this.dispose();
    if (attached && this.client.getSnapshot().capabilities.close) {
      await this.#services.once((agent) => agent.request('session/close', { sessionId: this.id }));
    }
  }

  async authorize(action: ActionToAuthorize, signal?: AbortSignal): Promise<boolean> {
    const request = actionRequest(this, action);
    const stop = this.closed.aborted ? this.closed : signal;
    return (await this.#requests.judge(request, this.cwd, stop)).outcome === 'allowed';
  }

  async requestPermission(
    { sessionId, toolCall, options }: RequestPermissionRequest,
    signal: AbortSignal,
  ): Promise<RequestPermissionResponse> {
    const { data } = this;
    const path = data.paths.get(sessionId) ?? [];
    data.conversation = foldToolCall(data.conversation, toolCall, path, true);
    this.#publish();
    const call = findToolCall(data.conversation, toolCall.toolCallId);
    if (!call) return { outcome: { outcome: 'cancelled' } };
    const stop = this.#turns.stopping ? AbortSignal.abort() : signal;
    const request = agentRequest(this, call, options);
    if (path.length > 0) this.#ofSubagents.add(request);
    const { optionId } = await this.#requests.judge(request, this.cwd, stop);
    return {
      outcome:
        optionId === undefined ? { outcome: 'cancelled' } : { outcome: 'selected', optionId },
    };
  }

  findToolCall(toolCallId: string): ToolCall | undefined {
    return findToolCall(this.#published, toolCallId);
  }

  instruct(instructions: string | undefined, isNew: boolean): void {
    this.instructions = instructions;
    this.#uninstructed =
      isNew && Boolean(instructions?.trim()) && !this.#services.reconnector.takesSystemPrompt;
  }

  showTerminal(id: string, changes: Partial<Terminal>): void {
    this.data.conversation = foldTerminal(this.data.conversation, id, changes);
    this.#publish();
  }

  /** Takes a `session/update` or a turn record, for this session or one of its subagents. */
  receive(method: string, params: { sessionId: string; update?: unknown }): void {
    const seq = ownMeta<RecordMeta>(params)?.seq;
    if (seq !== undefined) {
      if (seq === 1 && this.data.seq > 0 && this.#phase !== 'attached') this.startReplay();
      if (seq <= this.data.seq) return;
      this.data.seq = seq;
    }
    if (method === TURN) {
      const turn = params as TurnNotification;
      if (turn.phase === 'start') this.#turns.start(turn.promptId, turn.prompt, turn.origin);
      else this.#turns.end(turn.promptId, turn);
      return;
    }
    const { sessionId, update: raw } = params;
    const replay = this.#beforeReplay !== undefined;
    const plain = this.#services.reconnector.gateway === undefined;
    if (plain && sessionId === this.id && this.data.echoes(raw)) return;
    if (this.data.addCursor(raw, sessionId === this.id)) return;
    const update = this.data.add(sessionId, raw, replay && plain);
    this.#publish();
    if (update) this.#services.updated({ session: this, sessionId, update, replay });
    else this.#services.skipped(raw);
  }

  /** History is about to come from its start. It replaces the transcript in one step, when it is whole. */
  startReplay(): void {
    this.#beforeReplay ??= this.data;
    this.data = new SessionData(this.id);
  }

  attach(response: LoadSessionResponse): void {
    if (this.#phase === 'closed') return;
    if (this.#beforeReplay && !this.#services.reconnector.gateway) this.data.endReplayedTurn();
    this.#beforeReplay = this.#problem = undefined;
    this.#phase = 'attached';
    const { cwd = this.cwd, revision } = ownMeta<OpenedMeta>(response) ?? {};
    this.cwd = cwd;
    this.data.configure(response);
    this.saved.attach(revision);
    this.#turns.resume();
  }

  /**
   * `waiting`: the connection is on its way back. `failed`: it has given up, and the client says why.
   * `refused`: the connection is fine, and this session alone cannot go on.
   */
  detach(how: 'waiting' | 'failed' | 'refused', problem: Problem): void {
    if (this.#phase === 'closed') return;
    this.#phase = 'detached';
    this.saved.detach();
    this.data = this.#beforeReplay ?? this.data;
    this.#beforeReplay = undefined;
    if (how === 'refused') this.#problem = problem;
    if (how === 'waiting') this.#turns.interrupt(problem);
    else {
      this.#turns.fail(problem);
      this.#requests.cancel(({ source }) => source !== 'app');
    }
    this.#publish();
  }

  dispose(problem = SESSION_CLOSED): void {
    if (this.#phase === 'closed') return;
    this.saved.flush();
    this.detach('failed', problem);
    this.#phase = 'closed';
    this.#requests.cancel();
    this.#closer.abort();
    this.#services.release(this);
    this.#publish();
    this.#store.end();
  }

  #turnEnded({ stopReason, problem }: TurnOutcome): void {
    this.data.conversation = foldTurnEnd(this.data.conversation, { stopReason, problem });
    if (this.#beforeReplay) return;
    const broken = problem !== undefined || stopReason === 'cancelled';
    if (this.#instructing && !broken) this.#uninstructed = false;
    // A subagent may work on after its parent's turn, and still needs its answer.
    this.#requests.cancel(
      (request) => request.source === 'agent' && (broken || !this.#ofSubagents.has(request)),
    );
    this.#publish();
    this.#services.turnEnded({ session: this, ...given({ stopReason, problem }) });
  }

  #fields(previous?: Fields): Fields {
    const { conversation, log } = this.#beforeReplay ?? this.data;
    const { queue, running, stopping } = this.#turns;
    const live = running ? 'running' : 'ready';
    return {
      id: this.id,
      ...conversation,
      cwd: this.cwd,
      status: this.#phase === 'attached' ? live : this.#phase,
      problem: this.#problem,
      stopping,
      queue: previous && sameItems(previous.queue, queue) ? previous.queue : queue,
      context: this.#context.items,
      permissions: this.#requests.shown,
      answers: this.#requests.answers.all,
      log,
    };
  }

  #publish(): void {
    this.#savedPrompts.save();
    const previous = this.#published;
    const next = (this.#published = this.#fields(previous));
    if (differs(next, previous) || differs(previous, next)) this.#store.set(toSnapshot(next));
  }
}
