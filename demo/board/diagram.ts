// The diagram that the board's server, its App and the scripted agent all speak of.
import { z } from 'zod';

export const KINDS = ['source', 'service', 'queue', 'store'] as const;
export const MAX_NODES = 24;
export const MAX_LABEL = 60;

const label = z.string().min(1).max(MAX_LABEL);

const nodeSchema = z.object({
  id: z.string().min(1).describe('Short and unique, such as "api"'),
  label,
  kind: z.enum(KINDS).default('service'),
});

const edgeSchema = z.object({
  from: z.string().describe('The id of the node that sends'),
  to: z.string().describe('The id of the node that receives'),
});

export const diagramSchema = z.object({
  title: label.default('Untitled diagram'),
  nodes: z.array(nodeSchema).max(MAX_NODES).default([]),
  edges: z.array(edgeSchema).default([]),
});

export type Kind = (typeof KINDS)[number];
export type DiagramNode = z.infer<typeof nodeSchema>;
export type Edge = z.infer<typeof edgeSchema>;
export type Diagram = z.infer<typeof diagramSchema>;

export const sameEdge = (a: Edge, b: Edge): boolean => a.from === b.from && a.to === b.to;

/** What is wrong with a diagram, in words from which a model can mend it. */
export function faultOf({ nodes, edges }: Diagram): string | undefined {
  const ids = nodes.map(({ id }) => id);
  const twice = ids.find((id, index) => ids.indexOf(id) < index);
  if (twice) return `Two nodes have the id "${twice}". Give each its own.`;
  const unknown = edges.flatMap(({ from, to }) => [from, to]).find((id) => !ids.includes(id));
  if (unknown === undefined) return undefined;
  return `An edge names "${unknown}", which is no node's id. Use one of: ${ids.join(', ')}.`;
}

/** As much of a diagram as can be drawn from input that is still being written, or is faulty. */
export function salvage(input: Record<string, unknown> = {}): Diagram {
  const valid = <Item>(schema: z.ZodType<Item>, items: unknown): Item[] =>
    Array.isArray(items) ? items.flatMap((item) => schema.safeParse(item).data ?? []) : [];
  const byId = new Map(valid(nodeSchema, input.nodes).map((node) => [node.id, node]));
  const nodes = [...byId.values()].slice(0, MAX_NODES);
  const drawn = (id: string): boolean => nodes.some((node) => node.id === id);
  const edges = valid(edgeSchema, input.edges).filter(
    (edge, index, all) =>
      drawn(edge.from) &&
      drawn(edge.to) &&
      edge.from !== edge.to &&
      all.findIndex((other) => sameEdge(edge, other)) === index,
  );
  const title = label.safeParse(input.title).data ?? diagramSchema.parse({}).title;
  return { title, nodes, edges };
}

const LEAD = 'The diagram board now shows: ';

/** The diagram as a model reads it. */
export const toContext = (diagram: Diagram): string => LEAD + JSON.stringify(diagram);

/** The diagrams that {@link toContext} put into a text. */
export function fromContext(text: string): Diagram[] {
  return text.split('\n').flatMap((line) => {
    if (!line.startsWith(LEAD)) return [];
    try {
      return salvage(JSON.parse(line.slice(LEAD.length)));
    } catch {
      return [];
    }
  });
}
