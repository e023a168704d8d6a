import { medians, ms } from '../lab/figures.js';

const ROUNDS = 5;

/** Both pages first stream a little, so that neither figure holds the loading and compiling of code. */
function costAfter(lab, entries) {
  return lab.withElement(async (page) => {
    const stream = (kb) =>
      page.evaluate((text) => window.bench.stream(text), { kind: 'mixed', kb });
    await page.evaluate(() => window.bench.mount());
    await stream(20);
    await page.evaluate(() => document.querySelector('acp-session').newSession());
    if (entries) await page.evaluate((options) => window.bench.fill(options), { entries });
    return (await lab.cpu(page, `after-${entries}`, () => stream(lab.kb))).ms;
  });
}

export default async function* history(lab) {
  const [empty, full] = await medians(
    ROUNDS,
    () => costAfter(lab, 0),
    () => costAfter(lab, 5000),
  );
  yield {
    what: 'CPU for a chunk after 5,000 entries, against an empty conversation',
    value: full / empty,
    limit: 1.2,
    aim: 1.05,
    figures: `${ms(full)} against ${ms(empty)} for ${lab.kb} KB`,
  };
}
