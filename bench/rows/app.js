import { setTimeout as pause } from 'node:timers/promises';
import { appShown } from '../lab/apps.js';
import { median, ms } from '../lab/figures.js';

const PAGES = 3;
/** A model takes longer than this to answer a prompt with a tool call. */
const THINK_MS = 700;
/** And to write the arguments of a call that it has announced. */
const NOTICE_MS = 500;
/** And a person to write the next prompt. */
const REST_MS = 300;

const plain = { thinkMs: THINK_MS, noticeMs: 0 };
const announced = { thinkMs: THINK_MS - NOTICE_MS, noticeMs: NOTICE_MS };
/** The calls of one page, in order. The element makes use of every notice. */
const CALLS = [
  ['first', plain],
  ...Array(2)
    .fill([
      ['later', plain],
      ['announced', announced],
      ['both', { ...announced, usesNotice: true }],
    ])
    .flat(),
];

const ROWS = {
  first: { what: 'first App of a page', limit: 1, aim: 0.5 },
  later: { what: 'later Apps', limit: 1, aim: 0.5 },
  announced: { what: `the call is announced ${NOTICE_MS} ms ahead`, limit: 0.6, aim: 0.3 },
  both: { what: 'the same, and the peer’s page also starts the App on that notice', limit: 0.6 },
};

async function time(page, call) {
  const times = [];
  for (const [name, options] of CALLS) {
    await pause(REST_MS);
    const { shownAt, result: calledAt } = await appShown(page, () => page.evaluate(call, options));
    times.push({ name, ms: shownAt - calledAt });
  }
  return times;
}

async function timeElement(page) {
  await page.evaluate(() => window.bench.mount());
  return time(page, async (options) => {
    await window.bench.order('app', options);
    return window.bench.lastOf('tool').output.calledAt;
  });
}

const timePeer = (page) => time(page, (options) => window.bench.call(options));

export default async function* app(lab) {
  const [ours, peer] = [[], []];
  for (let page = 0; page < PAGES; page++) {
    ours.push(...(await lab.withElement(timeElement, { apps: true })));
    peer.push(...(await lab.withPage('mcp-ui', timePeer)));
  }
  for (const [name, { what, ...limits }] of Object.entries(ROWS)) {
    const [a, b] = [ours, peer].map((times) =>
      median(times.flatMap((one) => (one.name === name ? one.ms : []))),
    );
    yield {
      what: `Tool call to App showing its result, against @mcp-ui/client: ${what}`,
      value: a / b,
      ...limits,
      figures: `${ms(a)} against ${ms(b)}`,
    };
  }
}
