import { DELETED } from '../../session/sessions.js';
import type { ContentBlock, SessionState } from '../../session/state.js';
import type { Session } from '../../session/types.js';
import type { Problem } from '../../transport/problem.js';
import { CONTEXT_KEY, QUEUE_KEY } from '../../transport/saved.js';
import { joinTexts } from '../draft.js';
import type { Owner } from '../owner.js';
import type { SessionRecord } from '../records.js';
import { sameItems } from '../../transport/checks.js';

/** The record id for the draft of a conversation with no prompt. No history lists that, so the next new one gets it. */
const NEXT_NEW = '';

const FILES_LOST: Problem = {
  code: 'files-not-kept',
  message: 'Unsent files were too large for the browser’s storage, and were not kept.',
  remedy: 'Attach them again.',
};

const textOnly = <Item extends { content: readonly ContentBlock[] }>(item: Item): Item => ({
  ...item,
  content: item.content.filter(({ type }) => type === 'text'),
});

function withoutFiles(record: SessionRecord): SessionRecord {
  const queue = record.queue?.map((prompt) => ({
    ...textOnly(prompt),
    context: prompt.context?.map(textOnly),
    held: true,
  }));
  return {
    ...record,
    files: undefined,
    queue: queue?.filter(({ content }) => content.length > 0),
    context: record.context?.map(textOnly),
    incomplete: true,
  };
}

/** Storage can hold anything, so a list is taken only as far as its items have content. */
const listOf = <Item extends { content: unknown }>(list: readonly Item[] | undefined): Item[] =>
  Array.isArray(list) ? list.filter((item: Item | null) => item?.content) : [];

const isEmpty = ({ timeline, queue, status }: SessionState): boolean =>
  status !== 'running' && timeline.length + queue.length === 0;

/** Moves what a conversation that is gone still held into the draft. */
export function recoverUnsent({ records, draft }: Owner, id: string): void {
  const record = records.session(id);
  draft.merge(record.draft, listOf(record.files));
  for (const { content, origin } of listOf(record.queue)) if (!origin) draft.restore(content);
  records.removeSession(id);
}

/** Keeps the draft, queue, App context and "always" answers of one session in its record. */
export class Unsent {
  readonly #owner: Owner;
  readonly #session: Session;
  #saved: unknown[] = [];
  /** The composer now holds the draft of the conversation that comes next. */
  #parked = false;
  #stopped = true;

  constructor(owner: Owner, session: Session) {
    this.#owner = owner;
    this.#session = session;
  }

  /** Gives the session and the draft what the record holds, and keeps it current from now on. */
  restore(): Problem | undefined {
    const session = this.#session;
    const record = this.#owner.records.session(session.id);
    const { context, timeline } = session.getSnapshot();
    for (const item of listOf(record.context)) {
      if (!context.some(({ key }) => key === item.key)) session.setContext(item.key, item);
    }
    if (Array.isArray(record.answers)) session.restoreAnswers(record.answers);
    const last = timeline.at(-1);
    const held = last?.type === 'turn-end' && last.problem ? { held: true } : {};
    session.promptQueue.holdsOnFailure = true;
    session.promptQueue.restore(listOf(record.queue).map((prompt) => ({ ...prompt, ...held })));
    this.#takeDraft();
    this.#stopped = false;
    session.saved.answers.add(() => this.save());
    this.save();
    return record.incomplete ? FILES_LOST : undefined;
  }

  save(): void {
    const { id, status, answers } = this.#session.getSnapshot();
    if (this.#stopped || status === 'closed') return;
    const { queue, context } = this.#untaken();
    const files = this.#parked ? undefined : this.#readFiles();
    const now = [answers, ...context, ...queue, ...(files ?? [])];
    if (sameItems(now, this.#saved)) return;
    this.#saved = now;
    const record = { context, answers, queue, incomplete: false, ...(files && { files }) };
    this.#owner.records.saveSession(id, record, withoutFiles);
  }

  /** Moves the draft from the composer to the record. */
  park(next: 'new' | 'other'): void {
    const { records, draft } = this.#owner;
    const state = this.#session.getSnapshot();
    if (this.#parked || (isEmpty(state) && next === 'new')) return;
    this.#parked = true;
    records.saveSession(state.id, { files: [] });
    const id = isEmpty(state) ? NEXT_NEW : state.id;
    const before = records.session(id);
    const files = [...listOf(before.files), ...this.#readFiles()];
    records.saveSession(id, { draft: joinTexts(before.draft, draft.text), files }, withoutFiles);
    draft.clear();
  }

  /** The switch has failed, and the session stays on show. */
  unpark(): void {
    if (!this.#parked) return;
    this.#takeDraft();
    this.#parked = false;
    this.#saved = [];
    this.save();
  }

  /** The user is leaving the session. Its prompts wait there until they are asked for. */
  leave(): void {
    if (this.#stopped) return;
    const { id } = this.#session;
    this.stop();
    const queue = this.#untaken().queue.map((prompt) => ({ ...prompt, held: true }));
    const changes = this.#parked ? { queue } : { queue, files: [] };
    this.#owner.records.saveSession(id, changes, withoutFiles);
  }

  stop(): void {
    this.save();
    this.#stopped = true;
  }

  /** Leaves out what the gateway has stored, since a local copy could undo another browser's change. */
  #untaken(): Pick<SessionState, 'queue' | 'context'> {
    const { saved, promptQueue } = this.#session;
    const { context, problem } = this.#session.getSnapshot();
    // After a deletion elsewhere, the record is all that is left.
    const isTaken = (key: string): boolean =>
      saved.enabled && !saved.stateOf(key) && problem?.code !== DELETED.code;
    const stored = isTaken(QUEUE_KEY)
      ? listOf(saved.stored.get(QUEUE_KEY) as SessionState['queue'])
      : [];
    return {
      queue: promptQueue.unsent.filter(({ id }) => !stored.some((prompt) => prompt.id === id)),
      context: isTaken(CONTEXT_KEY) ? [] : context,
    };
  }

  #readFiles(): NonNullable<SessionRecord['files']> {
    return this.#owner.draft.files.filter(({ content }) => content) as never;
  }

  #takeDraft(): void {
    const { records, draft } = this.#owner;
    const state = this.#session.getSnapshot();
    for (const id of isEmpty(state) ? [state.id, NEXT_NEW] : [state.id]) {
      const record = records.session(id);
      records.saveSession(id, { draft: '', files: [], incomplete: false });
      draft.merge(typeof record.draft === 'string' ? record.draft : '', listOf(record.files));
    }
  }
}
