import { median, ms, quantile } from '../lab/figures.js';

export default async function* tunnel(lab) {
  const use = async (page) => {
    await page.evaluate(() => window.bench.mount());
    const options = { url: `${lab.site}/mcp`, count: 500, warmUp: 200, pauseMs: 10 };
    await lab.cpu(page, 'tunnel', () =>
      page.evaluate((given) => window.bench.order('calls', given), options),
    );
    return JSON.parse(await page.evaluate(() => window.bench.lastOf('message').content[0].text));
  };
  const times = await lab.withElement(use, { apps: true });
  const direct = median(times.direct);
  const p99 = (route) => ms(quantile(times[route], 0.99));
  const added = (route) => ({
    value: (median(times[route]) - direct) / direct,
    figures: `median ${ms(median(times[route]))} against ${ms(direct)}; p99 ${p99(route)} against ${p99('direct')}`,
  });
  yield {
    what: 'Time that the sidecar and tunnel add to a call of a gateway’s server, against a direct HTTP call',
    ...added('tunnel'),
    limit: 1.2,
    aim: 0.5,
  };
  yield {
    what: 'The same, for an agent that takes questions: it waits for the page',
    ...added('page'),
  };
}
