// Scenes that only speak: Markdown, thoughts, media and resources.
import type { Scene, Turn } from '../turn.js';

const MARKDOWN = `## Retrying safely

A retry is safe when the call is **idempotent**: doing it *twice* changes nothing more than doing it once. Send an \`Idempotency-Key\`, and ~~hope~~ check.

\`\`\`ts
export async function charge(order: Order): Promise<Receipt> {
  // The key makes a repeat harmless.
  const headers = { 'Idempotency-Key': order.id };
  return retry(() => post('/charges', order, { headers }), { attempts: 3 });
}
\`\`\`

| Failure | Retry | Wait |
| :-- | :-: | --: |
| Time-out | yes | 200 ms |
| Rate limit | yes | 2,000 ms |
| Card declined | no | |

1. Give each order a key
   - keep it for a day
2. Back off between attempts

- [x] Billing
- [ ] Shipping

> This text is scripted. It reached you over the [Agent Client Protocol](https://agentclientprotocol.com).
`;

function chart(): string {
  const bars = [34, 52, 45, 70, 62, 88, 104].map(
    (height, day) =>
      `<rect x="${24 + day * 40}" y="${124 - height}" width="28" height="${height}" rx="5" fill="#7c76f2"/>`,
  );
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="316" height="140">${bars.join('')}</svg>`;
  return Buffer.from(svg).toString('base64');
}

/** A fading note, as one second of 8-bit mono WAV. */
function chime(): string {
  const rate = 8000;
  const samples = Uint8Array.from(
    { length: rate },
    (_, i) => 128 + 60 * Math.exp((-5 * i) / rate) * Math.sin((2 * Math.PI * 660 * i) / rate),
  );
  const header = Buffer.from('RIFF....WAVEfmt ....................data....');
  const fields = { 4: 36 + rate, 16: 16, 20: 0x1_0001, 24: rate, 28: rate, 32: 0x8_0001, 40: rate };
  for (const [offset, value] of Object.entries(fields)) header.writeUInt32LE(value, Number(offset));
  return Buffer.concat([header, samples]).toString('base64');
}

async function media(turn: Turn): Promise<void> {
  await turn.say('An image:');
  await turn.say({ type: 'image', mimeType: 'image/svg+xml', data: chart() });
  await turn.say('A sound:');
  await turn.say({ type: 'audio', mimeType: 'audio/wav', data: chime() });
  await turn.say('An embedded file, and a link to a resource:');
  await turn.say({
    type: 'resource',
    resource: {
      uri: 'file:///orders.csv',
      mimeType: 'text/csv',
      text: 'day,orders\nMon,34\nTue,52\n',
    },
  });
  await turn.say({
    type: 'resource_link',
    uri: 'https://modelcontextprotocol.io',
    name: 'Model Context Protocol',
  });
}

async function think(turn: Turn): Promise<void> {
  await turn.think(
    'Billing could poll the database, but then a slow query delays every order. ' +
      'A queue lets each consumer fail and catch up **on its own**.',
  );
  await turn.say('Put a queue between the API and its consumers.');
}

export const contentScenes: Scene[] = [
  {
    name: 'markdown',
    description: 'Streamed Markdown, with code and a table',
    cue: /\bmarkdown\b/i,
    play: (turn) => turn.say(MARKDOWN),
  },
  { name: 'think', description: 'A thought before the answer', play: think },
  { name: 'media', description: 'An image, a sound and resources', cue: /\bmedia\b/i, play: media },
  {
    name: 'echo',
    description: 'Repeat your text as Markdown',
    hint: 'text',
    play: (turn, input) => turn.say(input || 'Give me some text to repeat.'),
  },
];
