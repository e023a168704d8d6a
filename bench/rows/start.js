import { median, ms } from '../lab/figures.js';
import { withLatency } from '../lab/latency.js';

const ROUNDS = 3;
const CPU_SLOWDOWN = 4;
const ROUND_TRIP_MS = 100;

export default async function* start(lab) {
  const [site, gateway] = await Promise.all(
    [lab.site, lab.chat.gateway].map((url) => withLatency(url, ROUND_TRIP_MS)),
  );
  const time = (library) =>
    lab.withPage(
      'start',
      (page) => page.evaluate(() => window.bench.start()),
      { library, site: site.url, gateway: gateway.url, token: lab.chat.token },
      (page) => page.emulateCPUThrottling(CPU_SLOWDOWN),
    );
  const [ours, peer] = [[], []];
  try {
    // The site bundles a script when it is first asked for.
    await (await fetch(`${lab.site}/deep-chat-library.js`)).text();
    while (ours.length < ROUNDS) {
      ours.push(await time('element'));
      peer.push(await time('deep-chat'));
    }
  } finally {
    site.close();
    gateway.close();
  }
  const of = (figure) => [ours, peer].map((runs) => median(runs.map(figure)));
  const row = (what, [a, b]) => ({
    what,
    value: a / b,
    limit: 1,
    aim: 0.5,
    figures: `${ms(a)} against ${ms(b)}`,
  });
  yield row(
    `From the page’s first paint to a usable composer, on a ${CPU_SLOWDOWN}× slowed CPU and a ${ROUND_TRIP_MS} ms link, against deep-chat`,
    of(({ composerMs }) => composerMs),
  );
  yield row(
    'The same, to the first word of a reply',
    of(({ wordMs }) => wordMs),
  );
  yield {
    ...row(
      'The same, counted from when each composer shows',
      of((run) => run.wordMs - run.composerMs),
    ),
    limit: undefined,
    aim: undefined,
  };
}
