// Where nodes and edges go. The flow runs left to right where that fits, else top to bottom.
import type { Diagram } from '../diagram.js';

/** Fractions of the stage's span, along the flow and across it, so that a place holds at any size. */
export interface Place {
  along: number;
  across: number;
}

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export interface Stage extends Size {
  vertical: boolean;
  node: Size;
  /** The pixels from place 0 to place 1. On a large stage, that leaves a border to drag into. */
  span: Point;
}

const MARGIN = 18;
const ARROW_GAP = 5;

/** Ids by their longest distance from a node with no input. An edge that closes a cycle is not counted. */
export function layersOf({ nodes, edges }: Diagram): string[][] {
  const depths = new Map<string, number>();
  const depthOf = (id: string, path: readonly string[]): number => {
    const known = depths.get(id);
    if (known !== undefined) return known;
    const inputs = edges.filter(({ from, to }) => to === id && !path.includes(from));
    const depth = Math.max(0, ...inputs.map(({ from }) => depthOf(from, [...path, id]) + 1));
    depths.set(id, depth);
    return depth;
  };
  // From the last node back, so that the edge left out of a cycle is the one to its earliest node.
  for (const { id } of nodes.toReversed()) depthOf(id, []);
  const layers: string[][] = [];
  for (const { id } of nodes) (layers[depthOf(id, [])] ??= []).push(id);
  return layers;
}

const widestOf = (layers: string[][]): number => Math.max(1, ...layers.map((ids) => ids.length));

export function arrange(layers: string[][]): Map<string, Place> {
  const widest = widestOf(layers);
  return new Map(
    layers.flatMap((ids, depth) =>
      ids.map((id, index): [string, Place] => [
        id,
        {
          along: layers.length > 1 ? depth / (layers.length - 1) : 0,
          across: 0.5 + (index - (ids.length - 1) / 2) / Math.max(widest - 1, 1),
        },
      ]),
    ),
  );
}

/** The stage for these layers in this much room. Where it is larger than the room, it scrolls. */
export function stageFor(layers: string[][], room: Size): Stage {
  const widest = widestOf(layers);
  const vertical = room.width < Math.max(layers.length, 3) * 168;
  // A phone must have room for the whole board above the agent's reply.
  const isCompact = room.width < 440;
  const node = isCompact ? { width: 128, height: 38 } : { width: 144, height: 52 };
  const gap = vertical && !isCompact ? 40 : 26;
  const rows = Math.max(3, vertical ? layers.length : widest);
  const columns = vertical ? widest : layers.length;
  const width = Math.max(room.width, columns * (node.width + 8) + 2 * MARGIN);
  const height = Math.max(room.height, rows * (node.height + gap) + MARGIN);
  const span = {
    x: Math.min(width - node.width - 2 * MARGIN, Math.max(columns - 1, vertical ? 1 : 2) * 280),
    y: Math.min(height - node.height - 2 * MARGIN, (rows - 1) * 130),
  };
  return { vertical, node, width, height, span };
}

/** The nearest point at which a node is wholly on the stage. */
function confine({ x, y }: Point, { width, height, node }: Stage): Point {
  const within = (value: number, length: number, inset: number): number =>
    Math.min(length - inset, Math.max(inset, value));
  return {
    x: within(x, width, MARGIN + node.width / 2),
    y: within(y, height, MARGIN + node.height / 2),
  };
}

export function centreOf({ along, across }: Place, stage: Stage): Point {
  const { vertical, width, height, span } = stage;
  const [x, y] = vertical ? [across, along] : [along, across];
  return confine({ x: width / 2 + (x - 0.5) * span.x, y: height / 2 + (y - 0.5) * span.y }, stage);
}

/** A place moved by some pixels, but not off the stage. */
export function shift(place: Place, by: Point, stage: Stage): Place {
  const { vertical, width, height, span } = stage;
  const from = centreOf(place, stage);
  const to = confine({ x: from.x + by.x, y: from.y + by.y }, stage);
  const [x, y] = [0.5 + (to.x - width / 2) / span.x, 0.5 + (to.y - height / 2) / span.y];
  return vertical ? { along: y, across: x } : { along: x, across: y };
}

/** The free spot of a grid that is nearest to the middle. On a full stage, the least crowded one. */
export function freePlace(taken: readonly Place[], stage: Stage): Place {
  const steps = [0.5, 2 / 3, 1 / 3, 1, 0];
  const spots = steps.flatMap((along) => steps.map((across) => ({ along, across })));
  const clearance = (spot: Place): number => {
    const { x, y } = centreOf(spot, stage);
    const gaps = taken
      .map((place) => centreOf(place, stage))
      .map((other) =>
        Math.max(
          Math.abs(other.x - x) - stage.node.width,
          Math.abs(other.y - y) - stage.node.height,
        ),
      );
    return Math.min(MARGIN, ...gaps);
  };
  return spots.reduce((best, spot) => (clearance(spot) > clearance(best) ? spot : best));
}

/** An SVG path between the facing sides of two nodes, given their centres and those of the others. */
export function curve(
  from: Point,
  to: Point,
  others: readonly Point[],
  { node, vertical }: Stage,
): string {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const apartX = Math.abs(dx) > node.width + 16;
  const apartY = Math.abs(dy) > node.height + 16;
  const sideways = vertical ? apartX && !apartY : apartX || !apartY;
  const way = sideways ? { x: Math.sign(dx), y: 0 } : { x: 0, y: Math.sign(dy) };
  const half = (sideways ? node.width : node.height) / 2;
  const length = Math.abs(sideways ? dx : dy);
  const breadth = (sideways ? node.height : node.width) / 2;
  const aside = ({ x, y }: Point): number => Math.abs(sideways ? y - from.y : x - from.x);
  const blocked = others.some((other) => {
    const ahead = (other.x - from.x) * way.x + (other.y - from.y) * way.y;
    return ahead > half && ahead < length - half && Math.max(aside(other), aside(to)) < breadth;
  });
  // Around a node that is in the way, as the edge would else seem to end there.
  const bow = blocked ? -2 * breadth : 0;
  const bend = blocked ? 12 : Math.max(12, (length - 2 * half) * 0.6);
  const at = ({ x, y }: Point, ahead: number, off = 0): string =>
    `${Math.round(x + (sideways ? way.x * ahead : off))} ${Math.round(y + (sideways ? off : way.y * ahead))}`;
  const end = -half - ARROW_GAP;
  return `M ${at(from, half)} C ${at(from, half + bend, bow)} ${at(to, end - bend, bow)} ${at(to, end)}`;
}
