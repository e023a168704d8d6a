let nextId = 0;

/**
 * Shows nodes at slots inside a shadow root while they stay in the page's own tree, where the
 * page's CSS, its event delegation and `querySelector` reach them.
 */
export class Projection {
  readonly #inside: Node;
  readonly #owner: Element | undefined;
  /** The light children that were added for each slot, and their parents. The last holds the node. */
  readonly #added = new Map<HTMLSlotElement, (readonly [parent: Element, child: Element])[]>();
  /** DOM morphing, and a framework that resets an element's children, remove what they did not add. */
  readonly #observer = new MutationObserver((records) => {
    if (records.some(({ removedNodes }) => removedNodes.length > 0)) this.#restore();
  });

  /** `inside` is any node of the slots' shadow root. Nodes go outside the shadow root of `owner` too. */
  constructor(inside: Node, owner: Element | undefined) {
    this.#inside = inside;
    this.#owner = owner;
  }

  show(slot: HTMLSlotElement, node: Node): void {
    (this.#added.get(slot) ?? this.#connect(slot)).at(-1)![1].replaceChildren(node);
  }

  hide(slot: HTMLSlotElement): void {
    for (const [, child] of this.#added.get(slot) ?? []) child.remove();
    this.#added.delete(slot);
    if (this.#added.size === 0) this.#observer.disconnect();
  }

  #connect(slot: HTMLSlotElement): (readonly [Element, Element])[] {
    const { name } = slot;
    const { host } = this.#inside.getRootNode() as ShadowRoot;
    // A tag of its own, so that a morphing library never reuses it for one of the page's elements.
    const holder = Object.assign(document.createElement('acp-rendered'), { slot: name });
    const added: (readonly [Element, Element])[] = this.#owner?.shadowRoot?.contains(host)
      ? [
          [host, Object.assign(document.createElement('slot'), { name, slot: name })],
          [this.#owner, holder],
        ]
      : [[host, holder]];
    for (const [parent, child] of added) {
      parent.append(child);
      this.#observer.observe(parent, { childList: true });
    }
    this.#added.set(slot, added);
    return added;
  }

  #restore(): void {
    for (const added of this.#added.values()) {
      for (const [parent, child] of added) if (child.parentNode !== parent) parent.append(child);
    }
  }
}

/** Gives a slot a name that no other slot of the page has. */
export function nameSlot(slot: HTMLSlotElement): void {
  slot.name = `acp-rendered-${nextId++}`;
}
