import { until } from '../../test/support/until.js';

/** Runs `call`, and resolves with its result and the time at which an App then showed its own. */
export async function appShown(page, call) {
  let shownAt;
  const listener = (message) => (shownAt ??= /^shown (\d+)$/.exec(message.text())?.[1]);
  page.on('console', listener);
  const result = await call();
  await until(() => shownAt, 'the App to show its result', 120_000);
  page.off('console', listener);
  return { shownAt: Number(shownAt), result };
}
