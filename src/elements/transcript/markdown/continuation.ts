// While a long paragraph streams, each of its runs is a block, so that the browser lays out only the
// last. To read as one paragraph, a run is pulled up a line and indented to where the one before ends.

const indents = new WeakMap<Element, number>();
const widths = new WeakMap<Element, number>();
const waiting = new Set<HTMLElement>();

function indent(run: HTMLElement, pixels: number): void {
  indents.set(run, pixels);
  run.style.setProperty('--_indent', `${pixels}px`);
}

function measure(run: HTMLElement): void {
  const paragraph = run.parentElement!;
  const before = run.previousSibling as Element;
  const range = document.createRange();
  if (before.matches?.('.t-run')) range.selectNodeContents(before);
  else {
    range.selectNodeContents(paragraph);
    range.setEndBefore(run);
  }
  const boxes = [...range.getClientRects()];
  const last = boxes.at(-1);
  if (!last) return;
  const line = boxes.filter(({ bottom }) => bottom > last.top + last.height / 2);
  const { left, right, width } = paragraph.getBoundingClientRect();
  const isRtl = paragraph.matches(':dir(rtl)');
  const used = Math.max(...line.map((box) => (isRtl ? right - box.left : box.right - left)));
  // Boxes are in screen pixels, which differ under a transform or a zoom.
  const scale = paragraph.offsetWidth / width;
  indent(run, Math.abs(scale - 1) < 0.01 ? used : used * scale);
}

let observer: ResizeObserver | undefined;

function resized(entries: ResizeObserverEntry[]): void {
  for (const { target, contentRect } of entries) {
    const runs = target.querySelectorAll<HTMLElement>(':scope > [data-joined]');
    const before = widths.get(target) ?? contentRect.width;
    widths.set(target, contentRect.width);
    if (runs.length === 0 || !target.isConnected) observer!.unobserve(target);
    // A change of size inside the observer's callback would be reported as an error.
    else if (before !== contentRect.width) requestAnimationFrame(() => runs.forEach(measureSoon));
  }
}

/** Once the run is in the page. */
function measureSoon(run: HTMLElement): void {
  if (waiting.add(run).size > 1) return;
  queueMicrotask(() => {
    for (const one of waiting) {
      if (!one.isConnected || !one.hasAttribute('data-joined')) continue;
      measure(one);
      (observer ??= new ResizeObserver(resized)).observe(one.parentElement!);
    }
    waiting.clear();
  });
}

/** Call it after each drawing of the run. With `mayMove`, the run before it may have changed. */
export function continueLine(run: HTMLElement, mayMove: boolean): void {
  const known = indents.get(run);
  if (known !== undefined) indent(run, known);
  if (known === undefined || mayMove) measureSoon(run);
}
