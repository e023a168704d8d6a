// The diff and the terminal. Each shows plain text until its library has loaded.
import type { Terminal } from '../../../session/state.js';
import { copyButton } from '../drawing/copy.js';
import { draw } from '../drawing/draw.js';
import { lazy } from '../drawing/lazy.js';
import { glyph, tag, type Tag } from '../drawing/nodes.js';
import { icons } from './icons.js';
import type { Words } from '../strings.js';

const differ = lazy(() => import('../drawing/diff.js'));
const ansi = lazy(() => import('../drawing/ansi.js'));

const note = (text: string, tone = ''): Tag => tag('span', { class: `t-note ${tone}` }, [text]);
const label = (text: string): Tag =>
  tag('span', { class: 't-label', title: text }, [tag('bdi', {}, [text])]);

/** `firstLine` is the number of the texts' first line, or null if that is not known. */
export function diffPanel(
  { name, path, line }: { name: string; path: string; line?: number | null },
  before: string | undefined,
  after: string,
  t: Words,
  firstLine: number | null = 1,
): unknown {
  return draw([name, line, before, after, t, firstLine], (redraw) => {
    const unended = t('transcript.no-final-newline');
    const diff = differ(redraw)?.diffOf(before ?? '', after, { firstLine, unended });
    const notes = [
      before === undefined && note(t('transcript.new-file')),
      before === after && note(t('transcript.no-changes')),
      diff?.lineEnds && note(t('transcript.line-ends', diff.lineEnds)),
      diff?.added && note(`\u200e+${diff.added}`, 't-good'),
      diff?.removed && note(`\u200e−${diff.removed}`, 't-bad'),
    ].filter((made) => typeof made === 'object');
    return [
      tag('div', { class: 't-box t-diff', part: 'diff' }, [
        tag('div', { class: 't-bar' }, [
          glyph(icons.file),
          tag(
            'button',
            {
              class: 't-path t-label',
              part: 'path',
              title: name,
              'data-path': path,
              'data-line': line?.toString(),
            },
            [tag('bdi', {}, [name])],
          ),
          ...notes,
          copyButton(t, 'transcript.copy', () => after),
        ]),
        tag('pre', { dir: 'ltr', tabindex: '0' }, diff?.rows ?? [after]),
      ]),
    ];
  });
}

function exitNote({ code, signal }: NonNullable<Terminal['exit']>, t: Words): Tag[] {
  if (signal) return [note(t('transcript.exit-signal', { signal }), 't-bad')];
  return code == null ? [] : [note(t('transcript.exit-code', { code }), code ? 't-bad' : '')];
}

const outputBeside = (button: HTMLElement): string =>
  button.closest('.t-box')!.querySelector('samp')!.textContent;

export function terminalPanel(terminal: Terminal | undefined, t: Words): unknown {
  const { command, output = '', exit } = terminal ?? {};
  return draw([command, output, exit, t], (redraw) => {
    const shown = output ? (ansi(redraw)?.ansiRuns(output) ?? [output]) : [];
    return [
      tag('div', { class: 't-box t-terminal', part: 'terminal' }, [
        tag('div', { class: 't-bar' }, [
          glyph(icons.execute),
          label(command ?? t('transcript.terminal')),
          ...(exit ? exitNote(exit, t) : []),
          copyButton(t, 'transcript.copy', outputBeside),
        ]),
        tag('pre', { dir: 'ltr', tabindex: '0' }, [
          tag('samp', {}, shown),
          ...(output ? [] : [note(t('transcript.no-output'))]),
        ]),
      ]),
    ];
  });
}
