import { medians, ms } from '../lab/figures.js';
import { peerCost, streamCost } from '../lab/streaming.js';

const ROUNDS = 3;
/** Long enough for it always to finish. */
const LIMIT_MS = 1_200_000;

export default async function* stream(lab) {
  const text = { kind: 'mixed', kb: lab.kb };
  const peer = (name) => async () => (await peerCost(lab, name, LIMIT_MS)).ms;
  const [shipped, inStep, sameWork, bare] = await medians(
    ROUNDS,
    () => streamCost(lab, text),
    () => streamCost(lab, { ...text, inStep: true }),
    peer('streaming-markdown-chat'),
    peer('streaming-markdown'),
  );
  const row = (what, ours, theirs, limits) => ({
    what,
    value: ours / theirs,
    ...limits,
    figures: `${ms(ours)} against ${ms(theirs)}`,
  });
  const what = `CPU to stream ${lab.kb} KB of mixed Markdown`;
  yield row(
    `${what}, draw for draw, against streaming-markdown with the same work`,
    inStep,
    sameWork,
    { limit: 0.75, aim: 0.5 },
  );
  yield row('The same, as shipped', shipped, sameWork, { limit: 0.5, aim: 0.33 });
  yield row(`${what}, draw for draw, against bare streaming-markdown`, inStep, bare);
  yield row('The same, as shipped', shipped, bare);
}
