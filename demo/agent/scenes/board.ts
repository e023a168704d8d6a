// The round trip: draw a diagram, let the user edit it, and build what comes back.
import { fromContext, salvage, type Diagram } from '../../board/diagram.js';
import { changesBetween, codeFor, draftsOf, parseFlow, slug } from '../flows.js';
import { literal, type Scene, type Turn } from '../turn.js';
import { locate } from './mcp.js';
import { editFile } from './work.js';

const TOOL = 'draw_diagram';
const ORDERS = parseFlow(
  'Order pipeline',
  'Storefront -> Orders API -> Order events -> Billing; Order events -> Shipping; Orders API -> Orders DB',
);

/** The diagrams that this conversation has drawn, the latest first. */
function drawnIn({ session }: Turn): Diagram[] {
  const updates = session.history.map(({ update }) => update);
  const ids = updates.flatMap((u) =>
    u.sessionUpdate === 'tool_call' && u.name === TOOL ? u.toolCallId : [],
  );
  return updates
    .flatMap((u) =>
      u.sessionUpdate === 'tool_call_update' &&
      u.status === 'in_progress' &&
      ids.includes(u.toolCallId)
        ? salvage(u.rawInput as Record<string, unknown>)
        : [],
    )
    .reverse();
}

/** A board says which it is by its title, so no two in a conversation share one. */
function withOwnTitle(diagram: Diagram, drawn: readonly Diagram[]): Diagram {
  let { title } = diagram;
  for (let number = 2; drawn.some((other) => other.title === title); number++) {
    title = `${diagram.title} ${number}`;
  }
  return { ...diagram, title };
}

async function draw(turn: Turn, input: string): Promise<void> {
  const server = await locate(turn, TOOL);
  if (!server) return;
  const flow = /->|→/.test(input) ? parseFlow('Data flow', input.replace(/^draw\b/i, '')) : ORDERS;
  const diagram = withOwnTitle(flow, drawnIn(turn));
  await turn.think(
    'A picture is quicker to correct than code, so I will draw first and build later.',
  );
  const title = `Draw “${diagram.title}”`;
  const result = await turn.callTool(server, TOOL, diagram, { title, drafts: draftsOf(diagram) });
  await turn.say(
    result.failed
      ? `The board refused that: ${literal(result.text)}`
      : 'Here is a first sketch. Move, rename, add or connect anything, then press **Build this**.',
  );
}

async function build(turn: Turn, input: string): Promise<void> {
  const drawn = drawnIn(turn);
  const shared = fromContext(turn.text);
  const isNamed = ({ title }: Diagram): boolean => input.split('\n', 1)[0]!.endsWith(title);
  const diagram = shared.findLast(isNamed) ?? drawn.find(isNamed) ?? shared.at(-1) ?? drawn[0];
  if (!diagram) return turn.say('There is no diagram to build yet. Ask me to `/draw` one.');

  const original = drawn.find(({ title }) => title === diagram.title) ?? salvage();
  const changes = new Intl.ListFormat('en').format(changesBetween(original, diagram));
  const file = `${slug(diagram.title)}.js`;
  const size = `${diagram.nodes.length} stages and ${diagram.edges.length} connections`;
  const steps = ['Read the diagram', `Write ${file}`, 'Look for loose ends'];

  await turn.plan(steps, 0);
  await turn.say(changes ? `You ${changes}. I will build that.` : 'I will build it as I drew it.');
  await turn.plan(steps, 1);
  if (!(await editFile(turn, file, () => codeFor(diagram)))) return turn.plan(steps.slice(0, 1), 1);
  await turn.plan(steps, 2);
  await turn.pause(500);
  const loose = diagram.nodes
    .filter(({ id }) => !diagram.edges.some(({ from, to }) => id === from || id === to))
    .map(({ label }) => `**${literal(label)}**`);
  await turn.plan(steps, 3);
  await turn.say(
    `Done: \`${file}\` has ${size}. ` +
      (loose.length > 0 ? `Nothing is connected to ${loose.join(' or ')} yet. ` : '') +
      'Change the diagram and build again to see the difference.',
  );
}

export const boardScenes: Scene[] = [
  {
    name: 'build',
    description: 'Turn the diagram into code: a plan, a permission request and a diff',
    cue: /^build\b/i,
    play: build,
  },
  {
    name: 'draw',
    description: 'Draw a data flow on a board that you can edit',
    hint: 'A -> B -> C; B -> D',
    cue: /\b(draw|sketch|diagram|data flow|pipeline)\b/i,
    play: draw,
  },
];
