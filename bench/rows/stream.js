import { ms } from '../lab/figures.js';
import { peerCost, streamCost } from '../lab/streaming.js';

/** Long enough for it always to finish. */
const LIMIT_MS = 1_200_000;

export default async function* stream(lab) {
  const ours = await streamCost(lab, 'mixed', lab.kb);
  const peer = await peerCost(lab, 'streaming-markdown', LIMIT_MS);
  yield {
    what: `CPU to stream ${lab.kb} KB of mixed Markdown, against streaming-markdown`,
    value: ours / peer.ms,
    limit: 1,
    aim: 0.4,
    figures: `${ms(ours)} against ${ms(peer.ms)}`,
  };
}
