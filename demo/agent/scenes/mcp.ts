// Scenes that call MCP tools: official Apps, a tool of the page, and any other by name.
import { literal, type Scene, type Turn } from '../turn.js';

const ACCENTS = ['teal', 'rose', 'amber', 'indigo'];

/** The server that has a tool. If none does, it says so. */
export async function locate(turn: Turn, tool: string): Promise<string | undefined> {
  const server = await turn.session.servers.find(tool, turn.signal);
  if (!server)
    await turn.say(`None of my MCP servers has \`${tool}\`. \`/tools\` lists what they have.`);
  return server;
}

async function use(
  turn: Turn,
  tool: string,
  input: Record<string, unknown>,
  comment: (result: string) => string,
): Promise<void> {
  const server = await locate(turn, tool);
  if (!server) return;
  const { text, failed } = await turn.callTool(server, tool, input);
  await turn.say(failed ? `That failed: ${literal(text)}` : comment(literal(text)));
}

function parseObject(json: string): Record<string, unknown> | undefined {
  try {
    const value = JSON.parse(json);
    return value?.constructor === Object ? value : undefined;
  } catch {
    return undefined;
  }
}

async function call(turn: Turn, input: string): Promise<void> {
  const [, server, tool, json] = /^(\S+)\s+(\S+)\s*(.*)$/s.exec(input) ?? [];
  const args = parseObject(json || '{}');
  if (!server || !tool || !args) {
    return turn.say('Write it as `/call SERVER TOOL {"name": "value"}`. `/tools` lists the tools.');
  }
  const { text, failed } = await turn.callTool(server, tool, args);
  await turn.say(`The tool ${failed ? 'failed' : 'answered'}: ${literal(text.slice(0, 500))}`);
}

async function list(turn: Turn): Promise<void> {
  const { servers } = turn.session;
  const rows = servers.names.map(async (server) => {
    const tools = await servers.tools(server, turn.signal).then(
      (found) => found.map(({ name }) => name).join(', ') || 'no tools',
      (error: Error) => `unavailable (${error.message})`,
    );
    return `- **${literal(server)}**: ${literal(tools)}`;
  });
  await turn.say((await Promise.all(rows)).join('\n') || 'I was given no MCP servers.');
}

export const mcpScenes: Scene[] = [
  {
    name: 'time',
    description: 'Open the official “basic” MCP App',
    cue: /\b(time|clock)\b/i,
    play: (turn) =>
      use(
        turn,
        'get-time',
        {},
        (time) => `The server’s time is ${time}. The App’s buttons are live.`,
      ),
  },
  {
    name: 'budget',
    description: 'Open the official budget allocator App',
    cue: /\bbudget\b/i,
    play: (turn) =>
      use(
        turn,
        'get-budget-data',
        {},
        () => 'This App comes from npm, unchanged. Try its sliders.',
      ),
  },
  {
    name: 'accent',
    description: 'Recolour the page, by calling a function that the page offers',
    hint: ACCENTS.join(' | '),
    cue: /\b(accent|colou?r|teal|rose|amber|indigo)\b/i,
    play(turn, input) {
      const color = ACCENTS.find((accent) => input.toLowerCase().includes(accent)) ?? ACCENTS[0];
      return use(
        turn,
        'set_accent',
        { color },
        (text) => `${text} That was a function of this page.`,
      );
    },
  },
  { name: 'tools', description: 'List the tools of my MCP servers', play: list },
  { name: 'call', description: 'Call any MCP tool', hint: 'SERVER TOOL {json}', play: call },
];
