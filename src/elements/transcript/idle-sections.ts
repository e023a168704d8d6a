// In each frame Chromium visits every inline SVG and every `content-visibility: auto` box, also
// inside a skipped subtree. A section that is far from view is rid of both, and keeps all its text.

const icons = new WeakMap<Element, Element>();

function removeIcons(parent: Element): void {
  for (const icon of parent.querySelectorAll('svg.s-icon')) {
    const placeholder = Object.assign(document.createElement('span'), { className: 's-icon' });
    icons.set(placeholder, icon);
    icon.replaceWith(placeholder);
  }
}

/** Those of idle sections too, with `all`. */
export function restoreIcons(parent: Element, all = false): void {
  for (const placeholder of parent.querySelectorAll(
    all ? 'span.s-icon' : 'span.s-icon:not([data-idle] *)',
  ))
    placeholder.replaceWith(icons.get(placeholder)!);
}

/** Style is not recomputed in a skipped subtree unless it is read, so each group stays unwatched until then. */
function unwatchGroups({ children }: Element): void {
  const groups = [...children].filter((group) => group.hasAttribute('data-skip'));
  for (const group of groups) group.toggleAttribute('data-skip', false);
  for (const group of groups) getComputedStyle(group).getPropertyValue('content-visibility');
  for (const group of groups) group.toggleAttribute('data-skip', true);
}

/** Lets the browser skip a section while it is far from view. One that was never styled has no watched groups. */
export function skipWhenFar(section: HTMLElement, wasStyled: boolean): void {
  section.toggleAttribute('data-skip', true);
  section.addEventListener('contentvisibilityautostatechange', (event) => {
    if (event.target !== section) return;
    const { skipped } = event as ContentVisibilityAutoStateChangeEvent;
    section.toggleAttribute('data-idle', skipped);
    wasStyled ||= !skipped;
    if (!skipped) return restoreIcons(section);
    removeIcons(section);
    if (wasStyled) unwatchGroups(section);
  });
}

/** Call it after drawing a row. */
export function rowDrawn(row: Element): void {
  if (row.closest('[data-idle]')) removeIcons(row);
}
