// The three paths of docs/start.md, with the code that the page gives.
import express from 'express';
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { after, before, test } from 'node:test';
import { build } from 'vite';
import { tempFolder } from '../fixtures/gateway/harness.js';
import { chatOf } from '../support/chat.js';
import { launchChrome } from '../support/chrome.js';
import { editOrderPipeline, nodeOf, startDemo } from '../support/demo.js';

const [intro, site, docsSite, app] = readFileSync('docs/start.md', 'utf8').split(/^## /m);
const folder = tempFolder();
const errors = [];
let server, origin, demo, browser, page, chat;

const fenced = (text, language) =>
  new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, 'ms').exec(text)[1];
const aimed = (code) => code.replaceAll('localhost:8787', new URL(demo.link).host);

async function visit(name, html) {
  writeFileSync(join(folder, name), `<!doctype html><title>Start</title>${html}`);
  await page.goto(`${origin}/${name}`);
}

async function draw() {
  await chat.status('ready');
  await chat.send('Draw an order pipeline');
  await chat.shows('Here is a first sketch');
  await chat.status('ready');
  return chat.app();
}

before(async () => {
  const files = express().use('/acp-elements', express.static('dist/cdn'));
  server = files.use(express.static(folder)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  origin = `http://127.0.0.1:${server.address().port}`;
  const [, , , ...args] = fenced(intro, 'sh').replace('http://localhost:5173', origin).split(/\s+/);
  [demo, browser] = await Promise.all([
    startDemo({ args: ['--port', '0', ...args.filter(Boolean)] }),
    launchChrome(),
  ]);
  page = await browser.newPage({ viewport: { width: 1100, height: 800 }, reducedMotion: 'reduce' });
  page.setDefaultTimeout(90_000);
  page.on('pageerror', (error) => errors.push(error));
  chat = chatOf(page);
});

after(async () => {
  await browser?.close();
  await demo?.close();
  server?.close();
});

test('a site shows the agent’s App', async () => {
  await visit('site.html', aimed(fenced(site, 'html')));
  await nodeOf(await draw(), 'Billing').waitFor();
});

test('a docs site plays the recording of it, with a live App', async () => {
  const recording = await page.evaluate(`(async () => { return ${fenced(docsSite, 'js')} })()`);
  writeFileSync(join(folder, 'tour.json'), recording);
  await visit('docs.html', fenced(docsSite, 'html'));
  await chat.shows('Here is a first sketch');
  const board = await chat.app();
  await editOrderPipeline(board);
  await nodeOf(board, 'Payments').waitFor();
});

test('an app that Vite bundles from the npm build does the main job', async () => {
  const root = tempFolder();
  mkdirSync(join(root, 'node_modules'));
  symlinkSync(resolve('.'), join(root, 'node_modules/acp-elements'));
  for (const name of ['react', 'react-dom']) {
    symlinkSync(resolve('node_modules', name), join(root, 'node_modules', name));
  }
  writeFileSync(join(root, 'main.jsx'), aimed(fenced(app, 'jsx')));
  const html = '<!doctype html><div id="root"></div><script type="module" src="main.jsx"></script>';
  writeFileSync(join(root, 'index.html'), html);
  await build({ root, base: './', logLevel: 'error', build: { outDir: join(folder, 'app') } });

  await page.evaluate(() => sessionStorage.clear());
  await page.goto(`${origin}/app/`);
  const board = await draw();
  await editOrderPipeline(board);
  await chat.part('context').waitFor();
  await board.getByRole('button', { name: 'Build this' }).click();
  await chat.shows('You renamed Billing to Payments');
  await chat.option('allow_once').click();
  await chat.part('changes-summary').filter({ hasText: '1 file changed' }).waitFor();
  assert.match(readFileSync(join(demo.folder, 'order-pipeline.js'), 'utf8'), /Fraud check/);
  assert.equal(page.workers().length, 1);
  assert.deepEqual(errors, []);
});
