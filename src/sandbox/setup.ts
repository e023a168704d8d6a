/** Scripts in an App's frame get their settings in an attribute, since the App may need them at once. */

/** A script element, as HTML, whose code can {@link readSetup}. */
export function scriptWithSetup(code: string, setup: unknown): string {
  const attribute = JSON.stringify(setup).replaceAll('&', '&amp;').replaceAll("'", '&#39;');
  return `<script data-setup='${attribute}'>${code}</script>`;
}

/** Also takes the running script out of the App's document. */
export function readSetup<Setup>(): Setup {
  const script = document.currentScript!;
  script.remove();
  return JSON.parse(script.dataset.setup!) as Setup;
}
