import { titleOf } from '../../session/history.js';
import type { SessionState } from '../../session/state.js';
import type { Client, ClientState, Session } from '../../session/types.js';
import { ACTIVITY, READ, WATCH } from '../../transport/extensions.js';
import type { ActiveConversation } from '../../transport/extensions.js';
import type { Unsent } from './unsent.js';

interface ActivityHost {
  /** A session in the background has new permission requests. */
  asked(session: Session): void;
  /** Closes a session in the background that has nothing left to do. */
  end(session: Session): void;
  changed(): void;
}

const ignore = (): void => undefined;

/** A turn runs, or a prompt will start one without the user. */
export const isBusy = ({ status, problem, queue }: SessionState): boolean =>
  status === 'running' ||
  (status !== 'closed' && !problem && (status !== 'ready' || queue.some(({ held }) => !held)));

/**
 * The conversations that run, wait for the user or are unread. One that the user has left while it
 * was busy stays open in the background, so that its agent can still use the page's tools.
 */
export class Activity {
  readonly #client: Client;
  readonly #host: ActivityHost;
  readonly #background = new Map<Session, { unsent?: Unsent; unsubscribe(): void }>();
  /** The gateway's list, with what has happened here since it came. */
  #listed: readonly ActiveConversation[] = [];
  #latest: readonly ActiveConversation[] = [];
  #isWatching = false;

  constructor(client: Client, host: ActivityHost) {
    this.#client = client;
    this.#host = host;
  }

  /** Follows the gateway's list, until the returned function is called. */
  start(): () => void {
    const stops = [
      this.#client.subscribe((state) => this.#watch(state)),
      this.#client.on('extension', ({ method, params }) => {
        if (method !== ACTIVITY || !this.#client.getSnapshot().gateway) return;
        this.#listed = (params as { conversations: ActiveConversation[] }).conversations;
        this.#host.changed();
      }),
      this.#client.on('deleted', ({ sessionId }) => {
        this.#unlist(sessionId);
        this.#host.changed();
      }),
    ];
    return () => {
      for (const stop of stops) stop();
      for (const session of this.#background.keys()) this.#release(session);
    };
  }

  /** It is the same list until something in it changes. */
  list(shown: Session | undefined): readonly ActiveConversation[] {
    const { elicitations } = this.#client.getSnapshot();
    const open = [...(shown ? [shown] : []), ...this.#background.keys()]
      .map((session) => session.getSnapshot())
      .filter(({ status }) => status === 'ready' || status === 'running');
    const own = open.flatMap((state) => {
      const asks =
        state.permissions.length > 0 || elicitations.some((e) => e.sessionId === state.id);
      return asks || isBusy(state) ? this.#describe(state, asks ? 'needs-user' : 'running') : [];
    });
    const others = this.#listed.filter((one) => !open.some(({ id }) => this.#is(one, id)));
    const all = [...own, ...others];
    return JSON.stringify(all) === JSON.stringify(this.#latest)
      ? this.#latest
      : (this.#latest = all);
  }

  find(id: string): Session | undefined {
    return [...this.#background.keys()].find((session) => session.id === id);
  }

  /** Keeps a session open for as long as it is busy. `unsent` goes on storing its queue. */
  keep(session: Session, unsent?: Unsent): void {
    let seen: SessionState | undefined;
    let hasRun = false;
    const kept = { unsent, unsubscribe: ignore };
    this.#background.set(session, kept);
    kept.unsubscribe = session.subscribe((state) => {
      const before = seen;
      seen = state;
      hasRun ||= state.status === 'running';
      unsent?.save();
      if (state.permissions !== before?.permissions) this.#host.asked(session);
      const keys = ['status', 'problem', 'queue', 'permissions', 'title'] as const;
      if (keys.every((key) => state[key] === before?.[key])) return;
      // The turn that has just ended must first settle its promise.
      if (isBusy(state)) this.#host.changed();
      else queueMicrotask(() => this.#finish(session, hasRun));
    });
  }

  /** The user opens this conversation. Returns true if it was in the background. */
  takeBack(id: string): boolean {
    const session = this.find(id);
    this.#unlist(id);
    if (session) this.#release(session);
    return Boolean(session);
  }

  /** The user has seen its turn end. */
  read(sessionId: string): void {
    this.#unlist(sessionId);
    if (this.#isWatching) this.#client.request(READ, { sessionId }).catch(ignore);
  }

  get #agent(): string {
    return this.#client.getSnapshot().gateway?.agent ?? '';
  }

  #is(one: ActiveConversation, id: string): boolean {
    return one.id === id && one.agent === this.#agent;
  }

  #describe(state: SessionState, status: ActiveConversation['status']): ActiveConversation {
    return { id: state.id, agent: this.#agent, status, title: titleOf(state) };
  }

  #unlist(id: string): void {
    this.#listed = this.#listed.filter((one) => !this.#is(one, id));
  }

  #watch({ status, gateway }: ClientState): void {
    const was = this.#isWatching;
    this.#isWatching =
      Boolean(gateway?.history) && (status === 'ready' || status === 'auth-required');
    // It fails only with the connection, and is sent again on the next.
    if (this.#isWatching && !was) this.#client.request(WATCH, {}).catch(ignore);
  }

  #finish(session: Session, hasRun: boolean): void {
    const state = session.getSnapshot();
    if (!this.#background.has(session) || isBusy(state)) return;
    const last = state.timeline.at(-1);
    if (state.status === 'ready') this.#unlist(state.id);
    if (hasRun && state.status === 'ready' && last?.type === 'turn-end') {
      const unread = last.stopReason === 'cancelled' ? [] : [this.#describe(state, 'unread')];
      this.#listed = [...unread, ...this.#listed];
    }
    this.#background.get(session)!.unsent?.leave();
    this.#release(session);
    this.#host.end(session);
    this.#host.changed();
  }

  #release(session: Session): void {
    const { unsent, unsubscribe } = this.#background.get(session)!;
    this.#background.delete(session);
    unsent?.stop();
    unsubscribe();
  }
}
