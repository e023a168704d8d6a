import type { AppHost } from '../../apps/types.js';
import type { Recording } from '../../replay/format.js';
import type { ContentBlock, StopReason } from '../../session/state.js';
import { DELETED } from '../../session/sessions.js';
import type { Client, ClientState, Session } from '../../session/types.js';
import { ProblemError, type Problem } from '../../transport/problem.js';
import type { Outgoing } from '../outbox.js';
import type { Owner } from '../owner.js';
import type { ConversationState, Mention } from '../types.js';
import { Activity, isBusy } from './activity.js';
import type { PromptEditor } from './editor.js';
import { Identity } from './identity.js';
import { LastSession } from './last-session.js';
import { LiveOptions } from './options.js';
import { Problems } from './problems.js';
import { AgentRequests } from './requests.js';
import { ShownSession } from './shown-session.js';
import type { Source } from './source.js';
import { stopSession } from './stop.js';
import { SessionSwitcher } from './session-switcher.js';
import { recoverUnsent } from './unsent.js';
import { warningsOf } from './warnings.js';

export { openSource } from './source.js';

/** How long to wait for `session/close`, so that a hung agent does not block a switch. */
const LEAVE_MS = 500;

const ignore = (): void => undefined;

function agentTitleOf({ agent, gateway }: ClientState): string | undefined {
  const listed = gateway?.agents.find(({ name }) => name === gateway.agent);
  return listed && listed.title !== listed.name ? listed.title : (agent?.title ?? agent?.name);
}

/** One user's sessions with one agent: the part of the store that needs a client, loaded on first use. */
export class AgentSessions {
  readonly client: Client;
  readonly apps: AppHost;
  readonly problems: Problems;
  readonly requests: AgentRequests;
  readonly activity: Activity;
  readonly #owner: Owner;
  readonly #source: Source;
  readonly #switcher: SessionSwitcher;
  readonly #options: LiveOptions;
  readonly #identity: Identity;
  readonly #last: LastSession;
  readonly #stops: (() => void)[] = [];
  #shown?: ShownSession;
  #editor?: PromptEditor;
  /** Set while it is being replaced. Sessions that close then cause no event or notice. */
  #leaving = false;
  #keepsTurn = false;
  #closed = false;

  constructor(owner: Owner, source: Source) {
    const { client, apps, player } = source;
    const changed = (): void => this.#changed();
    this.#owner = owner;
    this.#source = source;
    this.client = client;
    this.apps = apps;
    this.requests = new AgentRequests(owner);
    this.activity = new Activity(client, {
      asked: (session) => this.requests.offer(session),
      end: (session) => void this.#switcher.end(session),
      changed,
    });
    this.#identity = new Identity(owner, client);
    this.#last = new LastSession(owner, client);
    this.#switcher = new SessionSwitcher(client, {
      identified: () => this.#identity.settled(),
      options: () => {
        const { cwd, instructions, mode } = owner.options;
        return { cwd: cwd || undefined, ...(!player && { instructions, mode }) };
      },
      first: () => (player ? { remembered: false } : this.#last.first()),
      missed: (id, problem) => this.#missed(id, problem),
      leaving: () => owner.leaving(),
      takeBack: (id) => this.activity.takeBack(id),
      opened: (session, keepRunning) => this.#opened(session, keepRunning),
      changed,
    });
    this.problems = new Problems({
      blocking: () => this.#switcher.problem,
      warnings: () => warningsOf(owner, this.#options, apps.getSnapshot(), this.#switcher.status),
      inTranscript: () => {
        const last = this.session?.getSnapshot().timeline.at(-1);
        return last?.type === 'turn-end' ? last.problem : undefined;
      },
      arose: (problem) => owner.emit('problem', problem),
      changed,
    });
    const open = (id?: string): void =>
      void this.open(id).catch((error: unknown) => this.problems.report(error));
    this.#options = new LiveOptions(
      {
        client,
        apps,
        // An agent learns of servers only as a session opens, and an empty one costs nothing to replace.
        serverAdded: () => this.session && this.#isEmpty && !owner.options.sessionId && open(),
        sessionIdChanged: open,
        tokenChanged: () => this.#tokenChanged(),
      },
      owner.options,
    );
  }

  get session(): Session | undefined {
    return this.#shown?.session;
  }

  get state(): Partial<ConversationState> {
    if (this.#closed) return {};
    const { client, apps, session } = this;
    const { player, guest } = this.#source;
    const state = client.getSnapshot();
    const isOurs = (id?: string): boolean => !this.#leaving && (!id || id === session?.id);
    return {
      ...this.#shown?.summary,
      status: guest?.standingBy ? 'ready' : this.#switcher.status,
      placeInLine: guest?.place,
      problem: this.#switcher.problem,
      notices: this.#leaving ? [] : this.problems.notices,
      agent: state.gateway?.agent,
      agentTitle: agentTitleOf(state),
      capabilities: state.capabilities,
      authMethods: state.authMethods,
      history: state.history,
      servers: apps.getSnapshot().servers,
      client,
      apps,
      session,
      player,
      playback: player?.getSnapshot(),
      empty: this.#isEmpty,
      activity: player ? [] : this.activity.list(session),
      editing: this.#editor?.editing,
      queue: session?.getSnapshot().queue,
      permissions: this.#leaving ? [] : this.requests.permissions(session),
      elicitations: state.elicitations.filter(({ sessionId }) => isOurs(sessionId)),
    };
  }

  /** False while a conversation that may have a history is on its way, so that no greeting flashes. */
  get #isEmpty(): boolean {
    const state = this.session?.getSnapshot();
    if (!state) {
      if (this.#source.guest?.expectsNewConversation) return true;
      const { user, current } = this.#owner.records;
      const mayReturn = this.#last.first().id ?? (user === undefined && current.connectionId);
      return !(this.#switcher.status === 'connecting' && mayReturn);
    }
    const { calls } = this.apps.getSnapshot();
    return state.timeline.length === 0 && !calls.some(({ sessionId }) => sessionId === state.id);
  }

  start(): void {
    const { client, apps, problems } = this;
    const owner = this.#owner;
    const { player } = this.#source;
    this.sync();
    this.#stops.push(
      client.attend(),
      this.activity.start(),
      apps.subscribe(() => this.#changed()),
      client.on('update', ({ session, ...detail }) => {
        if (this.#switcher.owns(session)) owner.emit('update', detail);
      }),
      client.on('turn-end', ({ session, ...detail }) => {
        if (this.#leaving || !this.#switcher.owns(session)) return;
        if (session === this.session) this.activity.read(session.id);
        if (detail.problem) problems.report(detail);
        else this.requests.forgetForms();
        owner.emit('turn-end', detail);
      }),
      client.on('problem', (problem) => {
        if (problem.code === 'bad-update') owner.emit('problem', problem);
        else problems.report({ problem });
      }),
      client.on('deleted', ({ sessionId }) => owner.records.removeSession(sessionId)),
      player?.subscribe(() => this.#changed()) ?? ignore,
    );
    const unsubscribe = client.subscribe((state) => this.#clientChanged(state));
    // A client that is already connected names its user at once, which may end this connection.
    if (this.#closed) return unsubscribe();
    this.#stops.push(unsubscribe);
    this.current().catch(ignore);
  }

  sync(): void {
    if (!this.#leaving && !this.#source.player) this.#options.apply(this.#owner.options);
    this.#source.guest?.recheck?.();
  }

  save(): void {
    const { session, client } = this;
    const { records } = this.#owner;
    this.#shown?.unsent?.save();
    if (!session || this.#leaving || !client.getSnapshot().gateway) return;
    const active = this.activity.list(session).filter(({ status }) => status !== 'unread');
    const busy = active.some(({ id }) => id === session.id) ? 'shown' : active[0] && 'other';
    if (busy !== records.current.busy && this.#switcher.status !== 'reconnecting')
      records.save({ busy });
  }

  announce(): void {
    if (!this.#leaving) this.problems.announce();
  }

  /** The session that can take a prompt of the user whom the token names. */
  async current(): Promise<Session> {
    // A guest whose time is up starts over, with a client that has no conversation to bring back.
    if (this.#switcher.problem?.code === 'guest-expired') this.#owner.reconnect();
    await Promise.all([this.#switcher.current().catch(this.#afterCheck), this.#identity.settled()]);
    const problem = await this.#shown?.settled();
    await this.#identity.settled();
    if (problem) throw new ProblemError(problem);
    return this.#switcher.session!;
  }

  async connect(): Promise<void> {
    const { guest } = this.#source;
    this.problems.clear();
    await Promise.race([this.current(), ...(guest ? [guest.whenStandingBy()] : [])]);
  }

  /** Opens a conversation even for a guest who has sent no prompt. */
  requireSession(): Promise<Session> {
    this.#source.guest?.wake();
    return this.current();
  }

  prompt(session: Session, prompt: Outgoing): Promise<StopReason> {
    return this.#shown?.session === session
      ? this.#shown.prompt(prompt)
      : session.prompt(prompt.content);
  }

  stop(session: Session): void {
    stopSession(this.#owner, session);
  }

  async sendHeld(): Promise<void> {
    await this.connect();
    this.#owner.emit('sent', undefined);
    this.session?.promptQueue.sendHeld();
  }

  /** Loads the editor of the session on show. A failure becomes a notice. */
  withEditor(use: (editor: PromptEditor) => unknown): void {
    const { session } = this;
    const isShown = (): boolean => session === this.session && !this.#leaving;
    const host = { isShown, open: (id?: string) => this.open(id, { carry: true }) };
    import('./editor.js')
      .then(({ PromptEditor }) => {
        if (session && isShown())
          return use((this.#editor ??= new PromptEditor(session, this.#owner, host)));
        return undefined;
      })
      .catch((error: unknown) => this.problems.report(error));
  }

  async read(file: File | Mention): Promise<ContentBlock> {
    this.#source.guest?.wake();
    try {
      const [{ readFile }] = await Promise.all([import('./attachments.js'), this.client.connect()]);
      return await readFile(file, this.client.getSnapshot());
    } catch (error) {
      this.problems.report(error);
      throw error;
    }
  }

  /** With `carry`, the draft stays in the composer. */
  async open(id?: string, { carry = false, keepRunning = false } = {}): Promise<void> {
    const { guest } = this.#source;
    if (guest?.standingBy && !id) return;
    if (this.#switcher.problem?.code === 'guest-expired') return this.#owner.reconnect();
    guest?.wake();
    const shown = this.#shown;
    const left = shown && id !== shown.session.id ? shown : undefined;
    const isGone = this.#switcher.problem?.code === DELETED.code;
    const resume = left?.session.promptQueue.pause();
    if (!carry && !isGone) left?.unsent?.park(id ? 'other' : 'new');
    try {
      await this.#switcher.open(id, keepRunning);
      if (left && isGone) recoverUnsent(this.#owner, left.session.id);
    } catch (error) {
      if (!this.#leaving) left?.unsent?.unpark();
      throw error;
    } finally {
      resume?.();
    }
  }

  async delete(id: string): Promise<void> {
    if (this.session?.id === id) await this.open(undefined, { carry: true });
    this.#source.guest?.wake();
    await this.client.deleteSession(id);
  }

  async record(): Promise<Recording> {
    const [{ record }, session] = await Promise.all([
      import('../../replay/record.js'),
      this.session ?? this.requireSession(),
    ]);
    return record({ apps: this.apps, session });
  }

  /** Stores the draft and the queue with their conversation, before another user's or source's records open. */
  park(next: 'new' | 'other', keepRunning = false): void {
    this.#keepsTurn = keepRunning;
    if (!this.#source.borrowed) this.session?.promptQueue.pause();
    this.#shown?.unsent?.park(next);
    this.#shown?.unsent?.leave();
    this.#leaving = true;
  }

  stopSaving(): void {
    this.#shown?.unsent?.leave();
    this.#leaving = true;
  }

  /** Ends the session on show, to make way for another connection. */
  async leave(): Promise<void> {
    if (this.#closed) return;
    this.stopSaving();
    await this.#owner.leaving();
    const isKept = this.#keepsTurn && this.session && isBusy(this.session.getSnapshot());
    const ending = this.#source.borrowed || isKept ? undefined : this.#switcher.end();
    await Promise.race([ending, new Promise((resolve) => setTimeout(resolve, LEAVE_MS))]);
    this.close();
  }

  /** A gateway keeps the running turn for the store that comes next. */
  close(): void {
    if (this.#closed) return;
    this.#closed = this.#leaving = true;
    this.#shown?.unsent?.stop();
    this.#shown?.close();
    this.#identity.close();
    this.#owner.changed();
    // In this order, or the requests that wait would be denied on the way out.
    this.#source.close();
    for (const stop of this.#stops) stop();
  }

  readonly #afterCheck = async (error: unknown): Promise<never> => {
    await this.#identity.settled();
    throw error;
  };

  #changed(): void {
    if (!this.#leaving) this.#owner.changed();
  }

  #clientChanged(state: ClientState): void {
    const owner = this.#owner;
    if (this.#leaving) return;
    if (state.status === 'ready') this.#source.guest?.admitted();
    if (!this.#source.player) this.#identity.clientChanged(state);
    if (this.#leaving) return;
    owner.choices.agents = state.gateway?.agents ?? owner.choices.agents;
    // Until the user is known, the agent is a guess from the last user's record.
    const wasGuess = owner.agent && owner.choices.agent === undefined && !owner.records.user;
    if (state.problem?.code === 'unknown-agent' && wasGuess) {
      owner.choices.agent = '';
      owner.reconnect();
    }
    this.#changed();
  }

  #tokenChanged(): void {
    if (this.#source.borrowed) return;
    this.#identity.tokenChanged();
    // A framework may pass a new function on each render, which is no reason to try again.
    if (typeof this.#owner.options.token === 'string' && this.#switcher.problem) {
      this.connect().catch(ignore);
    }
  }

  #missed(id: string, { code }: Problem): void {
    const owner = this.#owner;
    if (id === owner.records.unclaimed?.sessionId) return;
    recoverUnsent(owner, id);
    if (code === 'session-not-found') this.problems.report({ problem: DELETED }, 'warning');
  }

  #opened(session: Session, keepRunning: boolean): boolean {
    if (this.#leaving) return keepRunning;
    const { problems, requests } = this;
    const { player, guest } = this.#source;
    guest?.opened();
    const before = this.#shown;
    const kept = keepRunning && before && isBusy(before.session.getSnapshot()) ? before : undefined;
    if (!kept) before?.unsent?.leave();
    before?.close();
    this.#editor = undefined;
    this.#shown = new ShownSession(session, {
      owner: this.#owner,
      problems,
      requests,
      saves: !player,
    });
    if (!player) this.#last.opened(session);
    this.#shown.start();
    if (kept) this.activity.keep(kept.session, kept.unsent);
    player?.start(session, this.apps);
    return Boolean(kept);
  }
}
