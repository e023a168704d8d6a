import type { Words } from '../strings.js';
import { copyButton } from './copy.js';
import { lazy } from './lazy.js';
import { grouped, skippable, tag, type Tag } from './nodes.js';
import { patch } from './patch.js';

const highlighter = lazy(() => import('./highlight.js'));
const RUN_LINES = { least: 40, most: 100 };

interface Run {
  text: string;
  language: string;
  seen: boolean;
  readonly paint: () => void;
}
const runs = new WeakMap<Element, Run>();

/**
 * Colours a run once the browser first shows it, so code that is never seen costs nothing. An
 * IntersectionObserver would tell too, but it works in every frame on each run that it waits for.
 */
function fillRun(element: HTMLElement, text: string, language: string, seen: boolean): void {
  const before = runs.get(element);
  if (before?.text === text && before.language === language) return;
  const run: Run = before ?? {
    text,
    language,
    seen,
    paint() {
      const colored =
        run.seen && highlighter(run.paint)?.highlight(run.text, run.language, run.paint);
      patch(element, colored || [run.text]);
    },
  };
  runs.set(element, run);
  if (!before && !seen) {
    element.toggleAttribute('data-unseen');
    element.addEventListener('contentvisibilityautostatechange', (event) => {
      if (run.seen || (event as ContentVisibilityAutoStateChangeEvent).skipped) return;
      element.toggleAttribute('data-unseen');
      run.seen = true;
      run.paint();
    });
  }
  Object.assign(run, { text, language }).paint();
}

/**
 * Splits code into runs of lines. Each is coloured alone, so a run ends before an unindented line
 * that follows a blank one where it can: that is rarely inside a string or a comment.
 * With `seen` they are coloured at once.
 */
export function codeRuns(code: string, language = '', seen = false): Tag[] {
  const lines = code.split('\n');
  const made: Tag[] = [];
  for (let start = 0, end = 1; start < lines.length; end++) {
    const count = end - start;
    const isLast = end === lines.length;
    const isPause = count >= RUN_LINES.least && !lines[end - 1] && /^\S/.test(lines[end] ?? '');
    if (!isLast && !isPause && count < RUN_LINES.most) continue;
    const text = lines.slice(start, end).join('\n') + (isLast ? '' : '\n');
    const run = skippable('span', [text], count);
    made.push(
      language ? { ...run, fill: (element) => fillRun(element, text, language, seen) } : run,
    );
    start = end;
  }
  return made;
}

const codeBeside = (button: HTMLElement): string =>
  button.closest('.t-box')!.querySelector('code')!.textContent;

export function codeBlock(made: readonly Tag[], label: string, t: Words): Tag {
  // Most blocks are one short run, and the browser would spend more on skipping it than on showing it.
  // Its stand-in size has no `auto`, for which the browser would measure it in every frame.
  const style = `contain-intrinsic-block-size:${made[0]!.lines}lh`;
  const body = made.with(0, { ...made[0]!, attributes: { style } });
  const block = tag('div', { class: 't-box t-code', part: 'code' }, [
    tag('div', { class: 't-bar' }, [
      tag('span', { class: 't-label' }, [label]),
      copyButton(t, 'transcript.copy-code', codeBeside),
    ]),
    tag('pre', { dir: 'ltr', tabindex: '0' }, [tag('code', {}, grouped('span', body))]),
  ]);
  return { ...block, lines: 3 + made.length * (made[0]?.lines ?? 0) };
}
