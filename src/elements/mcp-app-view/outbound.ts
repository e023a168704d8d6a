/** Links and files: what an App can hand to the browser. */
import { decodePath } from '../shared/names.js';

/** The URL in normal form, if it is one that an App may open. */
export function openableUrl(text: string): string | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url && /^(https?|mailto):$/.test(url.protocol) ? url.href : undefined;
}

export function openInNewTab(url: string): void {
  window.open(url, '_blank', 'noopener,noreferrer');
}

/** The last segment of a URI, without what could leave the folder or disguise the extension. */
export function fileName(uri: string): string {
  const path = decodePath(uri.split(/[?#]/, 1)[0]!);
  const last = path.split(/[/\\]/).at(-1)!;
  return (
    last
      .replace(/[\p{C}:*?"<>|]/gu, '_')
      .replace(/^[.\s]+/, '')
      .slice(-200) || 'download'
  );
}

export function saveFile(file: { uri: string } & ({ text: string } | { blob: string })): void {
  const data =
    'text' in file ? file.text : Uint8Array.from(atob(file.blob), (char) => char.charCodeAt(0));
  // The URL has the page's origin, so it must never be of a type that a browser would render.
  const href = URL.createObjectURL(new Blob([data], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: fileName(file.uri) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}
