/** True if the browser acts on this key at this element: it types, presses a button or scrolls. */
function isHandledAt(target: Element, { key }: KeyboardEvent): boolean {
  if (target.matches('input, textarea, select')) return true;
  if (target.matches('button, summary, a')) return key === 'Enter' || key === ' ';
  return target.matches('[tabindex="0"]') && /^( |Arrow.*|Page.*|Home|End)$/.test(key);
}

/**
 * Keeps the keys that `root` has used from the page. Outside a shadow root a key seems to come
 * from the host, so a page's hotkeys cannot tell that someone is typing or has closed a menu.
 * The keys of slotted content belong to the page.
 */
export function containKeys(root: Node): void {
  let down: KeyboardEvent | undefined;
  root.addEventListener('keydown', (event) => (down = event as KeyboardEvent), true);
  for (const type of ['keydown', 'keypress', 'keyup']) {
    root.addEventListener(type, (untyped) => {
      const event = untyped as KeyboardEvent;
      const target = event.target as Element;
      const isUsed = down?.key === event.key && down.defaultPrevented;
      if (root.contains(target) && (isUsed || isHandledAt(target, event))) event.stopPropagation();
    });
  }
}
