// A description of DOM. Text is only ever a child or an attribute's value, so nothing is parsed as HTML.

export interface Tag {
  readonly name: string;
  readonly attributes: Readonly<Record<string, string | undefined>>;
  readonly children: readonly Child[];
  /** A guess at its height in lines, which stands in while the browser skips it. */
  readonly lines?: number;
  readonly click?: (event: Event) => void;
  /** Fills the element in place of `children`. */
  readonly fill?: (element: HTMLElement) => void;
  /** Called each time that the element has been drawn. */
  readonly drawn?: (element: HTMLElement) => void;
}

export type Child = Tag | string;

export function tag(
  name: string,
  attributes: Tag['attributes'] = {},
  children: readonly Child[] = [],
): Tag {
  return { name, attributes, children };
}

export function glyph(path: string): Tag {
  const attributes = { class: 's-icon', viewBox: '0 0 16 16', 'aria-hidden': 'true' };
  return tag('svg', attributes, [tag('path', { d: path })]);
}

export function textOf(children: readonly Child[]): string {
  return children
    .map((child) => (typeof child === 'string' ? child : textOf(child.children)))
    .join('');
}

/** A block that the browser neither lays out nor paints while it is far from view. */
export function skippable(
  name: string,
  children: readonly Child[],
  lines: number,
  attributes?: Tag['attributes'],
): Tag {
  const style = `contain-intrinsic-block-size:auto ${Math.ceil(lines)}lh`;
  return { ...tag(name, { ...attributes, 'data-skip': '', style }, children), lines };
}

export function chunks<Item>(items: readonly Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}

const FAN = 12;
/** By depth, then by last member. Blocks settle in order, so an unchanged last means an unchanged group. */
const known = [new WeakMap<Tag, Tag>(), new WeakMap<Tag, Tag>()];

function groups(
  name: string,
  blocks: readonly Tag[],
  from: number,
  to: number,
  depth: 0 | 1,
): Tag[] {
  const size = FAN ** (depth + 1);
  const made: Tag[] = [];
  for (let start = from; start < to; start += size) {
    const end = Math.min(start + size, to);
    const last = blocks[end - 1]!;
    let group = known[depth]!.get(last);
    if (!group) {
      const members = depth ? groups(name, blocks, start, end, 0) : blocks.slice(start, end);
      const lines = members.reduce((sum, member) => sum + (member.lines ?? 3), 0);
      known[depth]!.set(last, (group = skippable(name, members, lines)));
    }
    made.push(group);
  }
  return made;
}

/** Leaves the first blocks as they are and nests the rest in two levels. A block never changes group. */
export function grouped(name: string, blocks: readonly Tag[]): Tag[] {
  return [...blocks.slice(0, FAN), ...groups(name, blocks, FAN, blocks.length, 1)];
}
