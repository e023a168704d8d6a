import { median, ms } from '../lab/figures.js';
import { streamCost } from '../lab/streaming.js';

const KINDS = {
  mixed: 'mixed Markdown',
  code: 'one code block',
  table: 'one table',
  list: 'one list',
  paragraph: 'one paragraph',
};

export default async function* scaling(lab) {
  for (const [kind, name] of Object.entries(KINDS)) {
    const cost = (times) => streamCost(lab, { kind, kb: lab.kb * times });
    // One short run is at the mercy of the moment, so five are taken around the long one.
    const shorts = [await cost(1), await cost(1)];
    const long = await cost(10);
    while (shorts.length < 5) shorts.push(await cost(1));
    const short = median(shorts);
    yield {
      what: `CPU at ten times the text: ${name}`,
      value: long / short,
      limit: 12,
      aim: 10,
      figures: `${ms(long)} against ${ms(short)}`,
    };
  }
}
