/** Reads a property with the getter that it has now, before the App can replace it. */
function reader<Type, Name extends keyof Type>(
  prototype: Type,
  name: Name,
): (of: Type) => Type[Name] {
  return Function.prototype.call.bind(Object.getOwnPropertyDescriptor(prototype, name)!.get!);
}

/**
 * Calls `acted` for each click or key that the user means for this frame. An App can take the focus,
 * and with it keys that were meant for the page, so keys count only after the user has come in by
 * pointer or by Tab.
 */
export function onUserInput(acted: () => void): void {
  const keyOf = reader(KeyboardEvent.prototype, 'key');
  const targetOf = reader(Event.prototype, 'target');
  let entered = false;

  const on = <Type extends keyof WindowEventMap>(
    type: Type,
    listener: (event: WindowEventMap[Type]) => unknown,
  ): void => addEventListener(type, (event) => event.isTrusted && listener(event), true);

  on('pointerdown', () => (entered = true));
  on('keyup', (event) => (entered ||= keyOf(event) === 'Tab'));
  on('blur', (event) => (entered &&= targetOf(event) !== window));
  for (const type of ['pointerdown', 'pointerup', 'click', 'keydown'] as const) {
    on(type, () => entered && acted());
  }
}
