import type { QueuedPrompt, SessionState } from '../../session/state.js';
import type { Session } from '../../session/types.js';
import { fileNames, joinTexts, textOf } from '../draft.js';
import type { Owner } from '../owner.js';

/** The prompt in flight that Stop was last pressed for, so that a second press does not copy it again. */
const stopped = new WeakMap<Session, string>();

const countPrompts = ({ timeline }: SessionState): number =>
  timeline.filter((entry) => entry.type === 'message' && entry.role === 'user').length;

/** Adds a prompt of the user's to its conversation's draft, which is stored unless it is on show. */
function toDraft(owner: Owner, session: Session, { content, origin }: QueuedPrompt): void {
  const { records, draft, store } = owner;
  if (origin) return;
  if (store.getSnapshot().session === session) return draft.restore(content);
  const before = records.session(session.id);
  const files = content
    .filter(({ type }) => type !== 'text')
    .map((block) => ({ name: fileNames.get(block), content: block }));
  records.saveSession(session.id, {
    draft: joinTexts(before.draft, textOf(content)),
    files: [...(before.files ?? []), ...files],
  });
}

/** Stops the turn, and moves the user's prompts that have not become turns to the draft. */
export function stopSession(owner: Owner, session: Session): void {
  const { promptQueue } = session;
  const before = promptQueue.unsent;
  session.cancel();
  // A prompt in flight stays in the queue until the endpoint shows whether it started a turn.
  const [sent] = promptQueue.unsent;
  for (const prompt of before) if (prompt.id !== sent?.id) toDraft(owner, session, prompt);
  if (!sent || stopped.get(session) === sent.id) return;
  stopped.set(session, sent.id);

  const count = countPrompts(session.getSnapshot());
  const unsubscribe = session.subscribe((state) => {
    if (promptQueue.unsent.some(({ id }) => id === sent.id)) return;
    unsubscribe();
    // After a failure or a close, the prompt's sender or the stored queue has it.
    if (state.status !== 'ready' && state.status !== 'running') return;
    if (countPrompts(state) === count) toDraft(owner, session, sent);
  });
}
