import type { HostPorts } from './host.js';
import { settle } from './settle.js';

const SIZE_CHANGED = 'ui/notifications/size-changed';

const hasContent = ({ body }: Document): boolean =>
  body.offsetHeight > 0 || body.querySelector('img, svg, canvas, video, iframe') !== null;

/**
 * For a document that makes no MCP Apps handshake: reports that it has content, and reports its
 * height until it sends `size-changed` itself.
 */
export function watchStaticPage(host: HostPorts, adapted: boolean, hasFailed: () => boolean): void {
  const observer = new ResizeObserver(measure);
  let measuring = true;
  let announced = false;
  let flowHeight = 0;
  let height = 0;

  function measure(): void {
    if (!measuring || !document.body || !hasContent(document)) return;
    if (!announced && !hasFailed()) {
      announced = true;
      host.report({ type: 'static' });
    }
    // All of its content is positioned, so it fills whatever it is given.
    if (document.body.offsetHeight === 0) return;
    const root = document.documentElement;
    const flow = root.getBoundingClientRect().height;
    // Content outside the flow shows only as overflow, so that height holds until the flow changes.
    const overflow = root.scrollHeight > root.clientHeight ? root.scrollHeight : 0;
    const next = Math.max(flow === flowHeight ? height : flow, overflow);
    flowHeight = flow;
    if (next !== height) host.notify(SIZE_CHANGED, { height: (height = next) });
  }

  host.onAppMessage((method) => {
    if (method === 'ui/initialize') announced = true;
    if (method !== SIZE_CHANGED && (method !== 'ui/initialize' || adapted)) return;
    measuring = false;
    observer.disconnect();
  });

  addEventListener('DOMContentLoaded', async () => {
    if (measuring) await settle();
    // A document that navigates away while it loads has no body.
    if (!measuring || !document.body) return;
    for (const element of [document.documentElement, document.body]) observer.observe(element);
    addEventListener('resize', measure);
    // Observers do not run while the frame is off screen.
    measure();
  });
}
