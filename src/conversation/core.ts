import type { StopReason } from '../session/state.js';
import type { Problem } from '../transport/problem.js';
import { sameItems } from '../transport/checks.js';
import { Emitter, WritableStore } from '../transport/store.js';
import { Claim } from './claim.js';
import { Connector } from './connector.js';
import { Draft, joinTexts, textOf } from './draft.js';
import { Outbox, type Outgoing } from './outbox.js';
import type { Choices, Owner } from './owner.js';
import { Records } from './records.js';
import { share } from './snapshot.js';
import type { ConversationEvents, ConversationOptions, ConversationState } from './types.js';

const IDLE: ConversationState = {
  status: 'idle',
  notices: [],
  agents: [],
  empty: true,
  draft: '',
  files: [],
  queue: [],
  permissions: [],
  elicitations: [],
  activity: [],
  replaying: false,
};

/** Joins the store's parts, and decides what a change of source, key or user does to each. */
export class ConversationCore extends Emitter<ConversationEvents> implements Owner {
  readonly store = new WritableStore(IDLE);
  readonly records: Records = new Records(() => this.options);
  readonly draft: Draft = new Draft(() => this.changed());
  readonly outbox: Outbox = new Outbox(this);
  readonly connector: Connector = new Connector(this);
  readonly leaveTasks = new Set<() => Promise<unknown>>();
  choices: Choices = {};
  readonly #read: () => ConversationOptions;
  readonly #claim = new Claim({
    isOpen: () => Boolean(this.connector.connection?.session),
    isUnused: () => {
      const { empty, queue } = this.store.getSnapshot();
      return empty && queue.length === 0 && !this.options.sessionId && !this.replaying;
    },
    inherit: () => {
      this.connector.connection?.stopSaving();
      this.#openRecords(true);
      this.connector.supersede();
    },
  });
  #source?: unknown[];
  #token: unknown;
  /** The draft and the open record belong to different users or sources, so nothing is saved. */
  #switching = false;

  constructor(read: () => ConversationOptions) {
    super();
    this.#read = read;
  }

  get options(): ConversationOptions {
    return this.#read();
  }

  get agent(): string {
    return this.choices.agent ?? (this.records.unclaimed ?? this.records.current).agent ?? '';
  }

  get replaying(): boolean {
    return Boolean(this.options.replay) && !this.choices.live;
  }

  leaving(): Promise<unknown> {
    return Promise.allSettled([...this.leaveTasks].map((task) => task()));
  }

  async ready(): Promise<(prompt: Outgoing) => Promise<StopReason>> {
    const { connection, session } = await this.connector.current();
    return (prompt) => connection.prompt(session, prompt);
  }

  /** Applies the options as they are now. Equal values change nothing, as frameworks set them often. */
  sync(): void {
    const { src, agent, cwd, replay, client, id, token, storage, mounted = true } = this.options;
    const { connector, records } = this;
    const source = [src, agent, cwd, replay, client].map((value) => value || undefined);
    const isNew = !this.#source || !sameItems(source, this.#source);
    const scope = JSON.stringify([client ? '' : src, agent, cwd, id].map((value) => value || ''));
    this.#source = source;
    if (isNew) connector.connection?.park('new');
    if ((mounted || isNew) && !this.#claim.holds(scope)) {
      const { key } = this.#claim;
      this.#claim.take(scope, storage);
      records.writable = true;
      // An element that is back in the page carries on; one that was closed reads what is stored.
      if (isNew || !connector.started) this.#openRecords(key !== this.#claim.key);
      else records.move(this.#claim.key!);
    }
    if (token !== this.#token && records.user && !connector.connection && this.#token) {
      if (typeof token !== 'function') this.identify(undefined);
    }
    this.#token = token;
    if (isNew) {
      this.choices = {};
      connector.problem = undefined;
      if (connector.started) void connector.restart();
    }
    connector.connection?.sync();
    this.changed();
  }

  /** Leaves the records to the next store, such as that of an element mounted in this one's place. */
  release(): void {
    this.records.writable = false;
    this.#claim.release();
  }

  identify(user: string | undefined): void {
    const { records, draft, connector, agent } = this;
    if (user === records.user) return records.identify(user);
    const isAnother = records.user !== undefined;
    this.#switch(() => {
      if (isAnother) {
        connector.drop();
        draft.clear();
        this.outbox.remove((prompt) => !prompt.hasSameToken());
        this.choices = { live: this.choices.live };
      }
      records.identify(user);
      this.#loadDraft();
      if (isAnother || agent !== this.agent) connector.supersede();
    });
  }

  reconnect(): void {
    this.connector.supersede();
  }

  showRecording(reason: Problem): void {
    Object.assign(this.choices, { live: false, turnedAway: reason });
    void this.connector.restart();
  }

  changed(): void {
    if (this.#switching) return;
    const { connector, draft, outbox, records, choices, options, replaying } = this;
    const { connection } = connector;
    // A prompt that has not reached its session comes back from a reload as the draft.
    const unsent = outbox.waiting.filter(({ typed }) => typed).map((p) => textOf(p.content));
    const text = joinTexts(...unsent, draft.text);
    if (text !== (records.current.draft ?? '')) records.save({ draft: text });
    connection?.save();

    const previous = this.store.getSnapshot();
    const live = connection?.state;
    const problem = connector.busy ? undefined : (live?.problem ?? connector.problem);
    const status = connector.busy ? 'connecting' : (live?.status ?? (problem ? 'error' : 'idle'));
    const canChoose = !options.agent && !options.client && !replaying;
    const next = share(previous, {
      ...IDLE,
      ...live,
      status,
      problem,
      user: records.user || undefined,
      agent: this.agent || live?.agent,
      agentChosen: Boolean(this.agent),
      agents: (canChoose && choices.agents) || [],
      empty: !replaying && (live?.empty ?? true),
      draft: draft.text,
      files: draft.files,
      queue: [...(live?.queue ?? []), ...outbox.waiting],
      activity: (live?.activity ?? []).filter(
        ({ agent }) => canChoose || agent === (live?.agent ?? ''),
      ),
      wasBusy: records.current.busy,
      replaying,
    });
    this.store.set(next);
    if (status !== previous.status) this.emit('status', problem ? { status, problem } : { status });
    connection?.announce();
  }

  #openRecords(keepDraft: boolean): void {
    this.#switch(() => {
      if (!keepDraft) this.draft.clear();
      this.records.open(this.#claim.key!);
      this.#loadDraft();
    });
  }

  #loadDraft(): void {
    const { records } = this;
    const { sessionId, draft } = records.current;
    const wanted = this.options.sessionId;
    if (sessionId && wanted && wanted !== sessionId && draft) {
      records.saveSession(sessionId, { draft });
    } else this.draft.merge(draft);
  }

  #switch(steps: () => void): void {
    this.#switching = true;
    try {
      steps();
    } finally {
      this.#switching = false;
    }
    this.changed();
  }
}
