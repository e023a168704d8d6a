// The built CLI's demo, in a real browser, from its link to a file on disk.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { chatOf } from '../support/chat.js';
import { launchChrome } from '../support/chrome.js';
import { centreOf, drag, editOrderPipeline, nodeOf, startDemo } from '../support/demo.js';
import { until } from '../support/until.js';

let demo, browser, cable, chat, page;
const errors = [];
const requested = new Set();

/** A TCP proxy in front of the demo, which can be pulled out and plugged in again. */
async function startCable(link) {
  const url = new URL(link);
  const { port, hostname } = url;
  const sockets = new Set();
  const state = { plugged: true };
  const server = createServer((near) => {
    if (!state.plugged) return near.destroy();
    const far = connect(port, hostname);
    for (const socket of [near, far]) sockets.add(socket.on('error', () => {}));
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, hostname), 'listening');
  url.port = server.address().port;
  const pull = () => {
    state.plugged = false;
    for (const socket of sockets) socket.destroy();
  };
  return { url, pull, plug: () => (state.plugged = true), close: () => (pull(), server.close()) };
}

before(async () => {
  [demo, browser] = await Promise.all([startDemo(), launchChrome()]);
  cable = await startCable(demo.link);
  const context = await browser.newContext({
    viewport: { width: 1280, height: 1000 },
    reducedMotion: 'reduce',
  });
  context.setDefaultTimeout(90_000);
  context.on('weberror', (error) => errors.push(error.error()));
  context.on('request', (request) => requested.add(new URL(request.url()).origin));
  page = await context.newPage();
  chat = chatOf(page);
  await page.goto(cable.url.href);
  await chat.status('ready');
});

after(async () => {
  await browser?.close();
  cable?.close();
  await demo?.close();
});

test('the agent builds the diagram as the user edited it', async () => {
  await page.getByRole('button', { name: 'Draw an order pipeline' }).click();
  await chat.shows('Here is a first sketch');
  const board = await chat.app();
  await editOrderPipeline(board);

  const start = await centreOf(nodeOf(board, 'Storefront'));
  await drag(nodeOf(board, 'Storefront'), { x: start.x + 20, y: start.y + 40 });
  const end = await centreOf(nodeOf(board, 'Storefront'));
  assert.deepEqual([end.x - start.x, end.y - start.y].map(Math.round), [20, 40]);

  await nodeOf(board, 'Fraud check').press('c');
  await nodeOf(board, 'Payments').press('Enter');
  await nodeOf(board, 'Shipping').press('Delete');
  await chat.part('context').filter({ hasText: 'Diagram board' }).waitFor();
  await board.getByRole('button', { name: 'Build this' }).click();

  await chat.shows(
    'You renamed Billing to Payments, added Fraud check, removed Shipping, ' +
      'connected Orders API to Fraud check, and connected Fraud check to Payments.',
  );
  await chat.part('plan').filter({ hasText: 'Write order-pipeline.js' }).waitFor();
  await chat.part('permission').filter({ hasText: 'name: "Fraud check"' }).waitFor();
  const file = join(demo.folder, 'order-pipeline.js');
  assert.ok(!existsSync(file));
  await chat.option('allow_once').click();
  await chat.shows('has 6 stages and 6 connections');
  assert.match(readFileSync(file, 'utf8'), /"Fraud check", kind: "service", feeds: \["Payments"\]/);
});

test('an official App shows its result and starts a turn', async () => {
  await chat.send('What time is it?');
  await chat.shows('The App’s buttons are live');
  const [time] = /\d{4}-\S+Z/.exec((await chat.messages('agent')).at(-1));
  const app = await chat.app();
  await app.getByText(time).waitFor();
  await app.getByRole('button', { name: 'Send Message' }).click();
  await chat.shows('You said: “This is message text.”');
});

test('the agent calls a function of the page, once that is allowed', async () => {
  const accent = () => page.locator('html').getAttribute('data-accent');
  await chat.send('Make this page teal');
  await chat.option('allow_once').waitFor();
  assert.equal(await accent(), null);
  await chat.option('allow_once').click();
  await chat.shows('The page is now teal.');
  assert.equal(await accent(), 'teal');
});

test('a reload returns to the running turn, its question and the Apps as they were', async () => {
  await chat.send('/terminal');
  await chat.option('allow_once').waitFor();
  const said = await chat.messages('agent');
  await page.reload();
  await chat.option('allow_once').waitFor();
  await chat.status('running');
  assert.deepEqual(await chat.messages('agent'), said);

  // Had its tool run again, the App would show a later time.
  await (await chat.app(1)).getByText(/\d{4}-\S+Z/.exec(said.join(' '))[0]).waitFor();
  await nodeOf(await chat.app(0), 'Fraud check').waitFor();
  await chat.option('allow_once').click();
  await chat.shows('One test fails.');
});

test('a dropped network loses and doubles nothing', async () => {
  const counted = async () => (await chat.messages('agent')).at(-1).trim().split(' ');
  await chat.send('/count');
  await chat.shows('1 2 ');
  cable.pull();
  await chat.status('reconnecting');
  const { length } = await counted();
  cable.plug();
  await until(async () => (await counted()).length > length + 3);
  await chat.part('stop').click();
  await chat.status('ready');
  const numbers = await counted();
  assert.deepEqual(
    numbers,
    numbers.map((_, index) => String(index + 1)),
  );
});

test('a duplicated tab takes the conversation, and the first says so', async () => {
  const said = await chat.messages('agent');
  // Like "Duplicate tab", this copies the session storage.
  const opened = page.waitForEvent('popup');
  await page.evaluate(() => void window.open(location.href));
  const copy = chatOf(await opened);
  await copy.status('ready');
  assert.deepEqual(await copy.messages('agent'), said);
  await chat.part('problem').filter({ hasText: 'another tab' }).waitFor();
  await copy.send('/echo Only here');
  await until(async () => (await copy.messages('agent')).includes('Only here'));
  assert.deepEqual(await chat.messages('agent'), said);
  await copy.page.close();
});

test('on a phone the board shows whole, each board is built as itself, and the theme is kept', async (t) => {
  const phone = await browser.newContext({
    viewport: { width: 375, height: 667 },
    isMobile: true,
    hasTouch: true,
    reducedMotion: 'reduce',
  });
  t.after(() => phone.close());
  phone.setDefaultTimeout(90_000);
  const small = chatOf(await phone.newPage());
  await small.page.goto(demo.link);
  await small.session.evaluate((element) => element.prompt('/draw'));
  const first = small.views
    .locator('iframe')
    .first()
    .contentFrame()
    .locator('iframe')
    .contentFrame();
  await first.getByText('Tap a node to edit it').waitFor();
  await until(async () => {
    const boxes = [
      small.part('transcript'),
      nodeOf(first, 'Storefront'),
      first.getByText('Build this'),
    ];
    const [shown, root, build] = await Promise.all(boxes.map((box) => box.boundingBox()));
    const atEnd = await small
      .part('transcript')
      .evaluate((e) => e.scrollHeight - e.scrollTop - e.clientHeight < 2);
    return atEnd && root.y >= shown.y && build.y + build.height <= shown.y + shown.height;
  }, 'the root and the button to be in sight');

  await small.session.evaluate((element) => element.prompt('/draw A -> B'));
  await small.session.evaluate((element) => element.prompt('/draw X -> Y -> Z'));
  const board = await small.app(1);
  await small.session.evaluate((element) => (element.appMessages = 'send'));
  await board.getByRole('button', { name: 'Build this', disabled: false }).waitFor();
  await nodeOf(board, 'B').press('Delete');
  await board.getByRole('button', { name: 'Build this' }).press('Enter');
  await small.shows('You removed B. I will build that.');

  await small.page.getByRole('button', { name: 'Dark theme' }).click();
  await small.page.reload();
  await small.page.getByRole('button', { name: 'Dark theme', pressed: true }).waitFor();
  assert.equal(await small.page.locator('html').getAttribute('data-theme'), 'dark');
});

test('the devtools open on request, and nothing failed or left the demo’s origin', async () => {
  await page.getByRole('button', { name: 'Devtools' }).click();
  await page.locator('acp-devtools').getByRole('button').first().waitFor();
  assert.equal(page.url(), `${cable.url.origin}/`);
  assert.deepEqual([...requested], [cable.url.origin]);
  assert.deepEqual(errors, []);
});
