import { diffWordsWithSpace, structuredPatch, type StructuredPatchHunk } from 'diff';
import { chunks, grouped, skippable, tag, type Child, type Tag } from './nodes.js';

const RUN_LINES = 100;
/** Past this many changed lines the search for the shortest diff would hold up the page. */
const MOST_EDITS = 1000;
const MOST_WORD_EDITS = 12;
const MOST_MARKED_CHARACTERS = 10_000;

interface Line {
  readonly sign: string;
  readonly text: string;
  readonly number: number;
  marked?: Child[];
}

export interface Diff {
  readonly rows: readonly Tag[];
  readonly added: number;
  readonly removed: number;
}

function hunksOf(
  before: string,
  after: string,
): Pick<StructuredPatchHunk, 'oldStart' | 'newStart' | 'lines'>[] {
  const options = { context: 3, maxEditLength: MOST_EDITS, stripTrailingCr: true };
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

/** Marks the words that differ, where the two lines are mostly the same. */
function markWords(before: Line, after: Line): void {
  if (before.text.length + after.text.length > MOST_MARKED_CHARACTERS) return;
  const parts = diffWordsWithSpace(before.text, after.text, { maxEditLength: MOST_WORD_EDITS });
  const kept = parts?.filter((part) => !part.added && !part.removed).map((part) => part.value);
  if (!parts || kept!.join('').trim().length < before.text.trim().length / 2) return;
  const side = (other: 'added' | 'removed'): Child[] =>
    parts
      .filter((part) => !part[other])
      .map(({ value, added, removed }) => (added || removed ? tag('mark', {}, [value]) : value));
  before.marked = side('added');
  after.marked = side('removed');
}

function row({ sign, text, number, marked }: Line): Tag {
  const name = sign === '+' ? 'ins' : sign === '-' ? 'del' : 'span';
  const attributes = { class: 't-line', 'data-number': String(number), 'data-sign': sign };
  return tag(name, attributes, [tag('span', {}, marked ?? [text])]);
}

/** A unified diff: the changed lines, numbered, with three lines around them. */
export function diffOf(before: string, after: string): Diff {
  const rows: Tag[] = [];
  for (const hunk of hunksOf(before, after)) {
    let { oldStart: old, newStart: next } = hunk;
    const lines = hunk.lines
      .filter((line) => !line.startsWith('\\'))
      .map((line): Line => {
        const sign = line.charAt(0);
        if (sign === ' ') old++;
        return { sign, text: line.slice(1), number: sign === '-' ? old++ : next++ };
      });
    const signs = lines.map(({ sign }) => sign).join('');
    for (const { 0: change, index } of signs.matchAll(/-+\+*/g)) {
      const removed = change.lastIndexOf('-') + 1;
      for (let n = 0; n < Math.min(removed, change.length - removed, RUN_LINES); n++) {
        markWords(lines[index + n]!, lines[index + removed + n]!);
      }
    }
    if (rows.length > 0) rows.push(tag('span', { class: 't-gap' }));
    for (const line of lines) rows.push(row(line));
  }
  const runs = chunks(rows, RUN_LINES).map((run) => skippable('span', run, run.length));
  return {
    rows: runs.length > 1 ? grouped('span', runs) : rows,
    added: rows.filter(({ name }) => name === 'ins').length,
    removed: rows.filter(({ name }) => name === 'del').length,
  };
}
