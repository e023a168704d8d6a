import type { LoadSessionResponse, SessionUpdate } from '@agentclientprotocol/sdk';
import { checkUpdate } from './check-update.js';
import { EMPTY, foldTurnEnd, foldUpdate, type Folded } from './fold.js';
import { withoutInstructions } from './instructions.js';
import type { Cursor, LogRecord } from './state.js';

const LOG_LENGTH = 100;

/** Everything that a session has been told: the folded conversation, its subagents, and how far the journal was read. */
export class SessionData {
  conversation: Folded = EMPTY;
  log: readonly LogRecord[] = [];
  readonly planHistory: { position: number; update: SessionUpdate }[] = [];
  readonly cursors = new Map<string, Cursor>();
  /** The number of the last journal record that was taken. */
  seq = 0;
  /** For each session id in this conversation, the subagents that lead to it. */
  readonly paths: Map<string, readonly string[]>;

  constructor(sessionId: string) {
    this.paths = new Map([[sessionId, []]]);
  }

  /** Returns the update as it was folded, or undefined if it was skipped as malformed. */
  add(sessionId: string, raw: unknown, plainReplay: boolean): SessionUpdate | undefined {
    this.log = this.log.slice(1 - LOG_LENGTH).concat({ time: Date.now(), update: raw });
    let update = checkUpdate(raw);
    if (!update) return undefined;
    if (update.sessionUpdate === 'user_message_chunk') {
      const content = withoutInstructions(update.content) ?? { type: 'text', text: '' };
      update = { ...update, content };
    }
    const path = this.paths.get(sessionId) ?? [];
    if (update.sessionUpdate === 'subagent_update' && !this.paths.has(update.sessionId)) {
      this.paths.set(update.sessionId, [...path, update.sessionId]);
    }
    if (plainReplay && path.length === 0 && update.sessionUpdate === 'user_message_chunk') {
      const last = this.conversation.timeline.last;
      const continues =
        last?.type === 'message' &&
        last.role === 'user' &&
        (update.messageId ?? last.messageId) === last.messageId;
      if (!continues) this.endReplayedTurn();
    }
    if (path.length === 0 && update.sessionUpdate.startsWith('plan')) {
      this.planHistory.push({ position: this.conversation.timeline.length, update });
    }
    this.conversation = foldUpdate(this.conversation, update, path);
    return update;
  }

  /** Takes a `cursor_update`, which changes nothing on show. Returns false for any other update. */
  addCursor(raw: unknown, isOwn: boolean): boolean {
    const update = Object(raw) as Cursor & { sessionUpdate?: string };
    if (update.sessionUpdate !== 'cursor_update') return false;
    const { cursorId } = update;
    const known = this.cursors.get(cursorId);
    const { anchor, position } = known ?? {
      ...update,
      position: this.conversation.timeline.length,
    };
    if (isOwn) this.cursors.set(cursorId, { ...known, ...update, anchor, position });
    return true;
  }

  /** An agent's own replay does not mark turns, so one ends at the next prompt and at the replay's end. */
  endReplayedTurn(): void {
    if (this.conversation.timeline.length > 0) {
      this.conversation = foldTurnEnd(this.conversation, {});
    }
  }

  /** Takes the settings that come with the answer to opening a session. */
  configure({ modes, configOptions }: LoadSessionResponse): void {
    if (Array.isArray(modes?.availableModes)) {
      const { availableModes, currentModeId } = modes;
      this.conversation = { ...this.conversation, modes: availableModes, modeId: currentModeId };
    }
    const update = checkUpdate({ sessionUpdate: 'config_option_update', configOptions });
    if (update) this.conversation = foldUpdate(this.conversation, update);
  }

  /** Whether an update only repeats the prompt that was just sent, as some agents do. */
  echoes(raw: unknown): boolean {
    const last = this.conversation.timeline.last;
    const kind = (raw as Partial<SessionUpdate> | undefined)?.sessionUpdate;
    return (
      kind === 'user_message_chunk' &&
      last?.type === 'message' &&
      last.role === 'user' &&
      !last.streaming
    );
  }
}
