// Makes dist/site: the demo's page as static files, playing a recording of a real run of the demo.
// The recording is made in Chrome or Chromium. `--no-build` uses dist as it is.
import { execSync } from 'node:child_process';
import { cp, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { chatOf } from '../test/support/chat.js';
import { launchChrome } from '../test/support/chrome.js';
import { editOrderPipeline, startDemo } from '../test/support/demo.js';

const DIST = fileURLToPath(new URL('../dist', import.meta.url));
const LIVE = 'src="acp" connect="manual"';

async function takeTour(chat) {
  await chat.send('Draw an order pipeline on the board');
  await chat.shows('Here is a first sketch');
  const board = await chat.app();
  await editOrderPipeline(board);
  await board.getByRole('button', { name: 'Build this' }).click();
  await chat.option('allow_once').click();
  await chat.shows('Done:');

  await chat.send('Help me split a budget');
  await chat.shows('Try its sliders');
  await chat.status('ready');
}

export async function buildSite(folder, browser) {
  const demo = await startDemo();
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
  page.setDefaultTimeout(90_000);
  let recording;
  try {
    const chat = chatOf(page);
    await page.goto(demo.link);
    await takeTour(chat);
    recording = await chat.session.evaluate(async (element) =>
      JSON.stringify(await element.record()),
    );
  } finally {
    await page.close();
    await demo.close();
  }

  const html = await readFile(join(DIST, 'demo/page/index.html'), 'utf8');
  if (!html.includes(LIVE)) throw new Error(`The demo's page no longer has ${LIVE}.`);
  await rm(folder, { recursive: true, force: true });
  await cp(join(DIST, 'demo/page'), folder, { recursive: true });
  // The custom layout needs a live agent.
  await rm(join(folder, 'custom'), { recursive: true });
  await cp(join(DIST, 'cdn'), join(folder, 'acp-elements'), { recursive: true });
  await writeFile(join(folder, 'index.html'), html.replace(LIVE, 'replay="tour.json"'));
  await writeFile(join(folder, 'tour.json'), recording);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  if (!process.argv.includes('--no-build')) execSync('npm run build', { stdio: 'inherit' });
  const browser = await launchChrome();
  await buildSite(join(DIST, 'site'), browser).finally(() => browser.close());
  console.log('The site is in dist/site. Any static host can serve it, under any path.');
}
