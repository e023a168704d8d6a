import { ms } from '../lab/figures.js';
import { peerCost, streamCost } from '../lab/streaming.js';

export default async function* stream(lab) {
  const ours = await streamCost(lab, 'mixed', lab.kb);
  const peer = await peerCost(lab, 'streaming-markdown', Infinity);
  yield {
    what: `CPU to stream ${lab.kb} KB of mixed Markdown, against streaming-markdown`,
    value: ours / peer.ms,
    limit: 1,
    aim: 0.4,
    figures: `${ms(ours)} against ${ms(peer.ms)}`,
  };
}
