import { median, ms, quantile } from '../lab/figures.js';

export default async function* tunnel(lab) {
  const use = async (page) => {
    await page.evaluate(() => window.bench.mount());
    const options = { url: `${lab.site}/mcp`, count: 1000, warmUp: 200 };
    await lab.cpu(page, 'tunnel', () =>
      page.evaluate((given) => window.bench.order('calls', given), options),
    );
    return JSON.parse(await page.evaluate(() => window.bench.lastOf('message').content[0].text));
  };
  const times = await lab.withElement(use, { apps: true });
  const [direct, through] = [median(times.direct), median(times.tunnel)];
  const p99 = (route) => ms(quantile(times[route], 0.99));
  yield {
    what: 'Time that the sidecar and tunnel add to a tool call, against a direct HTTP call',
    value: (through - direct) / direct,
    limit: 3,
    aim: 1.5,
    figures: `median ${ms(through)} against ${ms(direct)}; p99 ${p99('tunnel')} against ${p99('direct')}`,
  };
}
