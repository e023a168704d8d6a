import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import sirv from 'sirv';
import { buildSite } from '../../../scripts/build-site.js';
import { chatOf } from '../../support/chat.js';
import { launchChrome } from '../../support/chrome.js';
import { nodeOf } from '../../support/demo.js';
import { until } from '../../support/until.js';

test('the static site plays the demo from a sub-path, with live Apps and no socket', async (t) => {
  const root = mkdtempSync(join(tmpdir(), 'acp-test-'));
  const browser = await launchChrome();
  t.after(() => browser.close().finally(() => rmSync(root, { recursive: true })));
  await buildSite(join(root, 'some/where'), browser);
  assert.doesNotMatch(readFileSync(join(root, 'some/where/tour.json'), 'utf8'), /acp-demo-/);

  const server = createServer(sirv(root));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  const url = `http://127.0.0.1:${server.address().port}/some/where/`;

  const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
  const faults = [];
  page.setDefaultTimeout(90_000);
  page.on('pageerror', (error) => faults.push(error));
  page.on('websocket', (socket) => faults.push(socket.url()));
  page.on('response', (response) => {
    const address = response.url().replace(/^blob:.*/, url);
    if (!response.ok() || !address.startsWith(url)) faults.push(address);
  });
  const chat = chatOf(page);
  await page.goto(url);
  await page.getByText('This is a recording of the scripted demo agent').waitFor();

  await chat.status('running');
  const step = chat.part('replay-control').nth(1);
  const finished = async () => (await chat.messages('agent')).at(-1)?.includes('Try its sliders');
  await until(() => step.click().then(finished), 'the end of the recording', 90_000);

  await (await chat.app(1)).getByText('Marketing').first().waitFor();
  await chat.shows('You renamed Billing to Payments');
  const board = await chat.app(0);
  await nodeOf(board, 'Fraud check').press('k');
  await board.getByText('Fraud check is a queue.').waitFor();
  assert.deepEqual(faults, []);
});
