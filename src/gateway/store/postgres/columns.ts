// What is derived from a conversation's metadata and records, so that SQL can filter and search.
import { copyOfStart } from '../../heap.js';
import { fileName } from '../files/disk.js';
import { searchableText } from '../records.js';
import type { Metadata, JournalRecord, Scope } from '../types.js';

/** The format of a conversation's row, metadata and records. */
export const VERSION = 1;

const PASSAGE_LENGTH = 1000;
/** No search has a longer word. */
const WORD_LENGTH = 200;
/** Indexing all of a very long message would hold up the commit of every other conversation. */
const SEARCHED_LENGTH = 100_000;

/** The same hash as in the file store, whose folder names are all that `import` knows of a user. */
export const keyOf = fileName;

export const scopeKeys = ({ user, agent }: Scope): string[] => [keyOf(user), keyOf(agent)];

/** PostgreSQL's text cannot hold NUL, and its own lower case depends on the server's locale. */
export const searchForm = (text: string): string => text.toLowerCase().replaceAll('\0', ' ');

/** For the columns `metadata, cwd_key, prompted, marked, search_title`. */
export const metadataColumns = (metadata: Metadata): unknown[] => [
  JSON.stringify(metadata),
  metadata.cwd === undefined ? null : keyOf(metadata.cwd),
  Boolean(metadata.prompted),
  Boolean(metadata.status),
  searchForm(metadata.title?.slice(0, PASSAGE_LENGTH) ?? ''),
];

function lastWord(text: string): string {
  return text.slice(-WORD_LENGTH).split(/\s/).at(-1) ?? '';
}

/**
 * Cuts searchable text into passages for the index. What does not fill one stays in `tail`, unless
 * `flush` is set. Each passage starts with the last word of the one before, so no word is cut.
 */
export function toPassages(
  tail: string,
  records: readonly JournalRecord[],
  flush: boolean,
): { passages: string[]; tail: string } {
  const added = records.map((record) => copyOfStart(searchableText(record), SEARCHED_LENGTH));
  let text = tail + searchForm(added.join(''));
  const passages: string[] = [];
  while (text.length >= PASSAGE_LENGTH) {
    const passage = text.slice(0, PASSAGE_LENGTH);
    passages.push(passage);
    text = text.slice(PASSAGE_LENGTH - lastWord(passage).length);
  }
  if (!flush || text === lastWord(text)) return { passages, tail: text };
  return { passages: [...passages, text], tail: lastWord(text) };
}
