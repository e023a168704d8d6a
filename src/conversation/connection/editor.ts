import { forkParams, forkPointOf } from '../../session/fork.js';
import type { MessageEntry } from '../../session/state.js';
import type { Session } from '../../session/types.js';
import { FORK, type ForkPoint } from '../../transport/extensions.js';
import { ProblemError, toProblem } from '../../transport/problem.js';
import { textOf } from '../draft.js';
import type { Owner } from '../owner.js';
import type { Editing } from '../types.js';

interface EditorHost {
  /** False once the user has gone to another conversation. */
  isShown(): boolean;
  /** Opens a conversation, or a new one, and keeps the draft in the composer. */
  open(id?: string): Promise<void>;
}

const isPrompt = (entry: { type: string; role?: string }): entry is MessageEntry =>
  entry.role === 'user';

/** Sends a session's earlier prompts again: as they were, or edited and from a fork. */
export class PromptEditor {
  editing?: Editing;
  readonly #session: Session;
  readonly #owner: Owner;
  readonly #host: EditorHost;
  #point?: ForkPoint;
  /** Takes the prompt out of the draft again, unless the user has changed it. */
  #undo?: () => void;

  constructor(session: Session, owner: Owner, host: EditorHost) {
    this.#session = session;
    this.#owner = owner;
    this.#host = host;
  }

  /** Puts a prompt in the draft. Without an id, it ends the editing. */
  edit(id?: string): void {
    const session = this.#session;
    const { draft } = this.#owner;
    const { timeline } = session.getSnapshot();
    const { capabilities, agent } = session.client.getSnapshot();
    const index = timeline.findIndex((entry) => entry.id === id);
    const entry = timeline[index];
    if (this.editing?.forking) return;
    this.#undo?.();
    this.editing = this.#point = this.#undo = undefined;
    if (entry && isPrompt(entry)) {
      if (capabilities.fork) this.#point = forkPointOf(timeline, index, session.cursors, agent);
      this.editing = { id: entry.id, forks: Boolean(this.#point) };
      const before = { text: draft.text, files: draft.files };
      draft.restore(entry.content);
      const { text, files } = draft;
      this.#undo = () => {
        if (draft.text === text && draft.files === files) draft.set(before.text, before.files);
      };
    }
    this.#owner.changed();
  }

  /** Sends the draft: in a fork that ends before the edited prompt, or else here. */
  async submit(): Promise<void> {
    const { draft, outbox } = this.#owner;
    const { editing } = this;
    const point = this.#point;
    if (!editing || editing.forking || (!draft.text.trim() && draft.files.length === 0)) return;
    this.editing = { ...editing, forking: true };
    this.#owner.changed();
    try {
      const id = point?.turns ? await this.#fork(point) : undefined;
      if (!this.#host.isShown()) return;
      if (point) await this.#host.open(id);
      this.editing = this.#undo = undefined;
      outbox.submit();
    } catch (error) {
      // The banner now says that the agent will remember, and the next Send goes on here.
      this.editing = { ...editing, forks: false };
      this.#point = undefined;
      throw new ProblemError({
        code: 'fork-failed',
        message: 'The agent could not go back to before that prompt, so nothing was sent.',
        remedy: 'Send it as a further prompt here, or choose Edit to try again.',
        detail: toProblem(error, '', '').message,
      });
    } finally {
      this.#owner.changed();
    }
  }

  /** Sends the last prompt again, if its turn failed or was stopped. */
  async retry(): Promise<void> {
    const session = this.#session;
    const { draft, outbox } = this.#owner;
    const { timeline, status, queue } = session.getSnapshot();
    const end = timeline.findLast(({ type }) => type !== 'notice');
    const prompt = timeline.findLast(isPrompt);
    const isBroken = end?.type === 'turn-end' && (end.problem || end.stopReason === 'cancelled');
    const isSent = status === 'running' || [...queue, ...outbox.waiting].some(({ held }) => !held);
    if (!prompt || !isBroken || isSent) return;
    const { content, origin } = prompt;
    // A prompt that fails goes back to the draft, from where it would be sent twice.
    if (draft.text === textOf(content) && !this.editing) {
      const sent = content.map((block) => JSON.stringify(block));
      draft.set(
        '',
        draft.files.filter((file) => !sent.includes(JSON.stringify(file.content))),
      );
    }
    // An App's message stays marked as the App's. Failures show in the transcript, as the first did.
    await (origin ? session.prompt(content, { origin }) : outbox.prompt(content)).catch(() => {});
  }

  async #fork(point: ForkPoint): Promise<string> {
    const { client } = this.#session;
    const { id: sessionId, cwd } = this.#session.getSnapshot();
    const setup = { sessionId, cwd, mcpServers: await client.mcpServers() };
    const answer = client.getSnapshot().gateway
      ? client.request(FORK, { ...setup, ...point })
      : client.request('session/fork' as never, { ...setup, ...forkParams(point) });
    return ((await answer) as { sessionId: string }).sessionId;
  }
}
