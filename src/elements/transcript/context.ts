import type {
  CompactionEntry,
  ContentBlock,
  MessageEntry,
  SubagentEntry,
  Terminal,
  ToolCall,
} from '../../session/state.js';
import type { StringOverrides } from '../shared/strings.js';
import type { ReplyActions } from './actions.js';
import type { DrawCode } from './markdown/inline.js';
import type { Words } from './strings.js';

export interface ContentContext {
  /** Replaced when the strings change. */
  readonly t: Words;
  readonly cwd?: string;
  terminal(id: string): Terminal | undefined;
}

/** The templates that load on demand. */
export interface Cards {
  renderBlock(block: ContentBlock, t: Words): unknown;
  thought(entry: MessageEntry, context: EntryContext): unknown;
  toolCard(entry: ToolCall, context: EntryContext): unknown;
  compaction(entry: CompactionEntry, context: EntryContext): unknown;
  subagent(entry: SubagentEntry, context: EntryContext): unknown;
}

export interface EntryContext extends ContentContext {
  readonly strings: StringOverrides | undefined;
  /** The element that holds a subagent's own rows. */
  readonly nested?: Element;
  /** The element is showing this entry's permission request or problem, so the row need not. */
  readonly isEchoed: boolean;
  /** This entry ends a turn in which the agent showed nothing. */
  readonly isUnanswered: boolean;
  readonly actions: ReplyActions;
  /** Present while the page has a code renderer. */
  readonly drawCode?: DrawCode;
  /** Absent while they load. The row is then drawn again. */
  cards(): Cards | undefined;
  /** A subagent's title, or the agent's name for any other session. */
  nameOf(sessionId: string | undefined): string;
  readonly editPrompt?: (id: string) => void;
  cancelSubagent(sessionId: string): void;
}
