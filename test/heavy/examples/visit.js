// What a visitor does in a page, and what must come of it.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { chatOf } from '../../support/chat.js';
import { until } from '../../support/until.js';
import { TOKEN } from './workshop.js';

/** Opens a page for the length of a test, which fails if the page has logged an error. Set SCREENSHOTS to a folder to keep its last look. */
export async function visit({ browser }, t, url, { allow } = {}) {
  const page = await browser.newPage({ viewport: { width: 1200, height: 860 } });
  page.setDefaultTimeout(60_000);
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  t.after(async () => {
    const { SCREENSHOTS } = process.env;
    if (SCREENSHOTS) await page.screenshot({ path: join(SCREENSHOTS, `${t.name}.png`) });
    await page.close();
    assert.deepEqual(
      errors.filter((error) => !allow?.test(error)),
      [],
    );
  });
  await page.goto(`${url}#token=${TOKEN}`);
  return page;
}

export const shows = (page, id, text) =>
  page.locator(`#${id}`, { hasText: new RegExp(`^${text}$`) }).waitFor();

/** The demo agent calls `get-time`, the App shows the result, and its button starts a second turn. */
export async function roundTrip(page) {
  await chatOf(page).send('/time');
  const app = await chatOf(page).app();
  await app.getByText(/^\d{4}-\d\d-\d\dT/).waitFor();
  await app.locator('textarea').fill('/echo Heard from the **App**.');
  await app.getByRole('button', { name: 'Send Message' }).click();
  await chatOf(page).part('transcript').getByText('Heard from the App.', { exact: true }).waitFor();
}

/** The agent calls the page's `set_accent`, which the user allows. */
export async function usePageTool(page) {
  await chatOf(page).send('Make the page teal');
  await chatOf(page).option('allow_once').click();
  await shows(page, 'accent', 'teal');
}

/** A Worker that could not start is ended at once, so one that lives after a round trip did the work. */
export async function assertWorker(page) {
  const names = () => Promise.all(page.workers().map((worker) => worker.evaluate('self.name')));
  await until(async () => (await names()).includes('acp-elements sidecar'), 'the sidecar’s Worker');
}

/** All that each example promises: the App, the page tool, the events and the Worker. */
export async function useExample(page) {
  await roundTrip(page);
  await shows(page, 'turns', '2');
  await usePageTool(page);
  await shows(page, 'turns', '3');
  await shows(page, 'status', 'ready');
  await assertWorker(page);
}
