/** Runs `call`, and resolves with its result and the time at which an App then showed its own. */
export async function appShown(page, call) {
  await page.evaluate(() => {
    window.shown = new Promise((resolve, reject) => {
      setTimeout(() => reject(new Error('The App did not show its result.')), 60_000);
      window.onmessage = ({ data }) => data?.shownAt && resolve(data.shownAt);
    });
  });
  const result = await call();
  return { shownAt: await page.evaluate(() => window.shown), result };
}
