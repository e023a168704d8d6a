import { ms } from '../lab/figures.js';
import { peerCost, streamCost } from '../lab/streaming.js';

export default async function* peers(lab) {
  const ours = await streamCost(lab, { kind: 'mixed', kb: lab.kb });
  for (const name of ['streamdown', 'deep-chat']) {
    const peer = await peerCost(lab, name);
    const cutShort =
      peer.share < 1
        ? ` for the ${Math.round(peer.share * 100)}% that it did in the time allowed`
        : '';
    yield {
      what: `CPU to stream it, against ${name}`,
      value: ours / peer.ms,
      figures: `${ms(ours)} against ${ms(peer.ms)}${cutShort}`,
    };
  }
}
