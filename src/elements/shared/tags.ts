const tags = new Map<CustomElementConstructor, string>();

/** Defines `tag` unless it is taken. A registry accepts a class once, so each tag gets a subclass. */
export function define(base: CustomElementConstructor, tag: string): void {
  if (customElements.get(tag)) return;
  customElements.define(tag, tags.has(base) ? class extends base {} : base);
  tags.set(base, tag);
}

/** The tag that a class got last. If its own was taken, it gets a free one that starts with `stem`. */
function tagOf(base: CustomElementConstructor, stem: string): string {
  for (let n = 2; !tags.has(base); n++) define(base, `${stem}-${n}`);
  return tags.get(base) as string;
}

/** A new element of this class, under whichever tag it has. */
export function create<Instance extends HTMLElement>(
  base: new () => Instance,
  stem: string,
): Instance {
  return document.createElement(tagOf(base, stem)) as Instance;
}
