// Scenes for a page with renderers of its own: a tool call with data, and a Mermaid diagram.
import { literal, type Scene, type Turn } from '../turn.js';

const DAYS = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri'];
const SKIES = ['sun', 'sun', 'cloud', 'rain', 'cloud'];

const ROUTE = `Two ways to get from Lisbon to Porto:

\`\`\`mermaid
flowchart LR
  Lisbon -->|train| Coimbra --> Porto
  Lisbon -->|coast road| Nazaré --> Aveiro --> Porto
\`\`\`

The train is quicker. The coast road has the better lunch.`;

async function weather(turn: Turn, input: string): Promise<void> {
  const named = input.replace(/^.*\b(weather|forecast)\b( like)?( in| for)?|[?.!]+$/gi, '').trim();
  const city = named.slice(0, 40) || 'Lisbon';
  const call = await turn.startTool({
    title: `Forecast for ${city}`,
    name: 'get_forecast',
    kind: 'fetch',
    status: 'in_progress',
    rawInput: { city },
  });
  await turn.pause(700);
  const days = DAYS.map((day, index) => ({
    day,
    sky: SKIES[(city.length + index + 4) % SKIES.length],
    celsius: 17 + ((city.length * (index + 2)) % 7),
  }));
  await turn.changeTool(call, { status: 'completed', rawOutput: { days } });
  await turn.say(
    `Pack a light coat for ${literal(city)}. I am a script, so the figures are made up.`,
  );
}

export const travelScenes: Scene[] = [
  {
    name: 'weather',
    description: 'A tool call that a page can draw as its own card',
    hint: 'city',
    cue: /\b(weather|forecast)\b/i,
    play: weather,
  },
  {
    name: 'route',
    description: 'A Mermaid block that a page can draw as a diagram',
    cue: /\b(route|mermaid)\b/i,
    play: (turn) => turn.say(ROUTE),
  },
];
