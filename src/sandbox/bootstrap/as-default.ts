/** Runs after the App's own listeners, even if one of them stops the event, unless one prevents it. */
export function asDefault<Type extends keyof WindowEventMap>(
  type: Type,
  act: (event: WindowEventMap[Type]) => void,
): void {
  const arm = (event: WindowEventMap[Type]): void => {
    const done = new AbortController();
    const last = (heard: Event): void => {
      if (heard !== event || !(event.cancelBubble || event.currentTarget === window)) return;
      if (!event.defaultPrevented) act(event);
    };
    for (const node of event.composedPath())
      node.addEventListener(type, last, { signal: done.signal });
    setTimeout(() => done.abort());
  };
  addEventListener(type, arm, true);
}
