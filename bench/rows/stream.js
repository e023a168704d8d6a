import { medians, ms } from '../lab/figures.js';
import { peerCost, streamCost } from '../lab/streaming.js';

const ROUNDS = 5;
/** Long enough for it always to finish. */
const LIMIT_MS = 1_200_000;

export default async function* stream(lab) {
  const text = { kind: 'mixed', kb: lab.kb };
  const [ours, inStep, peer] = await medians(
    ROUNDS,
    () => streamCost(lab, text),
    () => streamCost(lab, { ...text, inStep: true }),
    async () => (await peerCost(lab, 'streaming-markdown', LIMIT_MS)).ms,
  );
  yield {
    what: `CPU to stream ${lab.kb} KB of mixed Markdown, against streaming-markdown`,
    value: ours / peer,
    limit: 1,
    aim: 0.4,
    figures: `${ms(ours)} against ${ms(peer)}`,
  };
  yield {
    what: 'The same, slowed until the element draws as often as streaming-markdown',
    value: inStep / peer,
    figures: `${ms(inStep)} against ${ms(peer)}`,
  };
}
