// Reviewing and reverting what a conversation changed, by keyboard on a phone-sized screen.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { AGENT, script, serve, tempFolder } from '../fixtures/gateway/harness.js';
import { chatOf, startEmbedSite } from '../support/chat.js';
import { launchChrome } from '../support/chrome.js';

test('a conversation’s changes', async (t) => {
  const cwd = tempFolder();
  const [sums, added] = [join(cwd, 'sums.js'), join(cwd, '<i>notes.md')];
  const original = 'export const sum = (a, b) => a - b;\r\n';
  writeFileSync(sums, original);
  const [site, browser] = await Promise.all([startEmbedSite(), launchChrome()]);
  t.after(() => (site.close(), browser.close()));
  const gateway = await serve(['--origin', site.origin, '--', process.execPath, AGENT], { cwd });
  t.after(() => (gateway.child.kill(), gateway.exited));
  const page = await browser.newPage({ viewport: { width: 390, height: 720 } });
  page.setDefaultTimeout(60_000);
  await page.goto(site.pageFor(gateway));
  const chat = chatOf(page);
  const { part } = chat;
  const summary = (text) => part('changes-summary').filter({ hasText: text });
  const row = part('changed-file').filter({ hasText: 'sums.js' });
  await chat.status('ready');

  await t.test('a command’s edits are listed, each with its diff', async () => {
    await chat.send(script(['shell', `sed -i 's/ - / + /' sums.js; echo hi > '<i>notes.md'`]));
    await summary('2 files changed').press('Enter');
    await part('changed-file').filter({ hasText: '<i>notes.md' }).waitFor();
    await row.locator('[aria-expanded]').press('Enter');
    await row.filter({ hasText: /a - b.*a \+ b/s }).waitFor();
    await page.evaluate(readFileSync('node_modules/axe-core/axe.min.js', 'utf8'));
    const { violations } = await page.evaluate(() => window.axe.run('acp-session'));
    assert.deepEqual(
      violations.map(({ id }) => id),
      [],
    );
  });

  await t.test('a revert asks about a later edit, and can be undone', async () => {
    writeFileSync(sums, 'the user’s own\n');
    await row.locator('[part~="revert"]:not([disabled])').press('Enter');
    await part('revert-cancel').and(page.locator(':focus')).waitFor();
    assert.equal(readFileSync(sums, 'utf8'), 'the user’s own\n');
    await part('revert-anyway').press('Enter');
    await summary('1 file changed').and(page.locator(':focus')).waitFor();
    assert.equal(readFileSync(sums, 'utf8'), original);
    await page.setViewportSize({ width: 1000, height: 720 });
    await part('undo-revert').press('Enter');
    await summary('2 files changed').and(page.locator(':focus')).waitFor();
    assert.equal(readFileSync(sums, 'utf8'), 'the user’s own\n');
  });

  await t.test('after a reload, everything since a prompt can be reverted', async () => {
    await page.reload();
    await chat.status('ready');
    await summary('2 files changed').press('Enter');
    await part('revert-since').press('Enter');
    await part('revert-anyway').press('Enter');
    await summary('No files changed').waitFor();
    assert.deepEqual([readFileSync(sums, 'utf8'), existsSync(added)], [original, false]);
  });
});
