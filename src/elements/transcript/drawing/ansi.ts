/* eslint-disable no-control-regex -- escape codes are the subject */
import Anser from 'anser';
import { showControls } from './invisible.js';
import { chunks, grouped, skippable, tag, type Child, type Tag } from './nodes.js';

const RUN_LINES = 100;
/** How far one code can move the cursor. */
const MOST_STEPS = 200;
/** Titles, links and other strings, character set switches, the bell, and a code that is still incomplete. */
const UNSHOWN =
  /\x1b[\]P_^][^\x07\x1b\n]*(?:\x07|\x1b\\|$)|\x1b[()]\w|\x1b[=>78]|\x07|\x1b(?:\[[\d;?]*)?$/g;
/** A control sequence, or a character that moves the cursor. */
const CODE = /\x1b\[([0-?]*)[ -/]*([@-~])|[\b\r\n]/g;

type Style = Pick<Tag, 'attributes'> | undefined;
interface Piece {
  text: string;
  readonly style: Style;
}

function styleOf({ fg, bg, decorations }: Anser.AnserJsonEntry): Style {
  if (!fg && !bg && decorations.length === 0) return undefined;
  const names = [...decorations, ...(fg ? ['fg'] : []), ...(bg ? ['bg'] : [])];
  const style = (fg ? `--_fg:rgb(${fg});` : '') + (bg ? `--_tint:rgb(${bg})` : '');
  return { attributes: { class: names.map((name) => `t-ansi-${name}`).join(' '), style } };
}

/** As much of a terminal as progress bars and overstruck text need. It has no width, and never scrolls. */
class Screen {
  readonly lines: Piece[][] = [[]];
  /** The lines that were written over, which hold a piece for each character. */
  readonly #inCells = new Set<Piece[]>();
  #row = 0;
  /** Undefined at the end of the line, where nearly all output goes. */
  #column?: number;

  write(text: string, style: Style): void {
    if (this.#column === undefined) return void this.lines[this.#row]!.push({ text, style });
    const cells = this.#cells();
    while (cells.length < this.#column) cells.push({ text: ' ', style: undefined });
    for (const character of text) cells[this.#column++] = { text: character, style };
  }

  /** `command` is a control character, or the final letter of a sequence. */
  control(command: string, argument: number): void {
    const steps = Math.min(argument || 1, MOST_STEPS);
    if (command === '\n') {
      this.#column = ++this.#row < this.lines.length ? 0 : void this.lines.push([]);
    } else if (command === '\r') this.#column = 0;
    else if (command === 'G') this.#column = steps - 1;
    else if (command === 'C') this.#column = this.#at() + steps;
    else if (command === '\b' || command === 'D') this.#column = Math.max(0, this.#at() - steps);
    else if (command === 'A' || command === 'F' || command === 'B') {
      this.#column = command === 'F' ? 0 : this.#at();
      const row = this.#row + (command === 'B' ? steps : -steps);
      this.#row = Math.max(0, Math.min(row, this.lines.length - 1));
    } else if (command === 'K' || (command === 'J' && !argument)) {
      const column = this.#at();
      if (argument === 1) this.#cells().fill({ text: ' ', style: undefined }, 0, column + 1);
      else this.#cells().splice(argument ? 0 : column);
      if (command === 'J') this.lines.length = this.#row + 1;
    }
  }

  #at(): number {
    return (this.#column ??= this.#cells().length);
  }

  #cells(): Piece[] {
    const line = this.lines[this.#row]!;
    if (this.#inCells.has(line)) return line;
    const cells = line.flatMap(({ text, style }) => [...text].map((one) => ({ text: one, style })));
    this.#inCells.add(cells);
    return (this.lines[this.#row] = cells);
  }
}

function childrenOf(line: readonly Piece[]): Child[] {
  const joined: Piece[] = [];
  for (const { text, style } of line) {
    const last = joined.at(-1);
    if (last && last.style === style) last.text += text;
    else joined.push({ text, style });
  }
  return joined.map(({ text, style }) => (style ? tag('span', style.attributes, [text]) : text));
}

/** Output as a terminal would leave it, with its colours. Other control characters become visible. */
export function ansiRuns(output: string): Tag[] {
  const text = output.replace(UNSHOWN, '');
  const screen = new Screen();
  const colors = new Anser();
  let style: Style;
  let written = 0;
  const writeUpTo = (end: number): void => {
    if (end > written) screen.write(showControls(text.slice(written, end)), style);
  };
  for (const { 0: code, 1: argument = '', 2: command = code, index } of text.matchAll(CODE)) {
    writeUpTo(index);
    written = index + code.length;
    if (command !== 'm') screen.control(command, Number(argument));
    // The parser keeps the colours from one call to the next.
    else if (/^[\d;]*$/.test(argument)) style = styleOf(colors.ansiToJson(`${code} `).at(-1)!);
  }
  writeUpTo(text.length);
  const lines = screen.lines.map((line, row, { length }) => [
    ...childrenOf(line),
    ...(row < length - 1 ? ['\n'] : []),
  ]);
  const runs = chunks(lines, RUN_LINES).map((run) => skippable('span', run.flat(), run.length));
  return runs.length > 1 ? grouped('span', runs) : [tag('span', {}, lines.flat())];
}
