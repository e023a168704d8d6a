import { diffWordsWithSpace, structuredPatch, type StructuredPatchHunk } from 'diff';
import { markInvisible } from './invisible.js';
import { chunks, grouped, skippable, tag, type Child, type Tag } from './nodes.js';

const RUN_LINES = 100;
/** Past this many changed lines the search for the shortest diff would hold up the page. */
const MOST_EDITS = 1000;
const MOST_WORD_EDITS = 12;
const MOST_MARKED_CHARACTERS = 10_000;
const MOST_SHOWN_SPACES = 80;
const SPACES: Record<string, string> = { ' ': '·', '\t': '→' };

interface Line {
  readonly sign: string;
  readonly text: string;
  readonly number?: number;
  /** It is the last of its file, and has no line end. */
  readonly isUnended: boolean;
  marked?: Child[];
}

export interface Diff {
  readonly rows: readonly Tag[];
  readonly added: number;
  readonly removed: number;
  /** Set if the file goes from one kind of line end to the other. */
  readonly lineEnds?: { readonly from: string; readonly to: string };
}

export interface DiffOptions {
  /** The number of the texts' first line. With null, lines are not numbered. */
  readonly firstLine?: number | null;
  /** The note on a last line that has no line end. */
  readonly unended?: string;
}

function hunksOf(
  before: string,
  after: string,
): Pick<StructuredPatchHunk, 'oldStart' | 'newStart' | 'lines'>[] {
  const options = { context: 3, maxEditLength: MOST_EDITS };
  const found = structuredPatch('', '', before, after, '', '', options);
  const all = (sign: string, text: string): string[] =>
    text
      ? text
          .replace(/\n$/, '')
          .split('\n')
          .map((line) => sign + line)
      : [];
  return (
    found?.hunks ?? [{ oldStart: 1, newStart: 1, lines: [...all('-', before), ...all('+', after)] }]
  );
}

/** Where a change is only in white space, each space and tab gets a sign. */
function showSpaces(text: string): Child[] {
  if (text.trim() || text.length > MOST_SHOWN_SPACES) return markInvisible(text);
  return [...text].flatMap((one) =>
    one in SPACES ? tag('span', { 'data-space': SPACES[one] }, [one]) : markInvisible(one),
  );
}

/** Marks the words that differ, where the two lines are mostly the same. */
function markWords(before: Line, after: Line): void {
  if (before.text.length + after.text.length > MOST_MARKED_CHARACTERS) return;
  const parts = diffWordsWithSpace(before.text, after.text, { maxEditLength: MOST_WORD_EDITS });
  const kept = parts?.filter((part) => !part.added && !part.removed).map((part) => part.value);
  if (!parts || kept!.join('').trim().length < before.text.trim().length / 2) return;
  const side = (other: 'added' | 'removed'): Child[] =>
    parts
      .filter((part) => !part[other])
      .flatMap(({ value, added, removed }) =>
        added || removed ? tag('mark', {}, showSpaces(value)) : markInvisible(value),
      );
  before.marked = side('added');
  after.marked = side('removed');
}

function row({ sign, text, number, marked, isUnended }: Line, unended?: string): Tag {
  const name = sign === '+' ? 'ins' : sign === '-' ? 'del' : 'span';
  const attributes = { class: 't-line', 'data-number': number?.toString(), 'data-sign': sign };
  const children = marked ?? (sign === ' ' ? [text] : markInvisible(text));
  return tag(name, attributes, [
    tag('span', { 'data-note': isUnended ? unended : undefined }, children),
  ]);
}

function lineEndsOf(text: string): string | undefined {
  const [hasLf, hasCrLf] = [/(?<!\r)\n/.test(text), text.includes('\r\n')];
  return hasLf === hasCrLf ? undefined : hasLf ? 'LF' : 'CRLF';
}

/** Takes out what would show on every line or every fragment, unless it is the whole change. */
function comparable(before: string, after: string): [string, string] {
  const texts = [before, after];
  const stripped = texts.map((text) => text.replaceAll('\r\n', '\n'));
  const isMixed = (text: string): boolean => text.includes('\n') && !lineEndsOf(text);
  const compared = texts.some(isMixed) || stripped[0] === stripped[1] ? texts : stripped;
  const agree = !before || !after || before.endsWith('\n') === after.endsWith('\n');
  const ended = (text: string): string =>
    agree && text && !text.endsWith('\n') ? `${text}\n` : text;
  return compared.map(ended) as [string, string];
}

/** A unified diff: the changed lines with three lines around them. Invisible changes are labelled. */
export function diffOf(
  before: string,
  after: string,
  { firstLine = 1, unended }: DiffOptions = {},
): Diff {
  const rows: Tag[] = [];
  for (const hunk of hunksOf(...comparable(before, after))) {
    let { oldStart: old, newStart: next } = hunk;
    const lines = hunk.lines.flatMap((line, index): Line[] => {
      const sign = line.charAt(0);
      if (sign === '\\') return [];
      if (sign === ' ') old++;
      const own = sign === '-' ? old++ : next++;
      const number = firstLine === null ? undefined : own + firstLine - 1;
      return [
        { sign, text: line.slice(1), number, isUnended: hunk.lines[index + 1]?.[0] === '\\' },
      ];
    });
    const signs = lines.map(({ sign }) => sign).join('');
    for (const { 0: change, index } of signs.matchAll(/-+\+*/g)) {
      const removed = change.lastIndexOf('-') + 1;
      for (let n = 0; n < Math.min(removed, change.length - removed, RUN_LINES); n++) {
        markWords(lines[index + n]!, lines[index + removed + n]!);
      }
    }
    if (rows.length > 0) rows.push(tag('span', { class: 't-gap' }));
    for (const line of lines) rows.push(row(line, unended));
  }
  const runs = chunks(rows, RUN_LINES).map((run) => skippable('span', run, run.length));
  const [from, to] = [lineEndsOf(before), lineEndsOf(after)];
  return {
    lineEnds: from && to && from !== to ? { from, to } : undefined,
    rows: runs.length > 1 ? grouped('span', runs) : rows,
    added: rows.filter(({ name }) => name === 'ins').length,
    removed: rows.filter(({ name }) => name === 'del').length,
  };
}
