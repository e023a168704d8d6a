// The scripted agent's knowledge of diagrams: reading them from words, comparing them, and their code.
import { MAX_LABEL, salvage, sameEdge } from '../board/diagram.js';
import type { Diagram, Edge, Kind } from '../board/diagram.js';
import { literal } from './turn.js';

const KIND_CUES: [Kind, RegExp][] = [
  ['store', /db\b|database|cache|storage|warehouse|postgres|redis/i],
  ['queue', /queue|events|stream|topic|kafka/i],
];

export const slug = (text: string): string =>
  text
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu)
    ?.join('-') ?? 'flow';

/** Reads chains such as `A -> B -> C; B -> D`. */
export function parseFlow(title: string, text: string): Diagram {
  const chains = text
    .split(/[;,\n]/)
    .map((chain) => chain.split(/->|→/).flatMap((label) => label.trim().slice(0, MAX_LABEL) || []));
  const edges = chains.flatMap((labels) =>
    labels.slice(1).map((to, index) => ({ from: slug(labels[index] ?? ''), to: slug(to) })),
  );
  const nodes = chains.flat().map((label) => {
    const id = slug(label);
    const plain = edges.some(({ to }) => to === id) ? 'service' : 'source';
    return { id, label, kind: KIND_CUES.find(([, cue]) => cue.test(label))?.[0] ?? plain };
  });
  return salvage({ title, nodes, edges });
}

/** The diagram as it stands after each of its nodes. */
export const draftsOf = (diagram: Diagram): Diagram[] =>
  diagram.nodes.map((_, count) => salvage({ ...diagram, nodes: diagram.nodes.slice(0, count) }));

const labelIn = ({ nodes }: Diagram, id: string): string =>
  nodes.find((node) => node.id === id)?.label ?? id;

/** What the user did, as Markdown phrases. */
export function changesBetween(before: Diagram, after: Diagram): string[] {
  const name = (diagram: Diagram, id: string): string => `**${literal(labelIn(diagram, id))}**`;
  const kept = (id: string): boolean => after.nodes.some((node) => node.id === id);
  const onlyIn = (one: Diagram, other: Diagram): Edge[] =>
    one.edges.filter((edge) => !other.edges.some((known) => sameEdge(edge, known)));
  return [
    ...after.nodes.flatMap(({ id, label, kind }) => {
      const old = before.nodes.find((node) => node.id === id);
      if (!old) return `added ${name(after, id)}`;
      return [
        ...(old.label === label ? [] : [`renamed ${name(before, id)} to ${name(after, id)}`]),
        ...(old.kind === kind ? [] : [`made ${name(after, id)} a ${kind}`]),
      ];
    }),
    ...before.nodes.flatMap(({ id }) => (kept(id) ? [] : `removed ${name(before, id)}`)),
    ...onlyIn(after, before).map((e) => `connected ${name(after, e.from)} to ${name(after, e.to)}`),
    ...onlyIn(before, after)
      .filter(({ from, to }) => kept(from) && kept(to))
      .map(({ from, to }) => `disconnected ${name(after, from)} from ${name(after, to)}`),
  ];
}

/** A module that declares each stage and where its output goes. */
export function codeFor(diagram: Diagram): string {
  const quote = (id: string): string => JSON.stringify(labelIn(diagram, id));
  const stages = diagram.nodes.map(({ id, kind }) => {
    const targets = diagram.edges.flatMap(({ from, to }) => (from === id ? quote(to) : []));
    return `  { name: ${quote(id)}, kind: "${kind}", feeds: [${targets.join(', ')}] },\n`;
  });
  return `export const stages = [\n${stages.join('')}];\n`;
}
