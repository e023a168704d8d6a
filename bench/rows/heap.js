import { until } from '../../test/support/until.js';
import { appShown } from '../lab/apps.js';

const ROUNDS = 50;
/** Until then the heap also grows by the code that is loaded and compiled. */
const WARM_ROUNDS = 20;

async function rounds(page) {
  const cdp = await page.createCDPSession();
  const sockets = new Set();
  cdp.on('Network.webSocketCreated', ({ requestId }) => sockets.add(requestId));
  cdp.on('Network.webSocketClosed', ({ requestId }) => sockets.delete(requestId));
  await cdp.send('Network.enable');
  const left = async () => {
    await cdp.send('HeapProfiler.collectGarbage');
    return {
      elements: await page.evaluate(() => window.bench.held()),
      workers: page.workers().length,
      frames: page.frames().length - 1,
      sockets: sockets.size,
    };
  };
  const isOver = async () => !Object.values(await left()).some(Boolean);
  const settled = async () => {
    // What is still there after this wait is reported as left.
    await until(isOver, 'all to end', 20_000).catch(() => {});
    for (let pass = 0; pass < 3; pass++) await cdp.send('HeapProfiler.collectGarbage');
    const { usedSize } = await cdp.send('Runtime.getHeapUsage');
    const { nodes, jsEventListeners } = await cdp.send('Memory.getDOMCounters');
    return { kB: usedSize / 1000, nodes, listeners: jsEventListeners, ...(await left()) };
  };

  const marks = [];
  for (let round = 1; round <= ROUNDS; round++) {
    await page.evaluate(() => window.bench.mount({ persist: 'off' }));
    await appShown(page, () => page.evaluate(() => window.bench.fill({ entries: 8, apps: 1 })));
    await page.evaluate(() => window.bench.unmount());
    if (round === WARM_ROUNDS || round === ROUNDS) marks.push(await settled());
  }
  return marks;
}

export default async function* heap(lab) {
  const [warm, end] = await lab.withElement(rounds, { apps: true });
  const change = (key) => `${Math.round(warm[key])} to ${Math.round(end[key])}`;
  yield {
    what: `Heap after ${ROUNDS} rounds of mounting, chatting with an App and removing, against round ${WARM_ROUNDS}`,
    value: end.kB / warm.kB,
    limit: 1.1,
    aim: 1,
    figures: `${change('kB')} kB, ${change('nodes')} nodes, ${change('listeners')} listeners`,
  };
  yield {
    what: 'Elements, Workers, frames and sockets left',
    value: end.elements + end.workers + end.frames + end.sockets,
    unit: '',
    limit: 0,
    figures: `${end.elements}, ${end.workers}, ${end.frames} and ${end.sockets}`,
  };
}
