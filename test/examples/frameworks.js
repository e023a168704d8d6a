// Each example, built for production and served under a sub-path of a static site.
import express from 'express';
import assert from 'node:assert/strict';
import { cp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  assertWorker,
  lastApp,
  say,
  shows,
  transcript,
  useExample,
  usePageTool,
  visit,
} from './visit.js';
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
  await more?.(page);
};

async function vitepress(shop, t) {
  const url = await build(shop, 'vitepress', { flags: '--base /vitepress/' });
  assert.match(await (await fetch(url)).text(), /<acp-session replay="\/vitepress\/tour.json"/);
  const page = await visit(shop, t, url);
  const sockets = [];
  page.on('websocket', (socket) => sockets.push(socket.url()));
  const dice = () => lastApp(page).locator('#dice');

  const tour = JSON.parse(await readFile('examples/vitepress/public/tour.json', 'utf8'));
  const faces = ({ result }) => result.structuredContent.dice.join('');
  await dice()
    .filter({ hasText: faces(tour.steps.find(({ app }) => app).app) })
    .waitFor();
  await transcript(page).getByText('the average').waitFor();
  await lastApp(page).getByRole('button', { name: 'Roll again' }).click();
  await dice()
    .filter({ hasText: faces(tour.servers[0].exchanges.at(-1)) })
    .waitFor();

  await page.getByRole('link', { name: 'Try it yourself' }).first().click();
  await page.locator('#turns').waitFor();
  await page.locator('acp-session[status=ready]').waitFor();
  await say(page, 'Roll the dice');
  await dice()
    .filter({ hasText: /^[1-6]{3}$/ })
    .waitFor();
  await shows(page, 'turns', '1');
  await lastApp(page).getByRole('button', { name: 'Tell the agent' }).click();
  await transcript(page).getByText('the average').waitFor();
  await usePageTool(page);
  await shows(page, 'turns', '3');
  await assertWorker(page);
  assert.deepEqual(sockets, []);
}

export const checks = {
  vue: example('src/App.vue'),
  svelte: example('src/App.svelte'),
  react: example('src/App.tsx', (page) => shows(page, 'tool-calls', '2')),
  angular: example('src/app.ts'),
  vitepress,
};
