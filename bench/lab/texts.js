// The texts that are streamed. They are made the same way in the agent and in the peers' pages.
const CHUNK = 20;
const CHUNKS_A_FRAME = 10;
export const LAST_WORDS = 'That is all.';

const code = (n) => `export function step${n}(order) {
  const total = order.items.reduce((sum, item) => sum + item.price, ${n});
  return total > 100 ? 'review' : 'accept'; // Larger orders wait.
}

`;
const row = (n) => `| ${n} | \`step${n}\` | **${(n * 37) % 1000} ms** | checks the order total |\n`;
const HEADER = '| No. | Step | Time | Purpose |\n|--:|---|---|---|\n';
const sentence = (n) =>
  `Step ${n} reads the **order**, calls \`validate()\` and writes *one* record to the [log](https://example.com/${n}). `;

const section = (n) => `## Part ${n}

${sentence(n)}It retries twice before it gives up, and reports what it has tried. ${sentence(n + 1)}

- Validate the input of step ${n}
- Write the result, then **confirm** it
  - Keep the earlier record

\`\`\`js
${code(n)}\`\`\`

${HEADER}${row(n)}${row(n + 1)}${row(n + 2)}
> A failed step leaves the queue as it was.

`;

const KINDS = {
  mixed: ['', section, ''],
  code: ['```js\n', code, '```'],
  table: [HEADER, row, ''],
  list: ['', (n) => `- ${sentence(n)}\n`, ''],
  paragraph: ['', sentence, ''],
};

export function textOf(kind, kb) {
  const [opening, part, closing] = KINDS[kind];
  let text = opening;
  for (let n = 1; text.length < kb * 1000; n++) text += part(n);
  return `${text}${closing}\n\n${LAST_WORDS}`;
}

/** The chunks of a text, in one list for each frame. */
export function* framesOf(text) {
  for (let at = 0; at < text.length; at += CHUNK * CHUNKS_A_FRAME) {
    yield text.slice(at, at + CHUNK * CHUNKS_A_FRAME).match(new RegExp(`[^]{1,${CHUNK}}`, 'g'));
  }
}
