/**
 * Makes a double click on a button in `root` one act. Its second click would repeat the act, or land
 * on the control that has taken the first one's place. A button with `data-repeat` counts each.
 */
export function ignoreRepeatedClicks(root: EventTarget): void {
  const listener = (event: Event): void => {
    if ((event as MouseEvent).detail < 2) return;
    const isAct = (node: EventTarget): boolean =>
      (node as Element).matches?.('.s-starters, button[class^="s-"]:not([data-repeat])');
    if (!event.composedPath().some(isAct)) return;
    event.preventDefault();
    event.stopPropagation();
  };
  root.addEventListener('click', listener, { capture: true });
}
