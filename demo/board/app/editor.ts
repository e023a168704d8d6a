// What the user is doing on the board. It knows nothing of the DOM or of the host.
import { KINDS, MAX_NODES, salvage, type DiagramNode, type Edge } from '../diagram.js';
import * as edits from './drawing.js';
import { centreOf, freePlace, shift, stageFor } from './layout.js';
import type { Place, Point, Size, Stage } from './layout.js';

export interface EditorState {
  drawing: edits.Drawing;
  /** The agent is still writing the diagram, so edits would be overwritten. */
  streaming: boolean;
  /** The drawing is the user's, and no longer follows the tool's input. */
  edited: boolean;
  room: Size;
  selected?: string;
  /** What is being done to the selected node. */
  action?: 'rename' | 'connect' | 'drag';
  /** The loose end of a connection that is being pulled. */
  pointer?: Point;
  status?: string;
}

export class Editor {
  state: EditorState = {
    drawing: edits.tidy(salvage()),
    streaming: true,
    edited: false,
    room: { width: 640, height: 0 },
  };
  readonly #past: edits.Drawing[] = [];
  readonly #changed: () => void;
  readonly #save: (drawing: edits.Drawing) => void;

  /** `changed` follows every change of state, and `save` each finished edit. */
  constructor(changed: () => void, save: (drawing: edits.Drawing) => void) {
    this.#changed = changed;
    this.#save = save;
  }

  get stage(): Stage {
    return stageFor(this.state.drawing.layers, this.state.room);
  }

  get canUndo(): boolean {
    return this.#past.length > 0;
  }

  get canAdd(): boolean {
    return this.state.drawing.diagram.nodes.length < MAX_NODES;
  }

  node(id: string | undefined): DiagramNode | undefined {
    return this.state.drawing.diagram.nodes.find((node) => node.id === id);
  }

  placeOf(id: string): Place {
    return this.state.drawing.places.get(id) ?? { along: 0.5, across: 0.5 };
  }

  centreOf(id: string): Point {
    return centreOf(this.placeOf(id), this.stage);
  }

  set(changes: Partial<EditorState>): void {
    this.state = { ...this.state, ...changes };
    this.#changed();
  }

  /** Shows the tool's input, unless the user has made the drawing their own. */
  receive(input: Record<string, unknown> | undefined, streaming: boolean): void {
    if (!this.state.edited) this.set({ drawing: edits.tidy(salvage(input)), streaming });
  }

  select(selected: string | undefined, action?: EditorState['action']): void {
    this.set({ selected, action, pointer: undefined, status: undefined });
  }

  add(): void {
    const { drawing } = this.state;
    const node = { id: edits.freeId(drawing.diagram), label: 'New node', kind: 'service' } as const;
    const place = freePlace([...drawing.places.values()], this.stage);
    this.#commit(edits.addNode(drawing, node, place));
    this.select(node.id, 'rename');
  }

  rename(id: string, text: string): void {
    const label = text.trim();
    if (!label || label === this.node(id)?.label) return this.select(id);
    this.#commit(edits.changeNode(this.state.drawing, id, { label }), `Renamed to ${label}.`);
  }

  nextKind({ id, label, kind: before }: DiagramNode): void {
    const kind = KINDS[KINDS.indexOf(before) + 1] ?? KINDS[0];
    this.#commit(edits.changeNode(this.state.drawing, id, { kind }), `${label} is a ${kind}.`);
  }

  remove({ id, label }: DiagramNode): void {
    this.select(undefined);
    this.#commit(edits.removeNode(this.state.drawing, id), `Removed ${label}.`);
  }

  toggleEdge(edge: Edge): void {
    if (edge.from === edge.to) return this.select(edge.from);
    const { drawing } = this.state;
    const next = edits.toggleEdge(drawing, edge);
    const verb = next.diagram.edges.length > drawing.diagram.edges.length ? 'now' : 'no longer';
    this.#commit(
      next,
      `${this.node(edge.from)?.label} ${verb} feeds ${this.node(edge.to)?.label}.`,
    );
  }

  nudge(id: string, by: Point): void {
    this.#commit(edits.moveNode(this.state.drawing, id, shift(this.placeOf(id), by, this.stage)));
  }

  /** Starts a drag, which is one edit however many moves it takes. */
  drag(id: string): { move(by: Point): void; drop(): void } {
    const before = this.state.drawing;
    const start = this.placeOf(id);
    return {
      move: (by) => {
        const drawing = edits.moveNode(before, id, shift(start, by, this.stage));
        this.set({ drawing, action: 'drag' });
      },
      drop: () => {
        if (this.state.action === 'drag') this.#commit(this.state.drawing, undefined, before);
      },
    };
  }

  tidy(): void {
    this.#commit(edits.tidy(this.state.drawing.diagram), 'Tidied.');
  }

  undo(): void {
    const drawing = this.#past.pop();
    if (!drawing) return;
    this.set({ drawing, action: undefined, status: 'Undone.' });
    this.#save(drawing);
  }

  #commit(drawing: edits.Drawing, status?: string, before = this.state.drawing): void {
    this.#past.push(before);
    this.set({ drawing, status, edited: true, action: undefined, pointer: undefined });
    this.#save(drawing);
  }
}
