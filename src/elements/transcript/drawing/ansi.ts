import Anser from 'anser';
import { chunks, grouped, skippable, tag, type Child, type Tag } from './nodes.js';

const RUN_LINES = 100;
/* eslint-disable no-control-regex -- escape codes are the subject */
/** Titles and links, character set switches, and a code that is still incomplete. */
const UNSHOWN = /\x1b\][^\x07\x1b]*(?:\x07|\x1b\\|$)|\x1b[()][\w]|\x1b[=>78]|\x1b(?:\[[\d;?]*)?$/g;
const STYLE_CODE = /\x1b\[[\d;]*m/g;
/* eslint-enable no-control-regex */

/** A progress bar writes its line again and again. The last state stays, with the colours set so far. */
function lastState(line: string): string {
  const text = line.replace(/(?<!\r)\r+$/, '');
  const start = text.lastIndexOf('\r') + 1;
  return (text.slice(0, start).match(STYLE_CODE)?.join('') ?? '') + text.slice(start);
}

function styled(text: string, { fg, bg, decorations }: Anser.AnserJsonEntry): Child {
  if (!fg && !bg && decorations.length === 0) return text;
  const names = [...decorations, ...(fg ? ['fg'] : []), ...(bg ? ['bg'] : [])];
  const style = (fg ? `--_fg:rgb(${fg});` : '') + (bg ? `--_tint:rgb(${bg})` : '');
  return tag('span', { class: names.map((name) => `t-ansi-${name}`).join(' '), style }, [text]);
}

/** Terminal output, with its colours and without its other codes. */
export function ansiRuns(output: string): Tag[] {
  const shown = output.replace(UNSHOWN, '').split('\n').map(lastState).join('\n');
  const lines: Child[][] = [[]];
  for (const entry of Anser.ansiToJson(shown, { remove_empty: true })) {
    for (const text of entry.content.split(/(?<=\n)/)) {
      lines.at(-1)!.push(styled(text, entry));
      if (text.endsWith('\n')) lines.push([]);
    }
  }
  const runs = chunks(lines, RUN_LINES).map((run) => skippable('span', run.flat(), run.length));
  return runs.length > 1 ? grouped('span', runs) : [tag('span', {}, lines.flat())];
}
