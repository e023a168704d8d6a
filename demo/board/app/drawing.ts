// A diagram with the places of its nodes, and the edits that the user can make to it.
import { z } from 'zod';
import { diagramSchema, sameEdge, type Diagram, type DiagramNode, type Edge } from '../diagram.js';
import { arrange, layersOf, type Place } from './layout.js';

export interface Drawing {
  readonly diagram: Diagram;
  readonly places: ReadonlyMap<string, Place>;
  /** The layers of the last automatic layout. They size the stage, which so holds still under edits. */
  readonly layers: string[][];
}

export function tidy(diagram: Diagram): Drawing {
  const layers = layersOf(diagram);
  return { diagram, layers, places: arrange(layers) };
}

const revise = (drawing: Drawing, changes: Partial<Diagram>): Drawing => ({
  ...drawing,
  diagram: { ...drawing.diagram, ...changes },
});

export const moveNode = (drawing: Drawing, id: string, place: Place): Drawing => ({
  ...drawing,
  places: new Map(drawing.places).set(id, place),
});

export const addNode = (drawing: Drawing, node: DiagramNode, place: Place): Drawing =>
  moveNode(revise(drawing, { nodes: [...drawing.diagram.nodes, node] }), node.id, place);

export const changeNode = (drawing: Drawing, id: string, changes: Partial<DiagramNode>): Drawing =>
  revise(drawing, {
    nodes: drawing.diagram.nodes.map((node) => (node.id === id ? { ...node, ...changes } : node)),
  });

export function removeNode(drawing: Drawing, id: string): Drawing {
  const { nodes, edges } = drawing.diagram;
  const places = new Map(drawing.places);
  places.delete(id);
  return revise(
    { ...drawing, places },
    {
      nodes: nodes.filter((node) => node.id !== id),
      edges: edges.filter(({ from, to }) => from !== id && to !== id),
    },
  );
}

/** Connects two nodes, or parts them if they are connected. */
export function toggleEdge(drawing: Drawing, edge: Edge): Drawing {
  const { edges } = drawing.diagram;
  const others = edges.filter((other) => !sameEdge(edge, other));
  return revise(drawing, { edges: others.length < edges.length ? others : [...edges, edge] });
}

export function freeId({ nodes }: Diagram): string {
  for (let number = nodes.length + 1; ; number++) {
    if (!nodes.some(({ id }) => id === `node${number}`)) return `node${number}`;
  }
}

const viewStateSchema = z.object({
  version: z.literal(1),
  diagram: diagramSchema,
  places: z.array(z.tuple([z.string(), z.object({ along: z.number(), across: z.number() })])),
  layers: z.array(z.array(z.string())),
});

export const toViewState = (drawing: Drawing): z.infer<typeof viewStateSchema> => ({
  version: 1,
  ...drawing,
  places: [...drawing.places],
});

export function fromViewState(state: unknown): Drawing | undefined {
  const { data } = viewStateSchema.safeParse(state);
  return data && { diagram: data.diagram, layers: data.layers, places: new Map(data.places) };
}
