// Takes the README's picture from a real run: npm run build && node demo/screenshot.js
// The picture is set in Inter and JetBrains Mono, so install those fonts first.
import { fileURLToPath } from 'node:url';
import { chatOf } from '../test/support/chat.js';
import { launchChrome } from '../test/support/chrome.js';
import { editOrderPipeline, startDemo } from '../test/support/demo.js';

const path = fileURLToPath(new URL('../docs/images/demo.png', import.meta.url));
const [demo, browser] = await Promise.all([startDemo(), launchChrome()]);
try {
  const page = await browser.newPage({
    viewport: { width: 1360, height: 1346 },
    reducedMotion: 'reduce',
  });
  page.setDefaultTimeout(90_000);
  const chat = chatOf(page);
  await page.goto(demo.link);
  await chat.send('Draw an order pipeline on the board');
  await chat.shows('Here is a first sketch');
  const board = await chat.app();
  await editOrderPipeline(board);
  await board.getByRole('button', { name: 'Build this' }).click();
  await chat.option('allow_once').waitFor();
  await page.mouse.move(0, 0);
  // The App repaints a moment after the page.
  await page.waitForTimeout(2000);
  await page.screenshot({ path });
} finally {
  await Promise.all([browser.close(), demo.close()]);
}
