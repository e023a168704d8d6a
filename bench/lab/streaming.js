/** A peer that has not finished by then is reported with the share of the text that it has done. */
const PEER_LIMIT_MS = 30_000;

/** The CPU time to stream a text into a new element. */
export function streamCost(lab, text) {
  return lab.withElement(async (page) => {
    await page.evaluate(() => window.bench.mount());
    const stream = () => page.evaluate((given) => window.bench.stream(given), text);
    return (await lab.cpu(page, Object.values(text).join('-'), stream)).ms;
  });
}

export function peerCost(lab, peer, limitMs = PEER_LIMIT_MS) {
  return lab.withPage(
    peer,
    async (page) => {
      const stream = () =>
        page.evaluate((options) => window.bench.stream(options), { kb: lab.kb, limitMs });
      const { ms, result } = await lab.cpu(page, peer, stream);
      return { ms, share: result };
    },
    lab.chat,
  );
}
