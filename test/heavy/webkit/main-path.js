// The built demo in WebKit: from a prompt, through an App, to a file on disk.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, it } from 'node:test';
import { startDemo } from '../../support/demo.js';
import { until } from '../../support/until.js';

/** WebDriver's selectors stop at shadow roots. This one runs in the page, and does not. */
function findAll(selector, text = '', root = document) {
  return [...root.querySelectorAll('*')].flatMap((element) => [
    ...(element.matches(selector) && element.textContent.includes(text) ? [element] : []),
    ...(element.shadowRoot ? findAll(selector, text, element.shadowRoot) : []),
  ]);
}
const find = (...query) => `(${findAll})(...${JSON.stringify(query)}).at(-1)`;
const FRAME = find('iframe[part~="frame"]');

export function mainPathSuite(launch) {
  let demo, browser, page;
  before(async () => {
    [demo, browser] = await Promise.all([startDemo(), launch()]);
    page = await browser.newPage();
    await page.goto(demo.link);
  });
  after(async () => {
    await browser?.close();
    await demo?.close();
  });

  const shows = (...query) =>
    until(() => page.evaluate(`Boolean(${find(...query)})`), query.join(' '));
  const boxOf = (element) =>
    page.evaluate(`(async () => {
      const element = ${element};
      element.scrollIntoView({ block: 'nearest' });
      await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
      return element.getBoundingClientRect();
    })()`);
  async function click(...query) {
    await shows(...query);
    const { x, y, width, height } = await boxOf(find(...query));
    await page.mouse.click(x + width / 2, y + height / 2);
  }
  const inBoard = (run) => page.inApp(FRAME, run);
  async function clickInBoard(...query) {
    const frame = await boxOf(FRAME);
    const { x, y, width, height } = await inBoard(() => boxOf(find(...query)));
    await page.mouse.click(frame.x + x + width / 2, frame.y + y + height / 2);
  }

  it('the agent builds the diagram as the user edited it', async () => {
    await shows('acp-session[status="ready"]');
    await click('button', 'Draw an order pipeline');
    await shows('[part~="agent-message"]', 'Here is a first sketch');
    await shows('mcp-app-view[status="ready"]');
    await inBoard(() => shows('[aria-label^="Billing,"]'));

    await clickInBoard('[aria-label="Add node"]');
    await inBoard(() => shows('input:focus'));
    await page.keyboard.type('audit');
    await page.keyboard.press('Enter');
    await shows('[part~="context"]', 'Diagram board');
    await clickInBoard('button', 'Build this');

    await shows('[part~="agent-message"]', 'added audit');
    await click('[part~="permission-option"][data-kind="allow_once"]:enabled');
    await shows('[part~="agent-message"]', 'has 7 stages');
    assert.match(readFileSync(join(demo.folder, 'order-pipeline.js'), 'utf8'), /"audit"/);
  });

  it('a reload brings back the conversation and the edited App', async () => {
    await page.reload();
    await shows('[part~="agent-message"]', 'has 7 stages');
    await shows('mcp-app-view');
    await boxOf(find('mcp-app-view'));
    await shows('mcp-app-view[status="ready"]');
    await inBoard(() => shows('[aria-label^="audit,"]'));
  });

  it('the text being read stays put while the App above it grows and shrinks', async () => {
    await click('[part~="input"]');
    await page.keyboard.type('markdown');
    await page.keyboard.press('Enter');
    await shows('[part~="table"]');
    await shows('acp-session[status="ready"]');
    const { tops, heights } = await page.evaluate(`(async () => {
      const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      const app = ${find('mcp-app-view')};
      const line = ${find('[part~="agent-message"]', 'added audit')};
      line.scrollIntoView();
      await frame();
      const seen = { tops: [], heights: [] };
      for (const padding of [0, 300, 40, 0]) {
        app.style.paddingBottom = padding + 'px';
        await frame();
        seen.tops.push(line.getBoundingClientRect().top);
        seen.heights.push(app.offsetHeight);
      }
      return seen;
    })()`);
    assert.deepEqual(
      heights.map((height) => height - heights[0]),
      [0, 300, 40, 0],
    );
    for (const top of tops) assert.ok(Math.abs(top - tops[0]) <= 1, `The line moved: ${tops}`);
  });
}
