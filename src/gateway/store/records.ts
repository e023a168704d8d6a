// Making records, and what they say about their conversation. The same for every store.
import type { ContentBlock, SessionUpdate } from '@agentclientprotocol/sdk';
import { isRecord } from '../../transport/checks.js';
import { META, TURN } from '../../transport/extensions.js';
import type {
  ConversationStatus,
  RecordMeta,
  TurnNotification,
} from '../../transport/extensions.js';
import { titleOfPrompt } from '../../transport/title.js';
import { copyOfStart, offHeap } from '../heap.js';
import type { Metadata, JournalRecord } from './types.js';

const MAX_TITLE_LENGTH = 1000;

class LongRecord implements JournalRecord {
  constructor(
    readonly seq: number,
    readonly method: string,
    readonly line: Buffer,
  ) {}

  get params(): JournalRecord['params'] {
    return (JSON.parse(this.line.toString()) as JournalRecord).params;
  }
}

/** The record in a form that can wait: a long one takes no heap. */
export function compact(record: JournalRecord & { line: string }): JournalRecord {
  const line = offHeap(record.line);
  return typeof line === 'string' ? record : new LongRecord(record.seq, record.method, line);
}

export function toRecord(seq: number, method: string, given: object): JournalRecord {
  const { sessionId, _meta } = given as { sessionId: string; _meta?: unknown };
  const own = { [META]: { seq } satisfies RecordMeta };
  // On Node 20, a literal that starts with a spread and adds a key makes a new hidden class each time.
  const params = { sessionId, ...given, _meta: isRecord(_meta) ? { ..._meta, ...own } : own };
  return compact({ seq, method, params, line: JSON.stringify({ jsonrpc: '2.0', method, params }) });
}

export function metadataOfUpdate(
  update: SessionUpdate,
  { modes, renamed }: Metadata,
): Partial<Metadata> {
  switch (update.sessionUpdate) {
    case 'session_info_update':
      return typeof update.title === 'string' && !renamed
        ? { title: copyOfStart(update.title, MAX_TITLE_LENGTH) }
        : {};
    case 'current_mode_update':
      return modes ? { modes: { ...modes, currentModeId: update.currentModeId } } : {};
    case 'config_option_update':
      return { configOptions: update.configOptions };
    default:
      return {};
  }
}

export function metadataOfPrompt(
  prompt: readonly ContentBlock[],
  { appsOnly, renamed, ...metadata }: Pick<Metadata, 'title' | 'appsOnly' | 'renamed'>,
): Partial<Metadata> {
  // An App's name stands in only until there is a prompt.
  const title = appsOnly && !renamed ? undefined : metadata.title;
  return {
    prompted: true,
    ...(appsOnly && { appsOnly: false }),
    title: title ?? titleOfPrompt(prompt),
  };
}

/** A turn cannot outlast its lease, so one that a killed gateway left open has ended unseen. */
export function listedStatus(
  status: Metadata['status'],
  isLeased: boolean,
): ConversationStatus | undefined {
  return status ? (isLeased ? status : 'unread') : undefined;
}

/** A conversation in which the user has opened an App is kept and listed, with or without a prompt. */
export function metadataOfApp(
  tool: Record<string, unknown>,
  metadata: Metadata,
): Partial<Metadata> {
  if (metadata.prompted) return {};
  const text = String(tool.title ?? tool.name ?? '');
  return { ...metadataOfPrompt([{ type: 'text', text }], metadata), appsOnly: true };
}

/** The prompt of a record that starts a turn. */
export function promptOf(record: JournalRecord): ContentBlock[] | undefined {
  const turn = record.method === TURN ? (record.params as TurnNotification) : undefined;
  return turn?.phase === 'start' ? turn.prompt : undefined;
}

const textOf = (block: ContentBlock | undefined): string =>
  block?.type === 'text' && typeof block.text === 'string' ? block.text : '';

/** What a record adds to the text that is searched. A word may be split between two records. */
export function searchableText(record: JournalRecord): string {
  const prompt = promptOf(record);
  if (prompt) return `\n${prompt.map(textOf).join('\n')}\n`;
  const update = record.params.update as SessionUpdate | undefined;
  return update?.sessionUpdate === 'agent_message_chunk' ? textOf(update.content) : '';
}
