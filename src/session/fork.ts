// Where an agent can fork a session so that it has not seen a given prompt, and how to ask it.
import type { ForkPoint } from '../transport/extensions.js';
import type { Cursor, Entry } from './state.js';

const CLAUDE = '@agentclientprotocol/claude-agent-acp';

/** Claude has no cursors, and takes a reply's id instead. An earlier version might ignore that id. */
function takesMessageId(agent: { name: string; version: string } | undefined): boolean {
  const [major = 0, minor = 0] = String(agent?.version).split('.').map(Number);
  return agent?.name === CLAUDE && (major > 0 || minor >= 101);
}

/** What `session/fork` takes beside the session's setup. */
export function forkParams({ cursorId, messageId }: ForkPoint): object {
  if (cursorId !== undefined) return { cursorId };
  return { _meta: { jetbrains: { air: { fork: { version: 1, messageId } } } } };
}

const isPrompt = (entry: Entry): boolean => entry.type === 'message' && entry.role === 'user';

function isAnchor(entry: Entry | undefined, anchor: Readonly<Record<string, unknown>>): boolean {
  if (entry?.type === 'tool') return anchor.toolCallId === entry.toolCallId;
  if (entry?.type === 'compaction') return entry.id.endsWith(`compaction-${anchor.compactionId}`);
  if (entry?.type !== 'message' || entry.messageId === undefined) return false;
  const type = entry.role === 'thought' ? 'agent_thought' : `${entry.role}_message`;
  return anchor.type === type && anchor.messageId === entry.messageId;
}

/**
 * The point just before the prompt at `index`. It has `turns: 0` if nothing came before, and is
 * undefined if the agent offers none: a fork of the whole session would still hold the prompt.
 */
export function forkPointOf(
  timeline: readonly Entry[],
  index: number,
  cursors: Iterable<Cursor>,
  agent: { name: string; version: string } | undefined,
): ForkPoint | undefined {
  const before = timeline.slice(0, index);
  const turns = before.filter(({ type }) => type === 'turn-end').length;
  if (turns === 0) return before.some(isPrompt) ? undefined : { turns };
  const last = before.findLast(({ type }) => ['message', 'tool', 'compaction'].includes(type));
  const fits = ({ anchor, capabilities, position }: Cursor): boolean => {
    if (!anchor || !capabilities?.fork) return false;
    if (anchor.position === 'after') return isAnchor(last, anchor);
    if (anchor.position !== 'before' || anchor.type !== 'user_message') return false;
    const named = timeline.find((entry) => isAnchor(entry, anchor));
    // A prompt that was sent from here has no id, so the cursor belongs to the turn that it came in.
    return (named ?? timeline.slice(0, position).findLast(isPrompt)) === timeline[index];
  };
  const cursor = [...cursors].find(fits);
  if (cursor) return { turns, cursorId: cursor.cursorId };
  const messageId = last?.type === 'message' && last.role === 'agent' && last.messageId;
  return messageId && takesMessageId(agent) ? { turns, messageId } : undefined;
}
