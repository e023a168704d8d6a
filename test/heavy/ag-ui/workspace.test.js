// Set SCREENSHOTS to a folder to keep pictures of the page.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { boardServer, demoAgent, scriptedAgent } from '../../fixtures/ag-ui/harness.js';
import { launchChrome } from '../../support/chrome.js';
import { startGateway } from '../../support/gateway.js';

test('the workspace: an agent picker, an approval over a reload, files and changes', async (t) => {
  const gateway = await startGateway({
    agents: { other: scriptedAgent, demo: { ...demoAgent(), title: 'Scripted demo' } },
    mcpServers: { board: boardServer },
    workspace: true,
    static: fileURLToPath(new URL('../../../examples/workspace', import.meta.url)),
  });
  const browser = await launchChrome();
  t.after(() => Promise.all([browser.close(), gateway.close()]));
  const { cwd, url, token } = gateway;
  mkdirSync(join(cwd, 'src'));
  writeFileSync(join(cwd, 'src/page.html'), '<b>one</b>\n');
  for (const args of [
    ['init', '--quiet', '--initial-branch=main'],
    ['add', '.'],
  ]) {
    execFileSync('git', args, { cwd });
  }

  const page = await browser.newPage({ viewport: { width: 1200, height: 720 } });
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  const shoot = (label) =>
    process.env.SCREENSHOTS &&
    page.screenshot({
      path: join(process.env.SCREENSHOTS, `workspace-${label}.png`),
      fullPage: true,
    });
  const row = (list, name) => page.getByRole('list', { name: list }).getByRole('button', { name });
  async function say(text) {
    await page.getByRole('textbox').fill(text);
    await page.getByRole('button', { name: 'Send' }).click();
  }
  async function viewed(button, text) {
    await button.click();
    await page.getByRole('dialog').getByText(text).waitFor();
    await page.getByRole('button', { name: 'Close' }).click();
  }

  await page.goto(`${url}/#${new URLSearchParams({ gateway: url, token })}`);
  await page.getByLabel('Agent').selectOption({ label: 'Scripted demo' });
  await say('Draw an order pipeline');
  await page.getByText(/first sketch/).waitFor();
  await say('/build');
  const allow = page.getByRole('button', { name: 'Allow', exact: true });
  await allow.waitFor();
  await page.reload();
  await page
    .getByRole('navigation')
    .getByRole('button', { name: /running/ })
    .click();
  await allow.waitFor();
  assert.deepEqual(await page.locator('.user').allTextContents(), [
    'Draw an order pipeline',
    '/build',
  ]);
  await row('Files', 'src').click();
  await viewed(row('Files', 'page.html'), '<b>one</b>');
  await shoot('approval');

  await allow.click();
  await row('Changes', 'order-pipeline.js').waitFor();
  await row('Files', 'order-pipeline.js').waitFor();
  await viewed(row('Changes', 'page.html'), '+<b>one</b>');
  await page.emulateMedia({ colorScheme: 'dark' });
  await page.setViewportSize({ width: 360, height: 700 });
  await shoot('narrow');
  assert.deepEqual([faults, await page.getByRole('alert').count()], [[], 0]);
});
