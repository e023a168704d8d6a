import { setTimeout as pause } from 'node:timers/promises';
import { appShown } from '../lab/apps.js';
import { median, ms } from '../lab/figures.js';

const PAGES = 5;
const CALLS = 4;
/** A person or a model takes longer than this between two calls. */
const REST_MS = 700;

async function time(page, call) {
  const times = [];
  while (times.length < CALLS) {
    await pause(REST_MS);
    const { shownAt, result: calledAt } = await appShown(page, () => page.evaluate(call));
    times.push(shownAt - calledAt);
  }
  return times;
}

async function timeElement(page) {
  await page.evaluate(() => window.bench.mount());
  return time(page, async () => {
    await window.bench.order('app');
    return window.bench.lastOf('tool').output.calledAt;
  });
}

export default async function* app(lab) {
  const ours = [];
  const peer = [];
  while (ours.length < PAGES) {
    ours.push(await lab.withElement(timeElement, { apps: true }));
    peer.push(await lab.withPage('mcp-ui', (page) => time(page, () => window.bench.call())));
  }
  for (const [which, pick] of Object.entries({
    'first App of a page': (times) => times[0],
    'later Apps': (times) => times.slice(1),
  })) {
    const [a, b] = [ours, peer].map((pages) => median(pages.flatMap(pick)));
    yield {
      what: `Tool call to App showing its result, against @mcp-ui/client: ${which}`,
      value: a / b,
      limit: 1,
      aim: 0.5,
      figures: `${ms(a)} against ${ms(b)}`,
    };
  }
}
