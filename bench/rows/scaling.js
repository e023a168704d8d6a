import { ms } from '../lab/figures.js';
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
    const short = await streamCost(lab, { kind, kb: lab.kb });
    const long = await streamCost(lab, { kind, kb: lab.kb * 10 });
    yield {
      what: `CPU at ten times the text: ${name}`,
      value: long / short,
      limit: 12,
      aim: 10,
      figures: `${ms(long)} against ${ms(short)}`,
    };
  }
}
