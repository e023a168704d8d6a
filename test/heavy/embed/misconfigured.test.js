// A page whose `src` or `token` is wrong says why, on a gateway that is mounted on a site.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { after, before, describe, it } from 'node:test';
import { createGateway } from 'acp-elements/gateway';
import { scriptedAgent, tempFolder } from '../../fixtures/gateway/harness.js';
import { chatOf, startEmbedSite } from '../../support/chat.js';
import { launchChrome } from '../../support/chrome.js';

const TOKEN = 'ключ-🔑';
let browser, site, gateway, server, origin;

before(async () => {
  [browser, site] = await Promise.all([launchChrome(), startEmbedSite()]);
  gateway = createGateway({
    agents: { a: scriptedAgent().config },
    path: '/agent',
    token: TOKEN,
    origins: [site.origin],
    dataDir: tempFolder(),
    logLevel: 'silent',
  });
  server = createServer((request, response) =>
    gateway.handle(request, response, () => response.end('<!doctype html><title>Site</title>')),
  );
  // Beside another listener, such as a dev server's, an upgrade that no one takes is left hanging.
  server.on('upgrade', gateway.upgrade).on('upgrade', (_, socket) => socket.unref());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  origin = `http://127.0.0.1:${server.address().port}`;
});

after(async () => {
  await browser?.close();
  site?.close();
  server?.close();
  await gateway?.close();
});

async function open(t, attributes) {
  const page = await browser.newPage();
  t.after(() => page.close());
  // Far below the three minutes that an agent may take to start.
  page.setDefaultTimeout(45_000);
  const embed = { url: `${origin}/agent`, acpUrl: `${origin}/agent/acp`, token: TOKEN };
  await page.goto(site.pageFor(embed, attributes));
  return chatOf(page);
}

describe('the cause is named', { concurrency: true }, () => {
  for (const [name, attributes, code, cause] of [
    ['a wrong path', () => ({ src: `${origin}/acp` }), 'unreachable', /at the path \/acp\./],
    ['a token cut short', () => ({ token: '3f9a…' }), 'bad-token', /outside ASCII/],
    ['a right token in another script', () => ({ agent: 'none' }), 'unknown-agent', /none/],
  ]) {
    it(name, async (t) => {
      const problem = (await open(t, attributes())).part('problem');
      assert.equal(await problem.getAttribute('data-code'), code);
      assert.match(await problem.innerText(), cause);
    });
  }
});

it('the gateway’s own page takes such a token', async (t) => {
  const page = await browser.newPage();
  t.after(() => page.close());
  await page.goto(`${origin}/agent/#token=${encodeURIComponent(TOKEN)}`);
  await chatOf(page).status('ready');
});
