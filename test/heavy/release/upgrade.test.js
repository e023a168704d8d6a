// The page and the gateway of version 0.1.0, beside today's.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { startAppServer } from '../../fixtures/gateway/app-server.js';
import { script, scriptedAgent, tempFolder } from '../../fixtures/gateway/harness.js';
import { startEmbedSite } from '../../support/chat.js';
import { launchChrome } from '../../support/chrome.js';
import { startGateway } from '../../support/gateway.js';
import { gate } from '../../support/session.js';
import { openFromHistory, openProfile, stored } from '../../support/three-profiles.js';
import { until } from '../../support/until.js';

const release = await import(pathToFileURL(join(process.env.RELEASE_DIR, 'dist/lib/gateway.js')));
const note = (label) => ['use', 'notes', 'note', { label }];
let browser, site;

before(async () => ([browser, site] = await Promise.all([launchChrome(), startEmbedSite()])));
after(() => (site.close(), browser.close()));

const optionsFor = (server) => ({
  origins: [site.origin],
  agents: { scripted: scriptedAgent('--store', tempFolder()).config },
  mcpServers: { notes: { url: server.url } },
  ...{ token: 'kept', cwd: tempFolder(), dataDir: tempFolder(), logLevel: 'silent', port: 0 },
});

async function startRelease(t, options) {
  const gateway = release.createGateway(options);
  t.after(gateway.close);
  const url = await gateway.listen();
  return { url, acpUrl: `${url.replace('http', 'ws')}/acp`, token: 'kept', close: gateway.close };
}

/** The calls in a page's IndexedDB, as JSON. */
const inBrowser = ({ page }) =>
  page.evaluate(async () => {
    const done = (request) =>
      new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await done(indexedDB.open('acp-elements'));
    const records = await done(database.transaction('apps').objectStore('apps').getAll());
    database.close();
    return JSON.stringify(records);
  });

async function edit(chat, title) {
  await (await chat.app(0)).getByLabel('Title').fill(title);
  await until(async () => (await inBrowser(chat)).includes(title), 'the edit to reach IndexedDB');
}

/** Loads today's element in the profile that has the data, and then looks from another. */
async function handUp(t, chat, gateway, title, labels) {
  await chat.page.goto(site.pageFor(gateway));
  await chat.status('ready');
  await openFromHistory(chat);
  await stored(chat, title);
  await until(async () => (await inBrowser(chat)) === '[]', 'the browser to let go of its copy');

  const other = await openProfile(t, browser, site.pageFor(gateway));
  await openFromHistory(other);
  for (const [index, label] of labels.entries()) {
    await (await other.app(index)).getByText(`input ${label} result ${label}`).waitFor();
  }
  assert.equal(await (await other.app(0)).getByLabel('Title').inputValue(), title);
  assert.equal(await other.views.count(), labels.length);
  assert.doesNotMatch(await other.part('transcript').innerText(), /no longer stored/);
}

test('its page works against today’s gateway, and today’s page takes over its Apps', async (t) => {
  const held = gate();
  const server = await startAppServer(t, (label) => (label === 'slow' ? held : undefined));
  const scripts = await startRelease(t, optionsFor(server));
  const gateway = await startGateway(optionsFor(server));
  t.after(gateway.close);
  const chat = await openProfile(t, browser, site.pageFor({ ...gateway, url: scripts.url }));
  await chat.send(script(note('one'), ['ask'], note('slow')));
  await (await chat.app(0)).getByText('input one result one').waitFor();
  await edit(chat, 'Written in 0.1.0');
  await chat.option('allow_once').click();
  await until(() => server.count('slow'));

  await chat.page.reload();
  await chat.status('running');
  held.open();
  await chat.status('ready');
  assert.deepEqual(await chat.messages('agent'), ['saw one yes ', 'saw slow ']);
  assert.equal(await (await chat.app(0)).getByLabel('Title').inputValue(), 'Written in 0.1.0');

  await handUp(t, chat, gateway, 'Written in 0.1.0', ['one', 'slow']);
  assert.deepEqual(
    server.runs.map(({ label }) => label),
    ['one', 'slow'],
  );
});

test('its conversation opens after an upgrade, with placeholders until its browser has been', async (t) => {
  const server = await startAppServer(t);
  const options = optionsFor(server);
  const old = await startRelease(t, options);
  const chat = await openProfile(t, browser, site.pageFor(old));
  await chat.send(script(note('one'), note('two')));
  await (await chat.app(1)).getByText('result two').waitFor();
  await chat.status('ready');
  await edit(chat, 'Before the upgrade');
  await chat.page.goto('about:blank');
  await old.close();

  const gateway = await startGateway({ ...options, port: new URL(old.url).port });
  t.after(gateway.close);
  const early = await openProfile(t, browser, site.pageFor(gateway));
  await openFromHistory(early);
  await early.session.getByText('its data is no longer stored').nth(1).waitFor();
  assert.deepEqual(await early.messages('agent'), ['saw one ', 'saw two ']);
  await early.close();

  await handUp(t, chat, gateway, 'Before the upgrade', ['one', 'two']);
  assert.equal(server.runs.length, 2);
});

test('today’s page keeps its Apps in the browser while the gateway is 0.1.0', async (t) => {
  const server = await startAppServer(t);
  const old = await startRelease(t, optionsFor(server));
  const scripts = await startGateway(optionsFor(server));
  t.after(scripts.close);
  const chat = await openProfile(t, browser, site.pageFor({ ...old, url: scripts.url }));
  await chat.send(script(note('one')));
  await (await chat.app(0)).getByText('result one').waitFor();
  await edit(chat, 'Kept here');
  await chat.page.reload();
  await (await chat.app(0)).getByText('result one').waitFor();
  assert.equal(await (await chat.app(0)).getByLabel('Title').inputValue(), 'Kept here');
});
