let nextId = 0;

/**
 * Shows nodes at slots inside a shadow root. They are children of its host, and so in the page's
 * own tree, where the page's CSS, its event delegation and `querySelector` reach them.
 */
export class Projection {
  readonly #inside: Node;
  readonly #holders = new Map<HTMLSlotElement, Element>();
  readonly #observer = new MutationObserver((records) => this.#restore(records));

  /** `inside` is any node of the slots' shadow root. */
  constructor(inside: Node) {
    this.#inside = inside;
  }

  show(slot: HTMLSlotElement, node: Node): void {
    (this.#holders.get(slot) ?? this.#addHolder(slot)).replaceChildren(node);
  }

  hide(slot: HTMLSlotElement): void {
    this.#holders.get(slot)?.remove();
    this.#holders.delete(slot);
    if (this.#holders.size === 0) this.#observer.disconnect();
  }

  #addHolder(slot: HTMLSlotElement): Element {
    const { host } = this.#inside.getRootNode() as ShadowRoot;
    // A tag of its own, so that a morphing library never reuses it for one of the page's elements.
    const holder = Object.assign(document.createElement('acp-rendered'), { slot: slot.name });
    host.append(holder);
    this.#observer.observe(host, { childList: true, subtree: true });
    this.#holders.set(slot, holder);
    return holder;
  }

  /** DOM morphing, and a framework that resets an element's children, remove what they did not add. */
  #restore(records: MutationRecord[]): void {
    const { host } = this.#inside.getRootNode() as ShadowRoot;
    if (!records.some(({ target, removedNodes }) => target === host && removedNodes[0])) return;
    const lost = [...this.#holders.values()].filter(({ parentNode }) => parentNode !== host);
    // morphdom also takes each descendant that has an id out of a node that it discards.
    for (const { target, addedNodes, removedNodes, nextSibling } of records.reverse()) {
      const node = removedNodes[0] as Element | undefined;
      if (!node?.id || addedNodes[0] || !lost.some((holder) => holder.contains(target))) continue;
      target.insertBefore(node, nextSibling?.parentNode === target ? nextSibling : null);
    }
    host.append(...lost);
  }
}

/** Gives a slot a name that no other slot of the page has. */
export function nameSlot(slot: HTMLSlotElement): void {
  slot.name = `acp-rendered-${nextId++}`;
}
