/** A peer that has not finished by then is reported with the share of the text that it has done. */
const PEER_LIMIT_MS = 30_000;

const measured = new Map();

/** The CPU time to stream a text into a new element. Rows that need the same figure share it. */
export async function streamCost(lab, kind, kb) {
  const name = `${kind}-${kb}`;
  if (!measured.has(name)) {
    const { ms } = await lab.withElement(async (page) => {
      await page.evaluate(() => window.bench.mount());
      return lab.cpu(page, name, () =>
        page.evaluate((text) => window.bench.stream(text), { kind, kb }),
      );
    });
    measured.set(name, ms);
  }
  return measured.get(name);
}

export function peerCost(lab, peer, limitMs = PEER_LIMIT_MS) {
  return lab.withPage(peer, async (page) => {
    const stream = () =>
      page.evaluate((options) => window.bench.stream(options), { kb: lab.kb, limitMs });
    const { ms, result } = await lab.cpu(page, peer, stream);
    return { ms, share: result };
  });
}
