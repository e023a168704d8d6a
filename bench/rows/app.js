import { setTimeout as pause } from 'node:timers/promises';
import { appShown } from '../lab/apps.js';
import { median, ms } from '../lab/figures.js';

const PAGES = 7;
const CALLS = 4;
/** A model takes longer than this to answer a prompt with a tool call. */
const THINK_MS = 700;
/** And a person to write the next prompt. */
const REST_MS = 500;

async function time(page, call) {
  const times = [];
  while (times.length < CALLS) {
    await pause(REST_MS);
    const { shownAt, result: calledAt } = await appShown(page, () => page.evaluate(call, THINK_MS));
    times.push(shownAt - calledAt);
  }
  return times;
}

async function timeElement(page) {
  await page.evaluate(() => window.bench.mount());
  return time(page, async (thinkMs) => {
    await window.bench.order('app', { thinkMs });
    return window.bench.lastOf('tool').output.calledAt;
  });
}

export default async function* app(lab) {
  const ours = [];
  const peer = [];
  while (ours.length < PAGES) {
    ours.push(await lab.withElement(timeElement, { apps: true }));
    peer.push(
      await lab.withPage('mcp-ui', (page) => time(page, (thinkMs) => window.bench.call(thinkMs))),
    );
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
