/** Dispatches a bubbling, composed event. Returns false if it was cancelable and a listener cancelled it. */
export function emit<Name extends keyof HTMLElementEventMap>(
  target: EventTarget,
  name: Name,
  detail: HTMLElementEventMap[Name] extends CustomEvent<infer Detail> ? Detail : never,
  { cancelable = false }: { cancelable?: boolean } = {},
): boolean {
  return target.dispatchEvent(
    new CustomEvent(name, { detail, cancelable, bubbles: true, composed: true }),
  );
}
