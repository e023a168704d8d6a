import type { Child, Tag } from './nodes.js';

const SVG = 'http://www.w3.org/2000/svg';
const MATH = 'http://www.w3.org/1998/Math/MathML';
const DRAWN = Symbol();
type Drawn = HTMLElement & { [DRAWN]?: Tag };

/** Writes only the end that differs, because setting `data` would drop a selection in the text. */
function patchText(node: Text, text: string): void {
  const { data } = node;
  if (data === text) return;
  let same = 0;
  while (same < data.length && data.charCodeAt(same) === text.charCodeAt(same)) same++;
  node.replaceData(same, data.length - same, text.slice(same));
}

function setAttribute(element: HTMLElement, name: string, value: string | undefined): void {
  // In Chromium, `removeAttribute` leaves an empty `style` that was set through the object model.
  if (value === undefined) element.toggleAttribute(name, false);
  // A strict CSP refuses the attribute, but not the object model.
  else if (name === 'style') element.style.cssText = value;
  else element.setAttribute(name, value);
}

function patchElement(element: Drawn, next: Tag): Drawn {
  const before = element[DRAWN];
  if (before === next) return element;
  element[DRAWN] = next;
  const [was, now] = [before?.attributes, next.attributes];
  for (const name in was) if (!(name in now)) setAttribute(element, name, undefined);
  for (const name in now) if (now[name] !== was?.[name]) setAttribute(element, name, now[name]);
  if (next.click !== before?.click) element.onclick = next.click ?? null;
  if (next.fill) next.fill(element);
  else patch(element, next.children);
  next.drawn?.(element);
  return element;
}

function create(child: Child): Node {
  if (typeof child === 'string') return document.createTextNode(child);
  const { name } = child;
  const isMath = (name[0] === 'm' && name !== 'mark') || name === 'none';
  const namespace = isMath ? MATH : name === 'svg' || name === 'path' ? SVG : undefined;
  const element = namespace
    ? document.createElementNS(namespace, name)
    : document.createElement(name);
  return patchElement(element as Drawn, child);
}

/** Makes `parent` hold `children`, and keeps every node that can stay. A tag drawn before costs nothing. */
export function patch(parent: Element, children: readonly Child[]): void {
  let node = parent.firstChild;
  for (const child of children) {
    const current = node as Drawn | Text | null;
    node = current?.nextSibling ?? null;
    if (!current) parent.appendChild(create(child));
    else if (current instanceof Text) {
      if (typeof child === 'string') patchText(current, child);
      else current.replaceWith(create(child));
    } else if (isSameKind(current[DRAWN], child)) patchElement(current, child);
    else current.replaceWith(create(child));
  }
  while (node) {
    const extra = node;
    node = node.nextSibling;
    extra.remove();
  }
}

function isSameKind(before: Tag | undefined, child: Child): child is Tag {
  return typeof child !== 'string' && before?.name === child.name && !before.fill === !child.fill;
}
