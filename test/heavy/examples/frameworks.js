// Each example, built for production and served under a sub-path of a static site.
import express from 'express';
import assert from 'node:assert/strict';
import { cp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { chatOf } from '../../support/chat.js';
import { assertWorker, shows, useExample, usePageTool, visit } from './visit.js';
import { run } from './workshop.js';

async function build(shop, name, { source, flags = '' }) {
  await cp('examples/page.css', join(shop.folder, 'page.css'));
  const project = await shop.copyProject(`examples/${name}`);
  if (source) {
    const file = join(project, source);
    await writeFile(file, shop.aim(await readFile(file, 'utf8')));
  }
  await run(`npm run build -- ${flags}`, project);
  shop.app.use(`/${name}`, express.static(join(project, 'dist')));
  return `${shop.origin}/${name}/`;
}

const example = (source, more) => async (shop, t) => {
  const page = await visit(shop, t, await build(shop, t.name, { source }));
  await useExample(page);
  await page.locator('acp-history [part="history-item"]', { hasText: '/time' }).first().waitFor();
  await more?.(page);
};

/** The card is a Vue component, with its own state and scoped styles. */
async function useForecastCard(page) {
  await chatOf(page).send('/weather Oslo');
  const card = page.locator('forecast-card article', { hasText: 'Oslo' });
  await card.getByText('Mon 18°').waitFor();
  await card.getByLabel('Fahrenheit').check();
  await card.getByText('Mon 64°').waitFor();
  assert.equal(await card.evaluate((node) => getComputedStyle(node).borderRadius), '10px');
}

async function vitepress(shop, t) {
  const url = await build(shop, 'vitepress', { flags: '--base /vitepress/' });
  assert.match(await (await fetch(url)).text(), /<acp-session replay="\/vitepress\/tour.json"/);
  const page = await visit(shop, t, url);
  const sockets = [];
  page.on('websocket', (socket) => sockets.push(socket.url()));
  const chat = chatOf(page);
  const press = async (name) => (await chat.app()).getByRole('button', { name }).click();
  const dice = async (hasText) => (await chat.app()).locator('#dice', { hasText }).waitFor();

  const tour = JSON.parse(await readFile('examples/vitepress/public/tour.json', 'utf8'));
  const faces = ({ result }) => result.structuredContent.dice.join('');
  await dice(faces(tour.steps.find(({ app }) => app).app));
  await chat.shows('the average');
  await press('Roll again');
  await dice(faces(tour.servers[0].exchanges.at(-1)));

  await page.getByRole('link', { name: 'Try it yourself' }).first().click();
  await page.locator('#turns').waitFor();
  await chat.status('ready');
  await chat.send('Roll the dice');
  await dice(/^[1-6]{3}$/);
  await shows(page, 'turns', '1');
  await press('Tell the agent');
  await chat.shows('the average');
  await usePageTool(page);
  await shows(page, 'turns', '3');
  await assertWorker(page);
  assert.deepEqual(sockets, []);
}

export const checks = {
  vue: example('src/App.vue', useForecastCard),
  svelte: example('src/App.svelte'),
  react: example('src/App.tsx', (page) => shows(page, 'tool-calls', '2')),
  angular: example('src/app.ts'),
  vitepress,
};
