import { setTimeout as pause } from 'node:timers/promises';
import { median, ms } from '../lab/figures.js';

const TABS = 5;
/** The tab before is still being taken down for a moment after it has closed. */
const REST_MS = 1500;

function open(lab, entries, apps) {
  const use = async (first) => {
    await first.evaluate(() => window.bench.mount({ persist: 'local' }));
    await first.evaluate((options) => window.bench.prepare(options), { entries, apps });
    const [context, url] = [first.browserContext(), first.url()];
    await first.close();
    const runs = [];
    while (runs.length < TABS) {
      const page = await context.newPage();
      await page.goto(url);
      await pause(REST_MS);
      await page.waitForFunction(() => window.bench);
      const { result } = await lab.cpu(page, `open-${entries}`, () =>
        page.evaluate(() => window.bench.reopen()),
      );
      if (result.apps !== apps || result.entries < entries) {
        throw new Error(`Only ${result.entries} entries and ${result.apps} Apps came back.`);
      }
      runs.push(result);
      await page.close();
    }
    const all = (key) => runs.map((run) => run[key]);
    return {
      shownMs: median(all('shownMs')),
      readyMs: median(all('readyMs')),
      started: Math.max(...all('started')),
      longestTaskMs: Math.max(...all('longestTaskMs')),
    };
  };
  return lab.withElement(use, { apps: true });
}

export default async function* opening(lab) {
  const small = await open(lab, 500, 5);
  const large = await open(lab, 5000, 50);
  yield {
    what: 'Opening 5,000 entries with 50 Apps, against 500 with 5: until the end is shown',
    value: large.shownMs / small.shownMs,
    limit: 10,
    aim: 2,
    figures: `${ms(large.shownMs)} against ${ms(small.shownMs)}`,
  };
  yield {
    what: 'The same, until every entry is in the page and the last App runs',
    value: large.readyMs / small.readyMs,
    limit: 10,
    aim: 2,
    figures: `${ms(large.readyMs)} against ${ms(small.readyMs)}; ${large.started} of 50 Apps started`,
  };
  yield {
    what: 'Longest task while opening 5,000 entries',
    value: large.longestTaskMs,
    unit: ' ms',
    limit: 100,
    figures: `the worst of ${TABS} tabs; a task under 50 ms counts as 0`,
  };
}
