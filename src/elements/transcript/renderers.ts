import type { ToolCall } from '../../session/state.js';
import { messageOf } from '../../transport/problem.js';
import type { CodeBlock, Renderer, Renderers } from './extensions.js';
import type { TranscriptHost } from './host.js';
import { nameSlot, Projection } from './projection.js';

type Kind = keyof Renderers;
type Value = ToolCall | CodeBlock;
/** Fills the slot with the default rendering, or empties it. */
type DrawDefault = (isShown: boolean) => void;

/** One tool call or code block that is offered to a renderer. */
interface Outlet {
  readonly kind: Kind;
  value?: Value;
  drawDefault?: DrawDefault;
  renderer?: Renderer<Value>;
  node?: Node;
  hasFailed?: boolean;
}

const isEqual = (one: Value, other: Value | undefined): boolean =>
  one === other ||
  ('complete' in one &&
    Object.entries(one).every(([key, value]) => other?.[key as keyof Value] === value));

/** Runs the page's renderers for one conversation, and keeps the nodes that they return. */
export class CustomRendering {
  readonly #host: TranscriptHost;
  readonly #projection: Projection;
  readonly #outlets = new Map<HTMLSlotElement, Outlet>();
  #renderers: Renderers = {};

  constructor(host: TranscriptHost, inside: Node) {
    this.#host = host;
    this.#projection = new Projection(inside);
  }

  has(kind: Kind): boolean {
    return Boolean(this.#renderers[kind]);
  }

  /** Reads the page's current renderers. Returns true if one came or went, so that rows must be drawn again. */
  update(): boolean {
    const before = this.#renderers;
    const { tool, code } = this.#host.renderers?.() ?? {};
    if (tool === before.tool && code === before.code) return false;
    this.#renderers = { tool, code };
    for (const [slot, outlet] of this.#outlets) {
      if (outlet.renderer === this.#renderers[outlet.kind]) continue;
      this.#run(slot, outlet);
      outlet.drawDefault!(!outlet.node);
    }
    return !tool !== !before.tool || !code !== !before.code;
  }

  draw(slot: HTMLSlotElement, kind: Kind, value: Value, drawDefault: DrawDefault): void {
    let outlet = this.#outlets.get(slot);
    if (!outlet) {
      nameSlot(slot);
      this.#outlets.set(slot, (outlet = { kind }));
    }
    const hasChanged = !isEqual(value, outlet.value);
    Object.assign(outlet, { value, drawDefault });
    if (hasChanged) this.#run(slot, outlet);
    drawDefault(!outlet.node);
  }

  /** Releases the nodes whose slots have left their rows. */
  prune(): void {
    for (const slot of this.#outlets.keys()) {
      if (!slot.isConnected && !slot.closest('.t-row')) this.#release(slot);
    }
  }

  dispose(): void {
    for (const slot of this.#outlets.keys()) this.#release(slot);
  }

  #release(slot: HTMLSlotElement): void {
    this.#outlets.delete(slot);
    this.#projection.hide(slot);
  }

  #run(slot: HTMLSlotElement, outlet: Outlet): void {
    const { kind, value, node: before } = outlet;
    const renderer = this.#renderers[kind] as Renderer<Value> | undefined;
    // A framework makes a new closure of the same code on each render, and that keeps its nodes.
    // A different function must not be handed a node that it did not make.
    const isSame = renderer === outlet.renderer || String(renderer) === String(outlet.renderer);
    outlet.renderer = renderer;
    try {
      const node: unknown =
        renderer?.call(this.#host.renderers!(), value!, isSame ? before : undefined) || undefined;
      if (node && !(node as Node).nodeType) {
        const type = node instanceof Promise ? 'promise' : typeof node;
        throw new TypeError(`It returned a value of type ${type}, not a DOM node.`);
      }
      outlet.node = node as Node | undefined;
      if (outlet.node && outlet.node !== before) this.#projection.show(slot, outlet.node);
      outlet.hasFailed = false;
    } catch (error) {
      outlet.node = undefined;
      // A streaming block would otherwise report once for each chunk.
      if (!outlet.hasFailed) {
        this.#host.report?.({
          code: 'renderer-failed',
          message: `renderers.${kind} failed, so the default is shown: ${messageOf(error)}`,
          remedy: 'Make it return a DOM node, or nothing for the default.',
          detail: (error as Error | undefined)?.stack,
        });
      }
      outlet.hasFailed = true;
    }
    if (!outlet.node) this.#projection.hide(slot);
    slot.toggleAttribute('data-custom', Boolean(outlet.node));
  }
}
