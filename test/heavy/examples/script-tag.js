// The browser build from a script tag: another origin, a sub-path, and each policy in docs/csp.md.
import express from 'express';
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { chatOf } from '../../support/chat.js';
import { assertWorker, roundTrip, useExample, visit } from './visit.js';
import { TOKEN } from './workshop.js';

const fenced = (text, language) =>
  new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, 'ms').exec(text)?.[1];

function serve({ app, origin }, path, html, headers = {}) {
  app.get(path, (request, response) => response.set(headers).send(html));
  return origin + path;
}

async function csp(shop, t) {
  const guide = await readFile('docs/csp.md', 'utf8');
  const [header, value] = fenced(guide, 'http').trim().split(': ');
  const setHeaders = (response, file) =>
    file.endsWith('sandbox.html') && response.set(header, value);
  shop.app.use('/acp-elements', express.static(join(shop.installed, 'dist/cdn'), { setHeaders }));
  shop.app.get('/favicon.ico', (request, response) => response.status(204).end());
  const { host } = new URL(shop.gateway);
  const aim = (text) =>
    text.replaceAll('s://gateway.example.com', `://${host}`).replace('…', TOKEN);

  const sections = guide.split(/^## /m).filter((section) => fenced(section, 'csp'));
  assert.ok(sections.length > 0);
  for (const [index, section] of sections.entries()) {
    await t.test(section.split('\n')[0], async (inner) => {
      const policy = aim(fenced(section, 'csp')).replaceAll('\n', ' ');
      const html = `<!doctype html><meta charset="utf-8">${aim(fenced(section, 'html'))}`;
      const url = serve(shop, `/csp/${index}`, html, { 'Content-Security-Policy': policy });
      const noWorker = policy.includes("worker-src 'none'");
      // A violation is a console error, and so fails the visit, unless the guide tells of it.
      const allow = /reports one `([\w-]+)` violation/.exec(section)?.[1];
      const page = await visit(shop, inner, url, { allow: allow && new RegExp(allow) });
      await roundTrip(page);
      if (noWorker) assert.deepEqual(page.workers(), []);
      else await assertWorker(page);
      for (const scene of ['/markdown', '/media', '/cards', '/echo That is all.'])
        await chatOf(page).send(scene);
      await chatOf(page).part('transcript').getByText('That is all.', { exact: true }).waitFor();
    });
  }
}

export const checks = {
  /** The script, its chunks and its Worker come from the gateway, which is another origin. */
  async html(shop, t) {
    const html = shop.aim(await readFile('examples/html/index.html', 'utf8'));
    await useExample(await visit(shop, t, serve(shop, '/html/', html)));
  },

  async 'sub-path'(shop, t) {
    shop.app.use('/docs/v2/vendor', express.static(join(shop.installed, 'dist/cdn')));
    const example = await readFile('examples/html/index.html', 'utf8');
    const html = shop.aim(example.replace('http://localhost:8787/acp-elements/', '../vendor/'));
    await useExample(await visit(shop, t, serve(shop, '/docs/v2/guide/', html)));
  },

  csp,
};
