import { decodePath } from '../../shared/names.js';
import { tag, type Child, type Tag } from './nodes.js';

/** The URL, if it is absolute and for the web or mail. An agent's relative paths mean nothing on this page. */
export function safeUrl(text: string): URL | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url && /^(https?|mailto):$/.test(url.protocol) ? url : undefined;
}

/** A link that opens apart from the page. Any other target is only named in a tooltip. */
export function link(target: string, children: readonly Child[], title?: string): Tag {
  const href = safeUrl(target)?.href;
  return href
    ? tag('a', { href, title, target: '_blank', rel: 'noopener noreferrer' }, children)
    : tag('span', { class: 't-path', title: decodePath(target) }, children);
}
