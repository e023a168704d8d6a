// Pointing at a workspace's files and sending a prompt again, by keyboard on a phone-sized screen.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { AGENT, script, serve, tempFolder } from '../fixtures/gateway/harness.js';
import { chatOf, startEmbedSite } from '../support/chat.js';
import { launchChrome } from '../support/chrome.js';
import { until } from '../support/until.js';

test('a workspace’s files', async (t) => {
  const cwd = tempFolder();
  const path = join(cwd, 'src', 'sums.js');
  const lines = Array.from({ length: 5000 }, (_, i) => `const n${i + 1} = "<b>" + ${i};`);
  mkdirSync(join(cwd, 'src'));
  writeFileSync(path, `\uFEFF${lines.join('\r\n')}`);
  const [site, browser] = await Promise.all([startEmbedSite(), launchChrome()]);
  t.after(() => (site.close(), browser.close()));
  const gateway = await serve(['--origin', site.origin, '--', process.execPath, AGENT], { cwd });
  t.after(() => (gateway.child.kill(), gateway.exited));
  const page = await browser.newPage({ viewport: { width: 390, height: 720 } });
  page.setDefaultTimeout(60_000);
  await page.goto(site.pageFor(gateway, { layout: 'floating', open: '', style: '' }));
  const chat = chatOf(page);
  const { part, input, session } = chat;
  await chat.status('ready');

  await t.test('@ finds one, and the prompt links to it', async () => {
    await input.pressSequentially('See @sums');
    await page.getByRole('option', { name: 'src/sums.js' }).waitFor();
    await input.press('Tab');
    await part('attachment').and(page.locator('[aria-busy="false"]')).waitFor();
    assert.equal(await input.inputValue(), 'See @src/sums.js ');
    const call = {
      sessionUpdate: 'tool_call',
      toolCallId: 'edit',
      title: 'Edit',
      locations: [{ path, line: 4321 }],
      content: [{ type: 'diff', path: '/elsewhere/a.txt', oldText: 'old', newText: 'reported' }],
    };
    await chat.send(script(['update', call]));
    await part('location').waitFor();
    const [, link] = await session.evaluate((one) => one.session.getSnapshot().timeline[0].content);
    const uri = pathToFileURL(path).href;
    assert.deepEqual(link, { type: 'resource_link', name: 'src/sums.js', uri });
  });

  await t.test('a path opens at its line, and Escape closes only the viewer', async () => {
    await part('location').press('Enter');
    await part('file-line').waitFor();
    const mark = await part('file-line').boundingBox();
    assert.ok(mark.y > 0 && mark.y < 700);
    // The line's number and its code are both level with the mark.
    for (const column of ['.s-numbers', '.s-lines > .t-drawn']) {
      const top = await page.locator(column).evaluate((element) => {
        const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
        while (walker.nextNode() && !walker.currentNode.data.includes('4321'));
        const range = new Range();
        const start = walker.currentNode.data.indexOf('4321');
        range.setStart(walker.currentNode, start);
        range.setEnd(walker.currentNode, start + 4);
        return range.getBoundingClientRect().top;
      });
      assert.ok(Math.abs(top - mark.y) < mark.height / 2, column);
    }
    await page.keyboard.press('Escape');
    await part('file-viewer').waitFor({ state: 'detached' });
    await part('location').and(page.locator(':focus')).waitFor();
  });

  await t.test('a file that the gateway lacks shows as the agent reported it', async () => {
    await part('path').dblclick();
    await part('file-viewer')
      .filter({ hasText: /As the agent reported it.*reported/s })
      .waitFor();
    await part('file-close').click();
  });

  await t.test('the page can open it instead', async () => {
    await session.evaluate((element) =>
      element.addEventListener('acp-open-file', (event) => {
        event.preventDefault();
        window.opened = event.detail;
      }),
    );
    await part('location').click();
    assert.deepEqual(await page.evaluate(() => window.opened), { path, line: 4321 });
    assert.equal(await part('file-viewer').count(), 0);
  });

  /** Goes back with Shift+Tab from the input until the part has the focus, and presses Enter. */
  async function reach(name) {
    const focused = part(name).and(page.locator(':focus'));
    await input.focus();
    for (let presses = 0; presses < 20 && (await focused.count()) === 0; presses++) {
      await page.keyboard.press('Shift+Tab');
    }
    const { x, width } = await focused.boundingBox();
    assert.ok(x >= 0 && x + width <= 390, `${name} is off the screen`);
    await page.keyboard.press('Enter');
    await input.and(page.locator(':focus')).waitFor();
  }
  const failing = script(['fail', 'Out of credit']);

  await t.test('a failed turn is retried, and the focus goes back to the input', async () => {
    await chat.send(failing);
    await part('retry-turn').waitFor();
    await reach('retry-turn');
    await until(async () => (await chat.messages('user')).length === 3);
    assert.deepEqual((await chat.messages('user')).slice(1), [failing, failing]);
    await part('retry-turn').waitFor();
  });

  await t.test('a prompt is edited or recalled, and Escape ends only the edit', async () => {
    await input.clear();
    await reach('edit');
    await part('editing').filter({ hasText: 'still remember' }).waitFor();
    assert.equal(await input.inputValue(), failing);
    await page.keyboard.press('Escape');
    await part('editing').waitFor({ state: 'detached' });
    assert.deepEqual([await input.inputValue(), await part('panel').isVisible()], ['', true]);
    await page.keyboard.press('ArrowUp');
    assert.equal(await input.inputValue(), failing);
  });
});
