/** The sandbox lets no link open and no download start, so both become requests to the host. */
import { asDefault } from './as-default.js';
import type { HostPorts } from './host.js';

/** A browser names a download after its type, where the link gives no extension. */
function withExtension(name: string, mimeType: string): string {
  const subtype = /^\w+\/(\w{2,5})\b/.exec(mimeType)?.[1];
  if (name.includes('.') || !subtype || subtype === 'octet') return name;
  return `${name}.${subtype === 'plain' ? 'txt' : subtype}`;
}

function toBase64(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).replace(/^[^,]*,?/, ''));
    reader.onerror = () => reject(reader.error);
    // Without its type, which can hold a comma.
    reader.readAsDataURL(blob.slice());
  });
}

export function routeLinks(host: HostPorts): void {
  async function download(url: string, name: string): Promise<void> {
    try {
      // The fetch starts at once, because an App often revokes the URL right after the click.
      const file = await (await fetch(url)).blob();
      const uri = `file:///${encodeURIComponent(withExtension(name || 'download', file.type))}`;
      const resource = { uri, mimeType: file.type, blob: await toBase64(file) };
      host.request('ui/download-file', { contents: [{ type: 'resource', resource }] });
    } catch (error) {
      host.report({ type: 'fault', text: `The download “${name}” could not be read: ${error}` });
    }
  }

  /** `name` is the link's `download` attribute, if it has one. */
  function open(href: string, name: string | null): void {
    const url = URL.canParse(href, document.baseURI) ? new URL(href, document.baseURI).href : href;
    const isFile = url.startsWith('blob:') || (url.startsWith('data:') && name !== null);
    if (isFile) void download(url, name ?? '');
    else host.request('ui/open-link', { url });
  }

  function follow(event: Event): void {
    const link = event
      .composedPath()
      .find((node): node is Element => node instanceof Element && node.matches(':any-link'));
    const href = link?.getAttribute('href')?.trim();
    if (href === undefined || /^javascript:/i.test(href) || event.defaultPrevented) return;
    event.preventDefault();
    if (href.startsWith('#')) location.hash = href;
    else open(href, link!.getAttribute('download'));
  }

  asDefault('click', follow);
  window.open = (url) => {
    if (url) open(String(url), null);
    return null;
  };

  // Exports click a link that is in no document, whose events never reach the window.
  const anchor = HTMLAnchorElement.prototype;
  const { click, dispatchEvent } = anchor;
  anchor.click = function () {
    if (!this.isConnected) this.addEventListener('click', follow, { once: true });
    click.call(this);
  };
  anchor.dispatchEvent = function (event) {
    const isReachable = this.isConnected && event.bubbles && event.cancelable;
    if (event.type !== 'click' || isReachable) return dispatchEvent.call(this, event);
    this.click();
    return true;
  };

  // These always throw in a frame of another origin. Without them, libraries use a link or an input.
  for (const name of ['showSaveFilePicker', 'showOpenFilePicker', 'showDirectoryPicker']) {
    Reflect.deleteProperty(window, name);
  }
}
