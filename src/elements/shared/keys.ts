/**
 * Keeps what is typed in `root`'s fields from the page. Outside a shadow root such a key seems to
 * come from the host, so a page's hotkeys cannot tell that someone is typing.
 */
export function containTyping(root: EventTarget): void {
  for (const type of ['keydown', 'keypress', 'keyup']) {
    root.addEventListener(type, (event) => {
      if ((event.target as Element).matches('input, textarea, select')) event.stopPropagation();
    });
  }
}
